//! Reading the `cov` tables from the manifests of a workspace.

use std::path::PathBuf;

use crate::coverage::{MeasureKeys, Metadata, Scope, Settings};
use crate::system::{InputError, Result};
use crate::workspace::Workspace;
use crate::workspace::manifest::{self, Tables};

#[derive(Debug, thiserror::Error)]
#[error(
    "{}: `branch`, `doctests`, `all-features`, `features` and `workspace` hold for a whole run, not for one package",
    manifest.display()
)]
struct MisplacedKeys {
    manifest: PathBuf,
}

impl InputError for MisplacedKeys {
    fn help(&self) -> Option<String> {
        Some("move them to [workspace.metadata.cov]".to_owned())
    }
}

impl Settings {
    /// Reads `[workspace.metadata.cov]` and every `[package.metadata.cov]`.
    pub fn load(workspace: &Workspace) -> Result<Self> {
        let mut scopes = Vec::new();
        for (path, package) in workspace.manifests_with("cov") {
            let mut tables: Tables<Metadata> = manifest::read(&path)?;
            let of_workspace = tables.of_workspace();
            let of_package = tables.of_package();
            if let Some(Metadata { cov: Some(table) }) = of_workspace {
                scopes.push(Scope {
                    manifest: path.clone(),
                    package: None,
                    table,
                });
            }
            if let Some(Metadata { cov: Some(table) }) = of_package {
                scopes.push(Scope {
                    manifest: path,
                    package: package.map(str::to_owned),
                    table,
                });
            }
        }
        let measure_keys = measure_keys(&scopes, workspace)?;
        let default_packages = workspace
            .packages
            .iter()
            .filter(|package| package.by_default || measure_keys.workspace)
            .map(|package| package.name.clone())
            .collect();
        let mut settings = Self::new(scopes, default_packages);
        settings.measure_keys = measure_keys;
        Ok(settings)
    }
}

/// The keys of the workspace's table. A package that stands alone may have them in its own.
fn measure_keys(scopes: &[Scope], workspace: &Workspace) -> Result<MeasureKeys, MisplacedKeys> {
    let mut found = None;
    for scope in scopes {
        let Some(keys) = scope.table.measure_keys() else {
            continue;
        };
        if found.is_some() || (scope.package.is_some() && workspace.members().count() > 1) {
            let manifest = scope.manifest.clone();
            return Err(MisplacedKeys { manifest });
        }
        found = Some(keys);
    }
    Ok(found.unwrap_or_default())
}
