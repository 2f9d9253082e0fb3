//! Which source files count, for which package, and what they say.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cargo_metadata::DependencyKind;

use super::bodies::{Bodies, FileBodies};
use super::forks::warn_of_forks;
use super::module_tree::{Module, read_modules};
use super::undeclared::read_undeclared;
use crate::build::Compilations;
use crate::coverage::{Body, FileRule, FileRun, Run};
use crate::source::is_c_family;
use crate::system::files::{self, FileStamp};
use crate::system::{Host, Result};
use crate::workspace::{Package, Workspace};

/// The folders of a package whose files never count.
const UNCOUNTED_FOLDERS: [(&str, FileRule); 3] = [
    ("tests", FileRule::TestsFolder),
    ("examples", FileRule::ExamplesFolder),
    ("benches", FileRule::BenchesFolder),
];

const NO_NATIVE_CODE: &str = "--include-ffi found no C or C++ of the reported packages in their programs\n  \
    help: a build script must compile it with the compiler in CC or CXX, from files outside the \
    build folder; for that of a dependency, add --dep-coverage NAME";

/// The source files that the workspace's targets include.
#[derive(Clone)]
pub(crate) struct Sources<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) modules: HashMap<PathBuf, Module>,
    /// The files among those of the product that no `mod` or `include!` leads to.
    pub(super) undeclared: HashMap<PathBuf, Module>,
}

/// One of the workspace's own source files.
pub(crate) struct SourceFile<'a> {
    pub(crate) path: &'a Path,
    pub(crate) text: &'a str,
    /// The package whose target includes it.
    pub(crate) package: &'a Package,
}

/// What a run keeps of a file that has counters.
struct Standing<'a> {
    /// The package that it counts for. With none, the run drops its counts.
    package: Option<&'a Package>,
    /// Why reports leave it out, if they do.
    rule: Option<FileRule>,
}

impl<'a> Sources<'a> {
    /// Reads every file that `mod` and `include!` lead to from the root of a target.
    pub(crate) fn read(workspace: &'a Workspace) -> Self {
        let modules = read_modules(workspace);
        Self {
            workspace,
            undeclared: read_undeclared(workspace, &modules),
            modules,
        }
    }

    /// The text of a file, if it is one of the workspace's modules.
    pub(crate) fn text(&self, path: &Path) -> Option<&str> {
        self.modules.get(path).map(|module| module.text.as_str())
    }

