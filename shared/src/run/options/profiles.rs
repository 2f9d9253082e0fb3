//! Named sets of options: three that are built in, and those in `[workspace.metadata.harness]`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::error::OptionsError;
use super::harness_options::HarnessOptions;
use super::values::Isolate;
use crate::system::{IoContext, Result};
use crate::workspace::Workspace;
use crate::workspace::manifest::{self, Tables};

/// The profile under every other, and the one in force when none is named.
const DEFAULT: &str = "default";

/// The keys of each profile, by the profile's name.
type Profiles = BTreeMap<String, Value>;

/// The part of a manifest's `metadata` table that holds profiles.
#[derive(Deserialize)]
struct Metadata {
    #[serde(default)]
    harness: BTreeMap<String, HarnessOptions>,
}

impl HarnessOptions {
    /// Lays these flags over the profile that they name. `command` is `cov` or `snap`.
    ///
    /// A relative path starts from the current folder in a flag, and from the workspace's root in
    /// a profile.
    pub fn with_profile(&self, workspace: &Workspace, command: &str) -> Result<Self> {
        let built_in = built_in(&workspace.target_dir.join(command));
        let configured = configured(workspace)?;
        let name = self.harness.as_deref().unwrap_or(DEFAULT);
        let mut layers = profile_layers(name, &built_in, &configured)?;

        let mut flags = self.clone();
        flags.resolve_guard_paths(&std::env::current_dir().during("find", ".")?);
        layers.push(json!(flags));

        let mut options = merge(&layers)?;
        options.harness.clone_from(&self.harness);
        options.isolate = Some(choose_isolation(&options, self.isolate)?);
        options.resolve_guard_paths(&workspace.root);
        if self.reporter.is_empty() {
            options.resolve_reporter_paths(&workspace.root);
        }
        options.check_support()?;
        Ok(options)
    }
}

/// The profiles that every workspace has. The `ci` profile writes its report in `report_folder`.
fn built_in(report_folder: &Path) -> Profiles {
    let exploratory = json!({
        "timeout": "10m",
        "retries": 0,
        "reporter": ["spec"],
        "live-output": true,
    });
    let ci = json!({
        "timeout": "2m",
        "retries": 2,
        "max-memory": "4GiB",
        "max-output": "10MiB",
        "reporter": [format!("junit={}", report_folder.join("junit.xml").display())],
        "require-assertion": true,
        "stop-on-blocked": true,
    });
    let monitoring = json!({
        "timeout": "1m",
        "retries": 2,
        "reporter": ["json"],
        "allow-write": "none",
        "require-assertion": true,
        "stop-on-blocked": true,
    });
    Profiles::from([
        (DEFAULT.to_owned(), json!({})),
        ("exploratory".to_owned(), exploratory),
        ("ci".to_owned(), ci),
        ("monitoring".to_owned(), monitoring),
    ])
}

/// The profiles in the root manifest.
fn configured(workspace: &Workspace) -> Result<Profiles> {
    let mut profiles = Profiles::new();
    for (manifest, _) in workspace.manifests_with("harness") {
        if manifest.parent() != Some(&workspace.root) {
            return Err(OptionsError::ProfileOutsideRoot { manifest }.into());
        }
        let mut tables = manifest::read::<Tables<Metadata>>(&manifest)?;
        for metadata in [tables.of_workspace(), tables.of_package()]
            .into_iter()
            .flatten()
        {
            for (name, options) in metadata.harness {
                profiles.insert(name, json!(options));
            }
        }
    }
    Ok(profiles)
}

/// The sets of keys that make up the profile `name`, from the weakest to the strongest.
fn profile_layers(
    name: &str,
    built_in: &Profiles,
    configured: &Profiles,
) -> Result<Vec<Value>, OptionsError> {
    if !built_in.contains_key(name) && !configured.contains_key(name) {
        let known: BTreeSet<_> = built_in.keys().chain(configured.keys()).collect();
        return Err(OptionsError::UnknownProfile {
            name: name.to_owned(),
            known: known.into_iter().cloned().collect(),
        });
    }
    let layers = [
        configured.get(DEFAULT),
        built_in.get(name),
        configured.get(name),
    ];
    Ok(layers.into_iter().flatten().cloned().collect())
}

