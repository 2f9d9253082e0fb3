//! The tables `[workspace.metadata.cov]` and `[package.metadata.cov]`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::file_rule::FileRule;
use super::ratio::Percent;
use crate::system::paths;

/// The macro whose calls are left out where no table sets `exclude-macros`.
const DEFAULT_EXCLUDED_MACRO: &str = "unreachable";

/// The least that must be covered.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Floors {
    /// The floor for the lines of all files together.
    pub lines: Option<Percent>,
    /// The floor for functions.
    pub functions: Option<Percent>,
    /// The floor for regions.
    pub regions: Option<Percent>,
    /// The floor for the arms of branches.
    pub branches: Option<Percent>,
    /// The floor for the lines of each file on its own.
    pub file_lines: Option<Percent>,
    /// The floor for changed lines.
    pub diff: Option<Percent>,
}

/// The most that may be missed.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Caps {
    /// How many lines may be missed.
    pub lines: Option<u64>,
    /// How many functions may be missed.
    pub functions: Option<u64>,
    /// How many regions may be missed.
    pub regions: Option<u64>,
    /// Whether all changed code must have been measured. Its key is `fail-unmeasured`.
    #[serde(skip)]
    pub unmeasured: bool,
    /// How many lines of a baseline may be lost. Its key is `fail-lost-lines`.
    #[serde(skip)]
    pub lost_lines: Option<u64>,
    /// How many points the lines may fall below a baseline. Its key is `fail-drop`.
    #[serde(skip)]
    pub drop: Option<Percent>,
}

/// The `metadata` table of a workspace or a package.
#[derive(Deserialize)]
pub(crate) struct Metadata {
    pub(crate) cov: Option<Table>,
}

/// The contents of one `cov` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Table {
    pub(super) fail_under: Floors,
    pub(super) fail_uncovered: Caps,
    pub(super) fail_unmeasured: bool,
    pub(super) fail_lost_lines: Option<u64>,
    pub(super) fail_drop: Option<Percent>,
    pub(super) exclude: Vec<Pattern>,
    pub(super) exclude_macros: Option<Vec<String>>,
    pub(super) ignore_braces: Option<bool>,
    gate_partial: Option<bool>,
    branch: bool,
    doctests: bool,
    all_features: bool,
    features: Vec<String>,
    workspace: bool,
}

/// The keys that say how to measure, which hold for a whole run.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct MeasureKeys {
    pub(crate) branch: bool,
    pub(crate) doctests: bool,
    pub(crate) all_features: bool,
    pub(crate) features: Vec<String>,
    pub(crate) workspace: bool,
}

impl Table {
    /// The keys that say how to measure, if the table sets any.
    pub(crate) fn measure_keys(&self) -> Option<MeasureKeys> {
        let keys = MeasureKeys {
            branch: self.branch,
            doctests: self.doctests,
            all_features: self.all_features,
            features: self.features.clone(),
            workspace: self.workspace,
        };
        (keys != MeasureKeys::default()).then_some(keys)
    }
}

/// A glob in `exclude`, which is relative to the folder of its manifest.
pub(crate) struct Pattern {
    glob: GlobMatcher,
    /// The glob as the user wrote it.
    pub(crate) text: String,
}

impl Pattern {
    /// Whether it matches a file, or a folder above it. `folder` is that of its manifest.
    pub(crate) fn matches(&self, folder: &Path, path: &Path) -> bool {
        let Ok(relative) = path.strip_prefix(folder) else {
            return false;
        };
        relative
            .ancestors()
            .any(|part| !part.as_os_str().is_empty() && self.glob.is_match(part))
    }

    /// The leading folders that hold no wildcard. Every match is there or below.
    pub(crate) fn plain_start(&self) -> PathBuf {
        let parts = self.glob.glob().glob().split('/');
        parts
            .take_while(|part| !part.contains(['*', '?', '[', '{', '\\']) && *part != "..")
            .collect()
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let glob = GlobBuilder::new(text.trim_start_matches("./").trim_end_matches('/'))
            .literal_separator(true)
            .build()
            .map_err(D::Error::custom)?;
        Ok(Self {
            glob: glob.compile_matcher(),
            text,
        })
    }
}

/// One `cov` table, with the manifest and the package that it belongs to.
pub(crate) struct Scope {
    pub(crate) manifest: PathBuf,
    /// The workspace's table has no package.
    pub(crate) package: Option<String>,
    pub(crate) table: Table,
}

impl Scope {
    /// The pattern of this table that matches the file, or a folder above it.
    fn excluding_pattern(&self, path: &Path) -> Option<&str> {
        let folder = self.manifest.parent()?;
        let mut patterns = self.table.exclude.iter();
        let pattern = patterns.find(|pattern| pattern.matches(folder, path))?;
        Some(&pattern.text)
    }
}

/// The gates and exclusions that the manifests of a workspace configure.
pub struct Settings {
    pub(super) scopes: Vec<Scope>,
    /// The packages that a run with no options measures.
    pub(super) default_packages: BTreeSet<String>,
    default_macros: Vec<String>,
    pub(crate) measure_keys: MeasureKeys,
    /// Whether the caller has asked for `gate-partial`, whatever the tables say.
    gates_every_run: bool,
}

