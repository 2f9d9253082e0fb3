//! Cargo's own options, with cargo's meaning.

use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CargoOptions {
    pub manifest_path: Option<PathBuf>,
    pub target_dir: Option<PathBuf>,
    pub packages: Vec<String>,
    pub workspace: bool,
    pub exclude: Vec<String>,
    /// The values of `--target`.
    pub triples: Vec<String>,
    pub profile: Option<String>,
    /// Arguments that choose targets, such as `--lib`.
    pub targets: Vec<String>,
    /// Arguments that choose features.
    pub features: Vec<String>,
    /// Arguments that every cargo command takes, such as `--locked`.
    pub general: Vec<String>,
    /// Arguments that change how cargo builds but not what, such as `--jobs`.
    pub building: Vec<String>,
}

impl CargoOptions {
    /// Whether the options select this package, or `None` where they leave it to the workspace's default.
    pub(super) fn names(&self, package: &str) -> Option<bool> {
        let any = |specs: &[String]| specs.iter().any(|spec| spec_matches(spec, package));
        if self.workspace {
            Some(!any(&self.exclude))
        } else {
            (!self.packages.is_empty()).then(|| any(&self.packages))
        }
    }

    pub(super) fn location_args(&self) -> Vec<OsString> {
        let manifest = self
            .manifest_path
            .iter()
            .flat_map(|path| ["--manifest-path".into(), path.into()]);
        manifest
            .chain(self.general.iter().map(OsString::from))
            .collect()
    }

    /// What decides how each target is compiled.
    pub(crate) fn variant_args(&self) -> Vec<OsString> {
        let mut args = self.location_args();
        args.extend(self.features.iter().map(OsString::from));
        args.extend(
            self.triples
                .iter()
                .map(|triple| format!("--target={triple}").into()),
        );
        args.extend(
            self.profile
                .iter()
                .map(|profile| format!("--profile={profile}").into()),
        );
        args
    }

    /// All but the target folder, which the caller decides.
    pub(crate) fn args(&self) -> Vec<OsString> {
        let mut args = self.variant_args();
        args.extend(self.workspace.then(|| "--workspace".into()));
        args.extend(
            self.packages
                .iter()
                .map(|spec| format!("--package={spec}").into()),
        );
        args.extend(
            self.exclude
                .iter()
                .map(|spec| format!("--exclude={spec}").into()),
        );
        args.extend(
            self.targets
                .iter()
                .chain(&self.building)
                .map(OsString::from),
        );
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

/// A spec is a name or a glob, with or without a version, or a URL that ends in one.
fn spec_matches(spec: &str, package: &str) -> bool {
    let name = match spec.rsplit_once('#') {
        Some((url, version)) if version.starts_with(|c: char| c.is_ascii_digit()) => url,
        Some((_, name)) => name,
        None => spec,
    };
    let name = name
        .rsplit('/')
        .next()
        .and_then(|last| last.split(['@', ':']).next())
        .unwrap_or(name);
    name == package
        || globset::Glob::new(name).is_ok_and(|glob| glob.compile_matcher().is_match(package))
}
