//! A member of the workspace, or a dependency that is instrumented like one.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cargo_metadata::{Dependency, PackageId, Target};

/// One package of the workspace, and whether this run is about it.
pub(crate) struct Package {
    pub(crate) id: PackageId,
    pub(crate) name: String,
    /// The folder of its manifest.
    pub(crate) folder: PathBuf,
    pub(crate) targets: Vec<Target>,
    pub(crate) dependencies: Vec<Dependency>,
    /// The names of the features that it declares.
    pub(crate) features: BTreeSet<String>,
    /// Only `--dep-coverage` brings in packages that are no members.
    pub(crate) is_member: bool,
    /// This run's options select it.
    pub(crate) selected: bool,
    /// A run with no options would select it.
    pub(crate) by_default: bool,
    /// Its `[package.metadata]` table.
    pub(super) metadata: serde_json::Value,
}

impl Package {
    /// A member that is not selected.
    pub(super) fn of(package: &cargo_metadata::Package) -> Self {
        let folder = package.manifest_path.parent().map(PathBuf::from);
        Self {
            id: package.id.clone(),
            name: package.name.to_string(),
            folder: folder.unwrap_or_default(),
            targets: package.targets.clone(),
            dependencies: package.dependencies.clone(),
            features: package.features.keys().cloned().collect(),
            is_member: true,
            selected: false,
            by_default: false,
            metadata: package.metadata.clone(),
        }
    }

    pub(crate) fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }

    pub(crate) fn has_build_script(&self) -> bool {
        self.targets.iter().any(Target::is_custom_build)
    }

    /// Whether it has a direct dependency of this name, of any kind.
    pub(crate) fn depends_on(&self, name: &str) -> bool {
        self.dependencies
            .iter()
            .any(|dependency| dependency.name == name)
    }
}

/// Whether a target is part of what the package ships, as opposed to what tests or builds it.
pub(crate) fn is_product(target: &Target) -> bool {
    !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
}