impl Settings {
    pub(crate) fn new(scopes: Vec<Scope>, default_packages: BTreeSet<String>) -> Self {
        Self {
            scopes,
            default_packages,
            default_macros: vec![DEFAULT_EXCLUDED_MACRO.to_owned()],
            measure_keys: MeasureKeys::default(),
            gates_every_run: false,
        }
    }

    /// Applies the configured gates to a partial run too, as `--gate-partial` asks.
    pub fn gate_partial_runs(&mut self) {
        self.gates_every_run = true;
    }

    /// Whether the gates of a package, or of the workspace, apply to a partial run.
    pub(super) fn gates_partial_run(&self, package: Option<&str>) -> bool {
        let said_by = |package| self.table_of(package)?.gate_partial;
        self.gates_every_run || said_by(package).or_else(|| said_by(None)) == Some(true)
    }

    /// Every pattern of `exclude`, with its manifest.
    pub(crate) fn exclude_patterns(&self) -> Vec<(&Path, &Pattern)> {
        let mut patterns = Vec::new();
        for scope in &self.scopes {
            for pattern in &scope.table.exclude {
                patterns.push((scope.manifest.as_path(), pattern));
            }
        }
        patterns
    }

    /// The rule of the first `exclude` that leaves out the file with this path in the repository.
    pub(super) fn exclude_rule(&self, repository: &Path, path: &str) -> Option<FileRule> {
        let path = repository.join(path);
        self.scopes.iter().find_map(|scope| {
            Some(FileRule::ExcludeKey {
                pattern: scope.excluding_pattern(&path)?.to_owned(),
                manifest: paths::relative(&scope.manifest, repository),
            })
        })
    }

    /// Whether `ignore-braces` is on: as the package says, or else as the workspace does.
    pub(super) fn ignores_braces(&self, package: Option<&str>) -> bool {
        let said_by = |package| self.table_of(package)?.ignore_braces;
        said_by(package).or_else(|| said_by(None)).unwrap_or(false)
    }

    /// The macros whose calls are left out: the package's list, or else the workspace's.
    pub(super) fn excluded_macros(&self, package: Option<&str>) -> &[String] {
        self.macros_listed_by(package)
            .or_else(|| self.macros_listed_by(None))
            .unwrap_or(&self.default_macros)
    }

    fn macros_listed_by(&self, package: Option<&str>) -> Option<&[String]> {
        self.table_of(package)?.exclude_macros.as_deref()
    }

    fn table_of(&self, package: Option<&str>) -> Option<&Table> {
        let mut scopes = self.scopes.iter();
        let scope = scopes.find(|scope| scope.package.as_deref() == package)?;
        Some(&scope.table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::{package_scope, settings, workspace_scope};

    /// Whether a pattern in the table of the package `a` leaves out a path in the repository.
    fn excludes(pattern: &str, path: &str) -> bool {
        let scope = package_scope("a", &format!("exclude = ['{pattern}']"));
        settings([scope])
            .exclude_rule(Path::new("/repo"), path)
            .is_some()
    }

    #[test]
    fn a_pattern_is_relative_to_its_manifest() {
        assert!(excludes("src/gen.rs", "a/src/gen.rs"));
        assert!(!excludes("gen.rs", "a/src/gen.rs"));
        assert!(!excludes("**", "b/src/gen.rs"));
    }

    #[test]
    fn a_pattern_that_names_a_folder_excludes_all_below_it() {
        for pattern in ["src/gen", "src/gen/", "./src/gen"] {
            assert!(excludes(pattern, "a/src/gen/deep/x.rs"), "{pattern}");
            assert!(!excludes(pattern, "a/src/general.rs"), "{pattern}");
        }
    }

    #[test]
    fn only_a_double_star_crosses_folders() {
        assert!(!excludes("src/*.rs", "a/src/deep/x.rs"));
        assert!(excludes("src/**/*.rs", "a/src/deep/x.rs"));
    }

    #[test]
    fn a_malformed_pattern_is_refused() {
        assert!(toml_edit::de::from_str::<Table>("exclude = ['src/[']").is_err());
    }

    #[test]
    fn calls_of_unreachable_are_excluded_by_default() {
        assert_eq!(settings([]).excluded_macros(Some("a")), ["unreachable"]);
    }

    #[test]
    fn the_macros_of_a_package_replace_those_of_the_workspace() {
        let settings = settings([
            workspace_scope("exclude-macros = ['todo']"),
            package_scope("a", "exclude-macros = ['bail']"),
            package_scope("b", ""),
        ]);
        assert_eq!(settings.excluded_macros(Some("a")), ["bail"]);
        assert_eq!(settings.excluded_macros(Some("b")), ["todo"]);
    }

    #[test]
    fn a_package_can_count_the_braces_that_the_workspace_ignores() {
        let settings = settings([
            workspace_scope("ignore-braces = true"),
            package_scope("a", "ignore-braces = false"),
            package_scope("b", ""),
        ]);
        assert!(!settings.ignores_braces(Some("a")));
        assert!(settings.ignores_braces(Some("b")));
    }
}
