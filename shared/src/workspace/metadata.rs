//! The workspace as `cargo metadata` describes it: its packages and its folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Metadata, PackageId};

use super::cargo_config::CargoConfig;
use super::cargo_options::CargoOptions;
use super::compiler;
use super::package::Package;
use super::tool::Tool;
use crate::system::{Digest, InputError, IoContext, Result, files, os, paths, process};

/// `show-env` moves cargo's target folder into ours, and sets this variable to say where it was.
pub(crate) const ORDINARY_TARGET_DIR: &str = "COVSNAP_TARGET_DIR";

/// A cargo workspace, with the packages that some [`CargoOptions`] select in it.
pub struct Workspace {
    pub(crate) root: PathBuf,
    /// What paths in reports are relative to: the git root, else the workspace root.
    pub(crate) repository: PathBuf,
    pub(crate) target_dir: PathBuf,
    /// Where the ordinary build keeps its intermediate files.
    pub(crate) build_dir: PathBuf,
    pub(crate) packages: Vec<Package>,
    /// The packages that are reported in place of the selected ones, if there are any.
    pub(crate) measured_dependencies: BTreeSet<String>,
    /// What `rustc -vV` printed, if it has been asked already.
    pub(crate) compiler: Option<String>,
    /// The state folder of another checkout, whose builds may seed ours.
    pub(crate) lender: Option<PathBuf>,
    /// The manifest to give cargo, where the user's path to it leads through a link.
    real_manifest: Option<PathBuf>,
    /// The `[workspace.metadata]` table.
    metadata: serde_json::Value,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read cargo's metadata: {0}")]
struct UnreadableMetadata(serde_json::Error);

impl InputError for UnreadableMetadata {}

impl Workspace {
    /// Asks cargo about the workspace of the current folder, or of the manifest in `options`.
    pub fn load(options: &CargoOptions) -> Result<Self> {
        let mut metadata = read_metadata(options)?;
        let real_manifest = real_manifest(&metadata, options)?;
        if real_manifest.is_some() {
            metadata = read_metadata(&CargoOptions {
                manifest_path: real_manifest.clone(),
                ..options.clone()
            })?;
        }
        let root = paths::normalize(metadata.workspace_root.as_ref());
        let target_dir = ordinary_target_dir(&metadata, options)?;
        let build_dir = match &metadata.build_directory {
            Some(folder) if *folder != metadata.target_directory => {
                files::resolve_dots(folder.as_ref())
            }
            _ => target_dir.clone(),
        };
        Ok(Self {
            repository: repository_above(&root),
            packages: members(&metadata, options),
            measured_dependencies: BTreeSet::new(),
            compiler: None,
            lender: None,
            real_manifest,
            metadata: metadata.workspace_metadata,
            root,
            target_dir,
            build_dir,
        })
    }

    /// Like [`load`](Self::load), but quicker for a command that goes on to build: it asks the
    /// compiler for its version while it waits for cargo.
    pub fn load_to_build(options: &CargoOptions) -> Result<Self> {
        let config = CargoConfig::load(options);
        let asking = std::thread::spawn(move || compiler::description(&config?));
        let mut workspace = Self::load(options)?;
        // After a failure the build asks again, and reports the error then.
        if let Ok(Ok(description)) = asking.join() {
            workspace.compiler = Some(description);
        }
        Ok(workspace)
    }

