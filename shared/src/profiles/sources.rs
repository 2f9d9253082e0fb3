//! Which source files count, for which package, and what they say.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cargo_metadata::DependencyKind;

use super::bodies::{Bodies, FileBodies};
use super::module_tree::{Module, read_modules};
use crate::coverage::{Body, FileRun, Run};
use crate::system::files::{self, FileStamp};
use crate::system::{Host, Result};
use crate::workspace::{Package, Workspace};

/// The folders of a package whose files never count.
const UNCOUNTED_FOLDERS: [&str; 3] = ["tests", "examples", "benches"];

/// The source files that the workspace's targets include.
#[derive(Clone)]
pub(crate) struct Sources<'a> {
    workspace: &'a Workspace,
    modules: HashMap<PathBuf, Module>,
}

impl<'a> Sources<'a> {
    /// Reads every file that `mod` and `include!` lead to from the root of a target.
    pub(crate) fn read(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            modules: read_modules(workspace),
        }
    }

    /// The text of a file, if it is one of the workspace's modules.
    pub(crate) fn text(&self, path: &Path) -> Option<&str> {
        self.modules.get(path).map(|module| module.text.as_str())
    }

    /// Whether all of a file is there for tests.
    pub(super) fn is_test_code(&self, path: &Path) -> bool {
        let module = self.modules.get(path);
        module.is_some_and(|module| module.flags.test_code) || self.is_in_dev_dependency(path)
    }

    /// Whether a file is in a member that other members use, but only in their tests.
    fn is_in_dev_dependency(&self, path: &Path) -> bool {
        let Some(own) = self.workspace.package_at(path) else {
            return false;
        };
        let packages = self.workspace.packages.iter();
        let mut uses = packages
            .filter(|package| package.id != own.id)
            .flat_map(|package| &package.dependencies)
            .filter(|dependency| dependency.name == own.name)
            .peekable();
        uses.peek().is_some()
            && uses.all(|dependency| dependency.kind == DependencyKind::Development)
    }

    /// The package that a file counts for, if it counts.
    fn owner(&self, path: &Path) -> Option<&'a Package> {
        if self.workspace.is_build_output(path) {
            return None;
        }
        if let Some(package) = self.workspace.package_at(path)
            && !is_in_nested_package(path, package)
        {
            return counts_for(path, package).then_some(package);
        }
        // A member may include a file from elsewhere in the repository, through `#[path]`.
        let module = self.modules.get(path)?;
        if module.flags.outside_product || !path.starts_with(&self.workspace.repository) {
            return None;
        }
        self.workspace.packages.get(module.package)
    }

    /// Makes a run of the files of `packages`. `began` is when the compiler started to read them.
    pub(super) fn run_of(
        &self,
        bodies: &Bodies,
        packages: BTreeSet<String>,
        began: SystemTime,
        host: &dyn Host,
    ) -> Result<Run> {
        let mut run = Run {
            packages,
            ..Run::default()
        };
        for file in &bodies.files {
            let Some(package) = self.owner(&file.path) else {
                continue;
            };
            if !run.packages.contains(&package.name) {
                continue;
            }
            let key = self.workspace.relative(&file.path);
            let file_run = self.file_run(file, package)?;
            if was_saved_since(&file.path, began) {
                host.warn(&format!(
                    "{key} was saved during the run, so its counts may be on the wrong lines"
                ));
            }
            if let Some(line) = first_negative_line(&file.bodies) {
                host.warn(&format!(
                    "{key}:{line} has a count below zero, shown as 0: a process forked or ended in there"
                ));
            }
            run.files.insert(key, file_run);
        }
        Ok(run)
    }

    fn file_run(&self, file: &FileBodies, package: &Package) -> Result<FileRun> {
        let module = self.modules.get(&file.path);
        let source = match module {
            Some(module) => module.text.clone(),
            None => files::read_source(&file.path)?,
        };
        Ok(FileRun {
            source: Some(source),
            package: Some(package.name.clone()),
            excluded: module.is_some_and(|module| module.flags.excluded),
            bodies: file.bodies.clone(),
            ..FileRun::default()
        })
    }
}

/// Whether a file was saved after `time`. A stamp in the future is a wrong clock, and not a save.
pub(crate) fn was_saved_since(path: &Path, time: SystemTime) -> bool {
    FileStamp::of(path)
        .is_some_and(|stamp| stamp.modified > time && stamp.modified <= SystemTime::now())
}

/// Whether a file in a package's folder is neither a test, an example, a bench nor a build script.
fn counts_for(path: &Path, package: &Package) -> bool {
    let is_in_uncounted_folder = UNCOUNTED_FOLDERS
        .iter()
        .any(|folder| path.starts_with(package.folder.join(folder)));
    let is_build_script = package
        .targets
        .iter()
        .any(|target| target.is_custom_build() && target.src_path == path);
    !is_in_uncounted_folder && !is_build_script
}

/// Whether a file belongs to another package below this one's folder.
///
/// A vendored dependency is such a package, and its macros can put code into ours.
fn is_in_nested_package(path: &Path, package: &Package) -> bool {
    path.ancestors()
        .skip(1)
        .take_while(|&folder| folder != package.folder)
        .any(|folder| folder.join("Cargo.toml").exists())
}

/// The line of the first region whose count is below zero.
fn first_negative_line(bodies: &[Body]) -> Option<u32> {
    bodies
        .iter()
        .flat_map(|body| body.regions.iter().zip(&body.counts))
        .find(|&(_, &count)| count < 0)
        .map(|(region, _)| region.start.line)
}
