//! `[workspace.metadata.cov]` and `[package.metadata.cov]`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Deserializer};

use super::Percent;
use crate::system::Result;
use crate::workspace::Workspace;
use crate::workspace::manifest::{self, Tables};

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Floors {
    pub lines: Option<Percent>,
    pub functions: Option<Percent>,
    pub regions: Option<Percent>,
    pub branches: Option<Percent>,
    pub file_lines: Option<Percent>,
    pub diff: Option<Percent>,
}

/// The most that may be missed.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Caps {
    pub lines: Option<u64>,
    pub functions: Option<u64>,
    pub regions: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Table {
    pub(super) fail_under: Floors,
    pub(super) fail_uncovered: Caps,
    exclude: Vec<Pattern>,
    exclude_macros: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Metadata {
    cov: Option<Table>,
}

struct Pattern(GlobMatcher);

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let glob = GlobBuilder::new(text.trim_start_matches("./").trim_end_matches('/'))
            .literal_separator(true)
            .build();
        glob.map(|glob| Self(glob.compile_matcher()))
            .map_err(serde::de::Error::custom)
    }
}

/// One table, and where it is.
pub(super) struct Scope {
    pub(super) manifest: PathBuf,
    /// `None` for the workspace's.
    pub(super) package: Option<String>,
    pub(super) table: Table,
}

pub struct Settings {
    pub(super) scopes: Vec<Scope>,
    /// The packages of a run with no options.
    pub(super) default_packages: BTreeSet<String>,
    default_macros: [String; 1],
}

impl Settings {
    pub fn load(workspace: &Workspace) -> Result<Self> {
        let mut scopes = Vec::new();
        for (manifest, package) in workspace.manifests_with("cov") {
            let [of_workspace, of_package] =
                manifest::read::<Tables<Metadata>>(&manifest)?.into_parts();
            for (metadata, package) in [
                (of_workspace, None),
                (of_package, package.map(str::to_owned)),
            ] {
                let table = metadata.and_then(|metadata| metadata.cov);
                scopes.extend(table.map(|table| Scope {
                    manifest: manifest.clone(),
                    package,
                    table,
                }));
            }
        }
        let by_default = workspace
            .packages
            .iter()
            .filter(|package| package.by_default);
        let default_packages = by_default.map(|package| package.name.clone()).collect();
        Ok(Self {
            scopes,
            default_packages,
            default_macros: ["unreachable".to_owned()],
        })
    }

    /// A pattern names a file, or a folder above it.
    pub(super) fn excludes(&self, path: &Path) -> bool {
        self.scopes.iter().any(|scope| {
            let below = scope
                .manifest
                .parent()
                .and_then(|folder| path.strip_prefix(folder).ok());
            let mut candidates = below
                .into_iter()
                .flat_map(Path::ancestors)
                .filter(|part| !part.as_os_str().is_empty());
            candidates.any(|part| {
                scope
                    .table
                    .exclude
                    .iter()
                    .any(|pattern| pattern.0.is_match(part))
            })
        })
    }

    pub(super) fn excluded_macros(&self, package: Option<&str>) -> &[String] {
        let list = |wanted: Option<&str>| {
            self.scopes
                .iter()
                .find(|scope| scope.package.as_deref() == wanted)?
                .table
                .exclude_macros
                .as_deref()
        };
        list(package)
            .or_else(|| list(None))
            .unwrap_or(&self.default_macros)
    }
}