    /// Like [`load`](Self::load), but a folder outside any project is a workspace with no packages.
    /// That is enough to merge coverage files.
    pub fn load_or_empty(options: &CargoOptions) -> Result<Self> {
        let root = std::env::current_dir().during("find", ".")?;
        let is_in_project = root
            .ancestors()
            .any(|folder| folder.join("Cargo.toml").exists());
        if is_in_project || options.manifest_path.is_some() {
            return Self::load(options);
        }
        Ok(Self {
            repository: repository_above(&root),
            target_dir: root.join("target"),
            build_dir: root.join("target"),
            packages: Vec::new(),
            measured_dependencies: BTreeSet::new(),
            compiler: None,
            lender: None,
            real_manifest: None,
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

    /// Whether a package has a build script. Outside a project, that cannot be ruled out.
    pub fn may_have_build_script(&self) -> bool {
        let mut targets = self.packages.iter().flat_map(|package| &package.targets);
        self.packages.is_empty() || targets.any(|target| target.is_custom_build())
    }

    /// The options with which cargo sees the workspace at the same paths as we do.
    pub(crate) fn without_links(&self, options: &CargoOptions) -> CargoOptions {
        let mut options = options.clone();
        if self.real_manifest.is_some() {
            options.manifest_path.clone_from(&self.real_manifest);
        }
        options
    }

    /// Where a tool keeps its files. Workspaces that share a target folder each get their own.
    pub(crate) fn state_dir(&self, tool: Tool) -> PathBuf {
        let folder = self.target_dir.join(tool.name());
        if self.target_dir.parent() == Some(&self.root) {
            return folder;
        }
        folder.join(Digest::of(self.root.as_os_str().as_encoded_bytes()).to_string())
    }

    /// The manifests that have this table under `metadata`, each with the name of its package. A
    /// virtual manifest has no package, and comes first.
    pub(crate) fn manifests_with(&self, table: &str) -> Vec<(PathBuf, Option<&str>)> {
        let workspace_has_it = self.metadata.get(table).is_some();
        let is_root = |package: &Package| package.folder == self.root;

        let mut manifests = Vec::new();
        if workspace_has_it && !self.packages.iter().any(is_root) {
            manifests.push((self.root.join("Cargo.toml"), None));
        }
        for package in &self.packages {
            if package.metadata.get(table).is_some() || (workspace_has_it && is_root(package)) {
                manifests.push((package.manifest(), Some(package.name.as_str())));
            }
        }
        manifests
    }

    /// Every table of this name under `metadata`: the workspace's, and then those of packages.
    pub(crate) fn tables(&self, table: &str) -> Vec<&serde_json::Value> {
        let of_packages = self.packages.iter().map(|package| &package.metadata);
        let all = std::iter::once(&self.metadata).chain(of_packages);
        all.filter_map(|metadata| metadata.get(table)).collect()
    }

    /// The packages, without the dependencies that `--dep-coverage` has added.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| package.is_member)
    }

    /// The member with this id.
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

    /// Whether a path is in a folder that cargo builds in.
    pub(crate) fn is_build_output(&self, path: &Path) -> bool {
        // A checkout can itself lie below a target folder, and its sources are no output.
        let holds = |folder: &Path| path.starts_with(folder) && !self.root.starts_with(folder);
        holds(&self.target_dir) || holds(&self.build_dir)
    }

    /// A path as reports give it.
    pub(crate) fn relative(&self, path: &Path) -> String {
        paths::relative(path, &self.repository)
    }
}

/// A command for the cargo that started us, or else the one on the path.
pub(crate) fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

fn read_metadata(options: &CargoOptions) -> Result<Metadata> {
    run_metadata(&["--no-deps".to_owned()], options)
}

/// Runs `cargo metadata` with these arguments.
pub(super) fn run_metadata(args: &[String], options: &CargoOptions) -> Result<Metadata> {
    let mut command = cargo();
    command.arg("metadata").args(args).arg("--format-version=1");
    command.args(options.location_args());
    let json = process::output(&mut command)?;
    Ok(serde_json::from_slice(&json).map_err(UnreadableMetadata)?)
}

/// Where `--manifest-path` leads, if it reaches the workspace's root through a link.
///
/// Cargo keeps the link in its paths, but rustc and the tests see the real folder. Links below the
/// root stay, since a member that is one belongs to the workspace only by that name.
fn real_manifest(metadata: &Metadata, options: &CargoOptions) -> Result<Option<PathBuf>> {
    let Some(given) = &options.manifest_path else {
        return Ok(None);
    };
    let root = metadata.workspace_root.as_std_path();
    let real_root = os::real_path(root, None);
    if real_root == root {
        return Ok(None);
    }
    let manifest = paths::normalize(&std::path::absolute(given).during("find", given)?);
    Ok(Some(match manifest.strip_prefix(root) {
        Ok(below) => real_root.join(below),
        Err(_) => os::real_path(&manifest, None),
    }))
}

/// The target folder of the user's own builds, even in a shell under `show-env`.
fn ordinary_target_dir(metadata: &Metadata, options: &CargoOptions) -> Result<PathBuf> {
    if let Some(given) = &options.target_dir {
        let absolute = std::path::absolute(given).during("find", given)?;
        return Ok(files::resolve_dots(&absolute));
    }
    let reported = files::resolve_dots(metadata.target_directory.as_ref());
    if let Some(before_show_env) = std::env::var_os(ORDINARY_TARGET_DIR).map(PathBuf::from)
        && reported.starts_with(before_show_env.join(Tool::Cov.name()))
    {
        return Ok(before_show_env);
    }
    Ok(reported)
}

fn members(metadata: &Metadata, options: &CargoOptions) -> Vec<Package> {
    let defaults = &metadata.workspace_default_members;
    let mut members = Vec::new();
    for package in metadata.workspace_packages() {
        let by_default = !defaults.is_available() || defaults.contains(&package.id);
        members.push(Package {
            selected: options.selects(&package.name).unwrap_or(by_default),
            by_default,
            ..Package::of(package)
        });
    }
    members
}

fn repository_above(root: &Path) -> PathBuf {
    root.ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(root)
        .to_owned()
}
