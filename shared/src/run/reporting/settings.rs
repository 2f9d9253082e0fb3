//! Reading the `cov` tables from the manifests of a workspace.

use crate::coverage::{Metadata, Scope, Settings};
use crate::system::Result;
use crate::workspace::Workspace;
use crate::workspace::manifest::{self, Tables};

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
        let default_packages = workspace
            .packages
            .iter()
            .filter(|package| package.by_default)
            .map(|package| package.name.clone())
            .collect();
        Ok(Self::new(scopes, default_packages))
    }
}
