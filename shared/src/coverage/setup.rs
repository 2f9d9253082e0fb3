//! How a run was made, so that a comparison can say where two runs differ.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::report_options::ReportOptions;
use super::settings::Settings;

/// The choices that shaped a run, in the words that a user reads. What is unknown is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Setup {
    /// The choice of features. A sum of runs may have several.
    pub(crate) features: BTreeSet<String>,
    /// The choice of cargo's targets, the platform and the profile.
    pub(crate) targets: BTreeSet<String>,
    /// The exclusions that flags asked for when the run was saved.
    pub(crate) exclusion_flags: Option<BTreeSet<String>>,
    /// The exclusions that the manifests had then.
    pub(crate) exclusion_keys: Option<BTreeSet<String>>,
    /// Whether a test did not pass.
    pub(crate) has_failures: bool,
}

impl Setup {
    pub(super) fn add(&mut self, other: Self) {
        self.features.extend(other.features);
        self.targets.extend(other.targets);
        if let Some(flags) = other.exclusion_flags {
            self.exclusion_flags.get_or_insert_default().extend(flags);
        }
        if let Some(keys) = other.exclusion_keys {
            self.exclusion_keys.get_or_insert_default().extend(keys);
        }
        self.has_failures |= other.has_failures;
    }
}

pub(crate) fn exclusion_flags(options: &ReportOptions) -> BTreeSet<String> {
    let mut flags = BTreeSet::new();
    if options.raw {
        flags.insert("`--raw`".to_owned());
    }
    if options.ignore_braces {
        flags.insert("`--ignore-braces`".to_owned());
    }
    if options.include_examples {
        flags.insert("`--include-examples`".to_owned());
    }
    for spec in &options.packages {
        flags.insert(format!("`report --package {spec}`"));
    }
    for spec in &options.exclude_packages {
        flags.insert(format!("`--exclude-from-report {spec}`"));
    }
    for pattern in &options.ignore_filename_regex {
        flags.insert(format!("`--ignore-filename-regex {pattern}`"));
    }
    flags
}

pub(crate) fn exclusion_keys(settings: &Settings) -> BTreeSet<String> {
    let mut keys = BTreeSet::new();
    for scope in &settings.scopes {
        let mut add = |key: String| match &scope.package {
            Some(package) => keys.insert(format!("`{key}` in {package}")),
            None => keys.insert(format!("`{key}`")),
        };
        for pattern in &scope.table.exclude {
            add(format!("exclude = [{:?}]", pattern.text));
        }
        if let Some(macros) = &scope.table.exclude_macros {
            add(format!("exclude-macros = {macros:?}"));
        }
        if let Some(is_on) = scope.table.ignore_braces {
            add(format!("ignore-braces = {is_on}"));
        }
    }
    keys
}
