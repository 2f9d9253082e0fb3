//! Named sets of options: three built in, and those in `[workspace.metadata.harness]`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{HarnessOptions, Isolate};
use crate::system::{Error, IoContext, Result, os};
use crate::workspace::Workspace;
use crate::workspace::manifest::{self, Tables};

/// The profile under every other, and the one in force when none is named.
const DEFAULT: &str = "default";

#[derive(Deserialize)]
struct Metadata {
    #[serde(default)]
    harness: BTreeMap<String, HarnessOptions>,
}

fn built_in(workspace: &Workspace, command: &str) -> BTreeMap<&'static str, Value> {
    let junit = format!(
        "junit={}",
        workspace
            .target_dir
            .join(command)
            .join("junit.xml")
            .display()
    );
    let memory = os::MEASURES_MEMORY.then_some("4GiB");
    BTreeMap::from([
        (DEFAULT, json!({})),
        (
            "exploratory",
            json!({ "timeout": "10m", "retries": 0, "reporter": ["spec"], "live-output": true }),
        ),
        (
            "ci",
            json!({
                "timeout": "2m", "retries": 2, "max-memory": memory, "max-output": "10MiB", "reporter": [junit],
                "require-assertion": true, "stop-on-blocked": true,
            }),
        ),
        (
            "monitoring",
            json!({
                "timeout": "1m", "retries": 2, "reporter": ["json"], "allow-write": "none",
                "require-assertion": true, "stop-on-blocked": true,
            }),
        ),
    ])
}

impl HarnessOptions {
    /// These flags over the profile that they name. `command` is `cov` or `snap`.
    pub fn with_profile(&self, workspace: &Workspace, command: &str) -> Result<Self> {
        let (built_in, configured) = (built_in(workspace, command), configured(workspace)?);
        let name = self.harness.as_deref().unwrap_or(DEFAULT);
        if !built_in.contains_key(name) && !configured.contains_key(name) {
            let mut known: Vec<_> = built_in
                .keys()
                .copied()
                .chain(configured.keys().map(String::as_str))
                .collect();
            known.sort_unstable();
            known.dedup();
            return Err(Error::with_help(
                format!("there is no harness profile `{name}`"),
                format!("the profiles are {}", known.join(", ")),
            ));
        }
        let mut flags = self.clone();
        flags.start_paths_from(&std::env::current_dir().during("find", ".")?);
        let layers = [
            configured.get(DEFAULT),
            built_in.get(name),
            configured.get(name),
            Some(&json!(flags)),
        ];
        let is_set = |(_, value): &(&String, &Value)| {
            !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
        };
        let keys = layers
            .into_iter()
            .flatten()
            .filter_map(Value::as_object)
            .flatten()
            .filter(is_set);
        let merged = keys
            .filter(|(key, _)| *key != "harness")
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        let mut options: Self =
            serde_json::from_value(merged).map_err(|error| Error::input(error.to_string()))?;
        options.harness.clone_from(&self.harness);
        options.start_paths_from(&workspace.root);

        if options.needs_isolation() && self.isolate == Some(Isolate::Binary) {
            let message = "--isolate binary cannot be had with limits, retries or guards, which are for one test at a time";
            return Err(Error::input(message));
        }
        options.isolate = if options.needs_isolation() {
            Some(Isolate::Test)
        } else {
            options.isolate.or(Some(Isolate::Binary))
        };
        if self.reporter.is_empty() {
            let paths = options
                .reporter
                .iter_mut()
                .filter_map(|reporter| reporter.value.path.as_mut());
            paths.for_each(|path| *path = workspace.root.join(&*path));
        }
        options.check_support()?;
        Ok(options)
    }
}

fn configured(workspace: &Workspace) -> Result<BTreeMap<String, Value>> {
    let mut profiles = BTreeMap::new();
    for (manifest, _) in workspace.manifests_with("harness") {
        if manifest.parent() != Some(&workspace.root) {
            let message = format!(
                "{}: harness profiles are for the whole workspace",
                manifest.display()
            );
            return Err(Error::with_help(
                message,
                "move them to [workspace.metadata.harness] in the root manifest",
            ));
        }
        let tables = manifest::read::<Tables<Metadata>>(&manifest)?
            .into_parts()
            .into_iter()
            .flatten();
        profiles.extend(
            tables
                .flat_map(|table| table.harness)
                .map(|(name, options)| (name, json!(options))),
        );
    }
    Ok(profiles)
}