/// Takes each option from the last layer that sets it.
fn merge(layers: &[Value]) -> Result<HarnessOptions, OptionsError> {
    let mut merged = Map::new();
    for layer in layers.iter().filter_map(Value::as_object) {
        for (key, value) in layer {
            // The name of the profile is a flag, but no key of a profile.
            if is_set(value) && key != "harness" {
                merged.insert(key.clone(), value.clone());
            }
        }
    }
    serde_json::from_value(Value::Object(merged))
        .map_err(|cause| OptionsError::InvalidProfile { cause })
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty(),
        _ => true,
    }
}

/// Isolates each test if an option needs that. `flag` is the user's own `--isolate`.
///
/// A profile that says otherwise gives way, but a flag that does is an error.
fn choose_isolation(
    options: &HarnessOptions,
    flag: Option<Isolate>,
) -> Result<Isolate, OptionsError> {
    if !options.needs_isolation() {
        return Ok(options.isolate.unwrap_or(Isolate::Binary));
    }
    if flag == Some(Isolate::Binary) {
        return Err(OptionsError::LimitsNeedIsolation);
    }
    Ok(Isolate::Test)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::Error;

    /// Lays `flags` over the profile `name` of a workspace with the `configured` profiles.
    fn resolve(name: &str, configured: Value, flags: Value) -> Result<Value, OptionsError> {
        let configured = serde_json::from_value(configured).unwrap();
        let mut layers = profile_layers(name, &built_in(Path::new("out")), &configured)?;
        let flags: HarnessOptions = serde_json::from_value(flags).unwrap();
        layers.push(json!(flags));
        Ok(json!(merge(&layers)?))
    }

    #[test]
    fn each_layer_wins_over_those_under_it() {
        let check = |name, configured, flags, retries: u32| {
            assert_eq!(
                resolve(name, configured, flags).unwrap()["retries"],
                retries
            );
        };
        let default = json!({ "default": { "retries": 1 }, "mine": {} });
        let ci = json!({ "ci": { "retries": 3 } });
        check("mine", default.clone(), json!({}), 1);
        check("ci", default, json!({}), 2);
        check("ci", ci.clone(), json!({}), 3);
        check("ci", ci, json!({ "retries": 0 }), 0);
    }

    #[test]
    fn a_list_is_replaced_whole_unless_the_later_one_is_empty() {
        let check = |flags, reporter: &str| {
            let options = resolve("monitoring", json!({}), flags).unwrap();
            assert_eq!(options["reporter"], json!([reporter]));
        };
        check(json!({ "reporter": "dot" }), "dot");
        check(json!({ "reporter": [] }), "json");
    }

    #[test]
    fn a_flag_can_turn_off_what_a_profile_turns_on() {
        let options = resolve("exploratory", json!({}), json!({ "live-output": false }));
        assert_eq!(options.unwrap()["live-output"], false);
    }

    #[test]
    fn an_unknown_profile_is_an_error_that_lists_the_known_ones() {
        let error = resolve("nightly", json!({ "ci": {}, "fast": {} }), json!({})).unwrap_err();
        assert_eq!(
            Error::from(error).to_string(),
            "there is no harness profile `nightly`\n  \
             help: the profiles are ci, default, exploratory, fast, monitoring"
        );
    }

    #[test]
    fn a_limit_isolates_tests_unless_a_flag_forbids_it() {
        let check = |keys, flag, expected| {
            let options = merge(&[keys]).unwrap();
            assert_eq!(choose_isolation(&options, flag).ok(), expected);
        };
        let limited = json!({ "timeout": "1s", "isolate": "binary" });
        check(json!({}), None, Some(Isolate::Binary));
        check(json!({ "isolate": "test" }), None, Some(Isolate::Test));
        check(limited.clone(), None, Some(Isolate::Test));
        check(limited, Some(Isolate::Binary), None);
    }
}