    /// Every file that no build has generated, even if no `mod` names it. They are in no order.
    pub(crate) fn files(&self) -> Vec<SourceFile<'_>> {
        let mut files = Vec::new();
        for (path, module) in self.modules.iter().chain(&self.undeclared) {
            if !self.workspace.is_build_output(path) {
                files.push(SourceFile {
                    path,
                    text: &module.text,
                    package: &self.workspace.packages[module.package],
                });
            }
        }
        files
    }

    /// Whether a file is compiled only into tests, examples, benches or build scripts.
    pub(super) fn is_only_for_tests(&self, path: &Path) -> bool {
        let module = self.modules.get(path);
        module.is_some_and(|module| module.flags.test_code)
    }

    /// The path and the text of each file that is not only there for tests.
    pub(super) fn product_files(&self) -> impl Iterator<Item = (&Path, &str)> {
        let modules = self.modules.iter();
        modules
            .filter(|(_, module)| !module.flags.test_code)
            .map(|(path, module)| (path.as_path(), module.text.as_str()))
    }

    /// Whether all of a file is there for tests.
    pub(super) fn is_test_code(&self, path: &Path) -> bool {
        self.is_only_for_tests(path) || self.is_in_dev_dependency(path)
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

    /// The one of `packages` that a file counts for, or the rule by which it counts for none.
    pub(super) fn selected_owner(
        &self,
        path: &Path,
        packages: &BTreeSet<String>,
    ) -> Result<&'a Package, FileRule> {
        let package = self.owner(path)?;
        if !packages.contains(&package.name) {
            return Err(FileRule::PackageNotSelected);
        }
        if !self.modules.contains_key(path) && !path.exists() {
            return Err(FileRule::SourceMissing);
        }
        Ok(package)
    }

    /// The package that a file counts for, or the rule by which it counts for none.
    fn owner(&self, path: &Path) -> Result<&'a Package, FileRule> {
        if self.workspace.is_build_output(path) {
            return Err(FileRule::BuildOutput);
        }
        if let Some(package) = self.workspace.package_at(path)
            && !is_in_nested_package(path, package)
        {
            return match rule_within_package(path, package) {
                Some(rule) => Err(rule),
                None => Ok(package),
            };
        }
        if !path.starts_with(&self.workspace.repository) {
            return Err(FileRule::OutsideRepository);
        }
        // A member may include a file from elsewhere in the repository, through `#[path]`.
        match self.modules.get(path) {
            Some(module) if module.flags.outside_product => Err(FileRule::OutsideProduct),
            Some(module) => Ok(&self.workspace.packages[module.package]),
            None if self.is_in_other_package(path) => Err(FileRule::OtherPackage),
            None => Err(FileRule::Unexplained),
        }
    }

    /// Whether the nearest manifest above a file is in the repository, and is not the workspace's.
    fn is_in_other_package(&self, path: &Path) -> bool {
        path.ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(&self.workspace.repository))
            .find(|folder| folder.join("Cargo.toml").exists())
            .is_some_and(|folder| folder != self.workspace.root)
    }

    /// Makes a run of the files of `packages`. `began` is when the compiler started to read them.
    pub(super) fn run_of(
        &self,
        bodies: &Bodies,
        packages: BTreeSet<String>,
        compilations: &Compilations,
        began: SystemTime,
        host: &dyn Host,
    ) -> Result<Run> {
        let mut run = Run {
            packages,
            ..Run::default()
        };
        run.provenance.has_build_scripts = compilations.has_build_scripts;
        let mut of_scripts = HashSet::new();
        if compilations.has_build_scripts {
            of_scripts = self.build_script_files(&run.packages);
        }
        for file in &bodies.files {
            let key = self.workspace.relative(&file.path);
            let Standing { package, rule } = self.standing(&file.path, &run.packages, &of_scripts);
            if let Some(rule) = &rule {
                run.provenance.left_out.insert(key.clone(), rule.clone());
            }
            let Some(package) = package else {
                continue;
            };
            let mut file_run = self.file_run(file, package)?;
            file_run.excluded = rule.is_some();
            if was_saved_since(&file.path, began) {
                host.warn(&format!(
                    "{key} was saved during the run, so its counts may be on the wrong lines"
                ));
            }
            warn_of_negative_count(&key, &file.bodies, host);
            run.files.insert(key, file_run);
        }
        if compilations.has_native_code && !run.files.values().any(FileRun::is_native) {
            host.warn(NO_NATIVE_CODE);
        }
        warn_of_forks(&self.modules, bodies, &run, self.workspace, host);
        Ok(run)
    }

    /// Decides what a run of `packages` keeps of a file. `of_scripts` are the measured scripts' files.
    fn standing(
        &self,
        path: &Path,
        packages: &BTreeSet<String>,
        of_scripts: &HashSet<&Path>,
    ) -> Standing<'a> {
        let module = self.modules.get(path);
        if let Some(module) = module
            && of_scripts.contains(path)
        {
            return Standing {
                package: Some(&self.workspace.packages[module.package]),
                rule: None,
            };
        }
        match self.selected_owner(path, packages) {
            Err(FileRule::Unexplained) if is_c_family(path) && path.exists() => {
                let package = self.nearest_with_build_script(path, packages);
                Standing {
                    package,
                    rule: package.is_none().then_some(FileRule::PackageNotSelected),
                }
            }
            Ok(package) => Standing {
                package: Some(package),
                rule: module.and_then(|module| module.flags.rule()),
            },
            // The counts of examples are kept, since `--include-examples` is a choice of the report.
            Err(rule @ FileRule::ExamplesFolder) => {
                let package = self.workspace.package_at(path);
                Standing {
                    package: package.filter(|it| packages.contains(&it.name) && path.exists()),
                    rule: Some(rule),
                }
            }
            Err(rule) => Standing {
                package: None,
                rule: Some(rule),
            },
        }
    }

    /// The package that is taken to build a C file which is in no member's folder, if it is selected.
    fn nearest_with_build_script(
        &self,
        path: &Path,
        selected: &BTreeSet<String>,
    ) -> Option<&'a Package> {
        let shared_folders = |package: &Package| {
            let pairs = package.folder.components().zip(path.components());
            pairs.take_while(|(ours, theirs)| ours == theirs).count()
        };
        let packages = self.workspace.packages.iter();
        packages
            .filter(|package| package.has_build_script())
            .max_by_key(|package| (shared_folders(package), selected.contains(&package.name)))
            .filter(|package| selected.contains(&package.name))
    }

    /// The build scripts of these packages, and the modules that they declare.
    fn build_script_files(&self, packages: &BTreeSet<String>) -> HashSet<&Path> {
        let mut waiting = Vec::new();
        for package in &self.workspace.packages {
            for target in &package.targets {
                if target.is_custom_build() && packages.contains(&package.name) {
                    waiting.push(files::resolve_dots(target.src_path.as_ref()));
                }
            }
        }
        let mut found = HashSet::new();
        while let Some(path) = waiting.pop() {
            if let Some((path, module)) = self.modules.get_key_value(&path)
                && found.insert(path.as_path())
            {
                let children = module.children.iter().filter(|child| !child.excluded);
                waiting.extend(children.map(|child| child.path.clone()));
            }
        }
        found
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

/// The rule for a file in a package's folder that is a test, an example, a bench or a build script.
fn rule_within_package(path: &Path, package: &Package) -> Option<FileRule> {
    for (folder, rule) in UNCOUNTED_FOLDERS {
        if path.starts_with(package.folder.join(folder)) {
            return Some(rule);
        }
    }
    let is_build_script = package
        .targets
        .iter()
        .any(|target| target.is_custom_build() && target.src_path == path);
    is_build_script.then_some(FileRule::BuildScript)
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

/// Warns if a count in the file with this path in the repository came out below zero.
pub(super) fn warn_of_negative_count(key: &str, bodies: &[Body], host: &dyn Host) {
    if let Some(line) = first_negative_line(bodies) {
        host.warn(&format!(
            "{key}:{line} has a count below zero, shown as 0: a process forked or ended in there"
        ));
    }
}

/// The line of the first region whose count is below zero.
fn first_negative_line(bodies: &[Body]) -> Option<u32> {
    bodies
        .iter()
        .flat_map(|body| body.regions.iter().zip(&body.counts))
        .find(|&(_, &count)| count < 0)
        .map(|(region, _)| region.start.line)
}
