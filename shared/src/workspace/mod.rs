//! The user's project: its packages, its folders and its settings.

mod cargo_options;
pub(crate) mod compiler;
pub(crate) mod git;
pub(crate) mod manifest;
mod project_files;
mod tool;

use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Metadata, PackageId, TargetKind};

pub use cargo_options::CargoOptions;
pub(crate) use project_files::{ProjectFiles, is_pending_snapshot};
pub(crate) use tool::Tool;

use crate::system::{Digest, Error, IoContext, Result, paths, process};

/// Set by `show-env`, which moves cargo's target folder into ours, to say where it was.
pub(crate) const ORDINARY_TARGET_DIR: &str = "COVSNAP_TARGET_DIR";

pub struct Workspace {
    pub(crate) root: PathBuf,
    /// What paths in reports are relative to: the git root, else the workspace root.
    pub(crate) repository: PathBuf,
    pub(crate) target_dir: PathBuf,
    /// Where the ordinary build keeps its intermediate files.
    pub(crate) build_dir: PathBuf,
    pub(crate) packages: Vec<Package>,
    /// The compiler's description, where it has been asked for already.
    pub(crate) compiler: Option<String>,
    metadata: serde_json::Value,
}

pub(crate) struct Package {
    pub(crate) id: PackageId,
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    pub(crate) targets: Vec<cargo_metadata::Target>,
    pub(crate) dependencies: Vec<cargo_metadata::Dependency>,
    pub(crate) selected: bool,
    /// Whether a run with no options selects it.
    pub(crate) by_default: bool,
    metadata: serde_json::Value,
}

impl Package {
    pub(crate) fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }

    pub(crate) fn depends_on(&self, name: &str) -> bool {
        self.dependencies
            .iter()
            .any(|dependency| dependency.name == name)
    }
}

/// Whether a target is part of what the package ships, as opposed to what tests or builds it.
pub(crate) fn is_product(target: &cargo_metadata::Target) -> bool {
    use TargetKind::{Bench, CustomBuild, Example, Test};
    !target
        .kind
        .iter()
        .any(|kind| matches!(kind, Test | Bench | Example | CustomBuild))
}

impl Workspace {
    pub fn load(options: &CargoOptions) -> Result<Self> {
        let mut command = cargo();
        command
            .args(["metadata", "--no-deps", "--format-version=1"])
            .args(options.location_args());
        let json = process::output(&mut command)?;
        let metadata: Metadata = serde_json::from_slice(&json)
            .map_err(|error| Error::input(format!("cannot read cargo's metadata: {error}")))?;

        let cargos_target = metadata.target_directory.clone().into_std_path_buf();
        let before_show_env = std::env::var_os(ORDINARY_TARGET_DIR).map(PathBuf::from);
        let target_dir = match (&options.target_dir, before_show_env) {
            (Some(given), _) => {
                paths::normalize(&std::path::absolute(given).during("find", given)?)
            }
            (None, Some(before)) if cargos_target.starts_with(before.join("cov")) => before,
            _ => cargos_target.clone(),
        };
        let build_dir = metadata
            .build_directory
            .clone()
            .map(PathBuf::from)
            .filter(|folder| *folder != cargos_target);
        let packages = metadata.workspace_packages().into_iter().map(|package| {
            let by_default = !metadata.workspace_default_members.is_available()
                || metadata.workspace_default_members.contains(&package.id);
            Package {
                id: package.id.clone(),
                name: package.name.to_string(),
                folder: package
                    .manifest_path
                    .parent()
                    .map(PathBuf::from)
                    .unwrap_or_default(),
                targets: package.targets.clone(),
                dependencies: package.dependencies.clone(),
                selected: options.names(&package.name).unwrap_or(by_default),
                by_default,
                metadata: package.metadata.clone(),
            }
        });
        let root = metadata.workspace_root.clone().into_std_path_buf();
        Ok(Self {
            repository: repository_above(&root),
            build_dir: build_dir.unwrap_or_else(|| target_dir.clone()),
            packages: packages.collect(),
            compiler: None,
            metadata: metadata.workspace_metadata.clone(),
            target_dir,
            root,
        })
    }

    /// Like [`load`](Self::load), for a command that goes on to build. It asks the compiler while it waits for cargo.
    pub fn load_to_build(options: &CargoOptions) -> Result<Self> {
        let compiler = std::thread::spawn(compiler::description);
        let workspace = Self::load(options)?;
        Ok(Self {
            compiler: compiler.join().ok().and_then(Result::ok),
            ..workspace
        })
    }

    /// Like [`load`](Self::load), but a folder with no project is one with no packages, where files can be merged.
    pub fn load_or_empty(options: &CargoOptions) -> Result<Self> {
        let root = std::env::current_dir().during("find", ".")?;
        if options.manifest_path.is_some()
            || root
                .ancestors()
                .any(|folder| folder.join("Cargo.toml").exists())
        {
            return Self::load(options);
        }
        let target_dir = root.join("target");
        Ok(Self {
            repository: repository_above(&root),
            build_dir: target_dir.clone(),
            target_dir,
            packages: vec![],
            compiler: None,
            metadata: serde_json::Value::Null,
            root,
        })
    }

    /// The folder that paths in reports are relative to.
    pub fn repository(&self) -> &Path {
        &self.repository
    }

    /// Cargo's target folder.
    pub fn target_dir(&self) -> &Path {
        &self.target_dir
    }

    /// Where a command keeps its files. Workspaces that share a target folder each get their own.
    pub(crate) fn state_dir(&self, tool: Tool) -> PathBuf {
        let folder = self.target_dir.join(tool.name());
        if self.target_dir.parent() == Some(&self.root) {
            folder
        } else {
            folder.join(Digest::of(self.root.as_os_str().as_encoded_bytes()).to_string())
        }
    }

    /// The manifests that have this table under `metadata`, each with the name of its package.
    pub(crate) fn manifests_with(&self, table: &str) -> Vec<(PathBuf, Option<&str>)> {
        let in_workspace = self.metadata.get(table).is_some();
        let has = |package: &&Package| {
            package.metadata.get(table).is_some() || in_workspace && package.folder == self.root
        };
        let mut found: Vec<_> = self
            .packages
            .iter()
            .filter(has)
            .map(|package| (package.manifest(), Some(&*package.name)))
            .collect();
        if in_workspace
            && self
                .packages
                .iter()
                .all(|package| package.folder != self.root)
        {
            found.insert(0, (self.root.join("Cargo.toml"), None));
        }
        found
    }

    pub(crate) fn package(&self, id: &PackageId) -> Option<&Package> {
        self.packages.iter().find(|package| package.id == *id)
    }

    /// The member whose folder is the nearest above a path.
    pub(crate) fn package_at(&self, path: &Path) -> Option<&Package> {
        self.packages
            .iter()
            .filter(|package| path.starts_with(&package.folder))
            .max_by_key(|package| &package.folder)
    }

    pub(crate) fn is_build_output(&self, path: &Path) -> bool {
        // A checkout can itself lie below a target folder.
        [&self.target_dir, &self.build_dir]
            .iter()
            .any(|folder| path.starts_with(folder) && !self.root.starts_with(folder))
    }

    /// A path as reports give it.
    pub(crate) fn relative(&self, path: &Path) -> String {
        paths::relative(path, &self.repository)
    }
}

/// The cargo that started us, else the one on the path.
pub(crate) fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

fn repository_above(root: &Path) -> PathBuf {
    root.ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(root)
        .to_owned()
}
