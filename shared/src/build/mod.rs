//! Building with cargo, and learning from it how each test binary is to be run.

mod cargo;
mod dep_info;
mod instrumented;
mod ledger;
mod profile_variable;
mod roles;
mod seed;
mod suite;
mod suites;
mod toolchain;
mod wrapper;

use std::path::PathBuf;

pub(crate) use cargo::Builder;
pub(crate) use dep_info::Inputs;
pub(crate) use instrumented::{Instrumentation, Instrumented};
pub(crate) use profile_variable::direct_profiles;
pub(crate) use roles::KEEP_DOCTESTS;
pub use roles::play_role;
pub(crate) use suite::{Protocol, Suite};
pub(crate) use suites::selector;
pub(crate) use toolchain::Toolchain;

/// What cargo built, or found fresh.
#[derive(Default)]
pub(crate) struct Build {
    pub(crate) suites: Vec<Suite>,
    pub(crate) artifacts: Vec<cargo_metadata::Artifact>,
    pub(crate) scripts: Vec<cargo_metadata::BuildScript>,
}

impl Build {
    /// The programs and shared libraries of the workspace's members, less their build scripts.
    pub(crate) fn binaries(&self, workspace: &crate::workspace::Workspace) -> Vec<PathBuf> {
        let members = self
            .artifacts
            .iter()
            .filter(|artifact| workspace.package(&artifact.package_id).is_some());
        let linked = members
            .filter(|artifact| !artifact.target.is_custom_build())
            .flat_map(|artifact| {
                let libraries = artifact
                    .filenames
                    .iter()
                    .filter(|file| matches!(file.extension(), Some("so" | "dylib" | "dll")));
                artifact.executable.iter().chain(libraries)
            });
        let mut paths: Vec<_> = linked.map(PathBuf::from).collect();
        paths.sort();
        paths.dedup();
        paths
    }
}
