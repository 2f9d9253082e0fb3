//! Cargo's own options, with cargo's meaning.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::system::spec_matches;

/// The options that are passed on to cargo. The default is a bare `cargo test`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CargoOptions {
    /// The value of `--manifest-path`.
    pub manifest_path: Option<PathBuf>,
    /// The value of `--target-dir`.
    pub target_dir: Option<PathBuf>,
    /// The values of `--package`.
    pub packages: Vec<String>,
    /// Whether `--workspace` is given.
    pub workspace: bool,
    /// The values of `--exclude`.
    pub exclude: Vec<String>,
    /// The packages that cargo is told to exclude, and that stay selected.
    pub exclude_from_test: Vec<String>,
    /// The values of `--target`.
    pub triples: Vec<String>,
    /// The value of `--profile`.
    pub profile: Option<String>,
    /// Arguments that choose targets, such as `--lib`.
    pub targets: Vec<String>,
    /// Arguments that choose features, such as `--all-features`.
    pub features: Vec<String>,
    /// Arguments that every cargo command takes, such as `--locked`.
    pub general: Vec<String>,
    /// Arguments that change how cargo builds but not what, such as `--jobs`.
    pub building: Vec<String>,
}

impl CargoOptions {
    /// Whether the options select a package, or `None` if they leave that to the workspace.
    pub(super) fn selects(&self, package: &str) -> Option<bool> {
        let is_among = |specs: &[String]| specs.iter().any(|spec| spec_matches(spec, package));
        if self.workspace {
            Some(!is_among(&self.exclude))
        } else if self.packages.is_empty() {
            None
        } else {
            Some(is_among(&self.packages))
        }
    }

    /// The values of `--config`, in order.
    pub(crate) fn config_values(&self) -> Vec<&str> {
        let mut values = Vec::new();
        let mut args = self.general.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            if arg == "--config" {
                values.extend(args.next());
            } else {
                values.extend(arg.strip_prefix("--config="));
            }
        }
        values
    }

    /// The arguments that cargo needs to find the workspace.
    pub(super) fn location_args(&self) -> Vec<OsString> {
        let mut args = Vec::new();
        if let Some(path) = &self.manifest_path {
            args.push("--manifest-path".into());
            args.push(path.into());
        }
        args.extend(self.general.iter().map(OsString::from));
        args
    }

    /// The arguments that decide how each target is compiled.
    pub(crate) fn variant_args(&self) -> Vec<OsString> {
        let mut args = self.location_args();
        args.extend(self.features.iter().map(OsString::from));
        for triple in &self.triples {
            args.push(format!("--target={triple}").into());
        }
        if let Some(profile) = &self.profile {
            args.push(format!("--profile={profile}").into());
        }
        args
    }

    /// All arguments but the target folder, which the caller decides.
    pub(crate) fn args(&self) -> Vec<OsString> {
        let mut args = self.variant_args();
        if self.workspace {
            args.push("--workspace".into());
        }
        for spec in &self.packages {
            args.push(format!("--package={spec}").into());
        }
        for spec in self.exclude.iter().chain(&self.exclude_from_test) {
            args.push(format!("--exclude={spec}").into());
        }
        args.extend(self.targets.iter().map(OsString::from));
        args.extend(self.building.iter().map(OsString::from));
        args
    }

    /// The name of the profile's folder in a target folder.
    pub(crate) fn profile_folder(&self) -> &str {
        match self.profile.as_deref() {
            None | Some("dev" | "test") => "debug",
            Some("bench") => "release",
            Some(name) => name,
        }
    }

    pub(crate) fn only_doctests(&self) -> bool {
        self.targets.iter().any(|flag| flag == "--doc")
    }

    /// Whether `cargo test` would run doctests, given no filter.
    pub(crate) fn includes_doctests(&self) -> bool {
        self.targets.is_empty() || self.only_doctests()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_option_the_workspace_decides_what_is_selected() {
        assert_eq!(CargoOptions::default().selects("shop"), None);
    }

    #[test]
    fn the_whole_workspace_is_selected_but_for_what_is_excluded() {
        let options = CargoOptions {
            workspace: true,
            exclude: vec!["till".to_owned()],
            ..CargoOptions::default()
        };
        assert_eq!(options.selects("shop"), Some(true));
        assert_eq!(options.selects("till"), Some(false));
    }
}
