//! The result of one call of cargo.

use std::path::PathBuf;

use cargo_metadata::{Artifact, BuildScript};

use super::suite::Suite;
use crate::workspace::Workspace;

/// What cargo built, or found fresh.
#[derive(Default)]
pub(crate) struct Build {
    pub(crate) suites: Vec<Suite>,
    pub(crate) artifacts: Vec<Artifact>,
    pub(crate) scripts: Vec<BuildScript>,
}

impl Build {
    /// The programs and shared libraries of the workspace's members, sorted, without build scripts.
    pub(crate) fn binaries(&self, workspace: &Workspace) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for artifact in &self.artifacts {
            let is_member = workspace.package(&artifact.package_id).is_some();
            if !is_member || artifact.target.is_custom_build() {
                continue;
            }
            if let Some(executable) = &artifact.executable {
                paths.push(PathBuf::from(executable));
            }
            for file in &artifact.filenames {
                if matches!(file.extension(), Some("so" | "dylib" | "dll")) {
                    paths.push(PathBuf::from(file));
                }
            }
        }
        paths.sort();
        paths.dedup();
        paths
    }

    /// The build scripts of the workspace's members, as programs.
    pub(crate) fn build_scripts(&self, workspace: &Workspace) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for artifact in &self.artifacts {
            let is_member = workspace.package(&artifact.package_id).is_some();
            if is_member && artifact.target.is_custom_build() {
                paths.extend(artifact.filenames.first().map(PathBuf::from));
            }
        }
        paths.sort();
        paths.dedup();
        paths
    }
}
