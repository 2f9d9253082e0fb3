//! Which files count, for which package, and what they say.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;

use crate::coverage::{Body, FileRun, Run};
use crate::source::{Source, declared_files};
use crate::system::files::{self, FileStamp};
use crate::system::{Host, Result, paths};
use crate::workspace::{Package, Workspace, is_product};

/// What is known of a file from the ways that lead to it from the targets' roots.
#[derive(Clone)]
pub(crate) struct Module {
    pub(crate) text: String,
    /// The index of the package of the best way, by the order of these flags.
    package: usize,
    /// Only tests, examples, benches or build scripts have it.
    outside_product: bool,
    excluded: bool,
    pub(crate) test_code: bool,
}

#[derive(Clone)]
pub(crate) struct Sources<'a> {
    workspace: &'a Workspace,
    pub(crate) modules: HashMap<PathBuf, Module>,
}

/// One way to a file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct ModuleRoute {
    outside_product: bool,
    excluded: bool,
    test_code: bool,
    package: usize,
    owns_folder: bool,
    path: PathBuf,
}

impl<'a> Sources<'a> {
    /// Follows `mod` and `include!` from the root of every target.
    pub(crate) fn read(workspace: &'a Workspace) -> Self {
        let roots = workspace
            .packages
            .iter()
            .enumerate()
            .flat_map(|(package, found)| {
                found.targets.iter().map(move |target| {
                    let (outside, path) = (
                        !is_product(target),
                        paths::normalize(target.src_path.as_ref()),
                    );
                    ModuleRoute {
                        outside_product: outside,
                        excluded: outside,
                        test_code: outside,
                        package,
                        owns_folder: true,
                        path,
                    }
                })
            });
        let mut modules: HashMap<PathBuf, Module> = HashMap::new();
        let mut next: Vec<_> = roots.collect();
        while !next.is_empty() {
            next.sort();
            let mut taken = BTreeSet::new();
            // A file is read again only for a better way, so this ends even where modules form a loop.
            next.retain(|way| {
                let known = modules
                    .get(&way.path)
                    .map(|module| (module.outside_product, module.excluded, module.test_code));
                known.is_none_or(|known| (way.outside_product, way.excluded, way.test_code) < known)
                    && taken.insert(way.path.clone())
            });
            let read: Vec<_> = next.into_par_iter().filter_map(follow).collect();
            next = Vec::new();
            for (path, module, further) in read {
                modules.insert(path, module);
                next.extend(further);
            }
        }
        Self { workspace, modules }
    }

    /// Whether a file is in a member that others use, but only in their tests.
    pub(super) fn is_for_tests_only(&self, path: &Path) -> bool {
        let Some(own) = self.workspace.package_at(path) else {
            return false;
        };
        let others = self
            .workspace
            .packages
            .iter()
            .filter(|package| package.id != own.id);
        let mut uses = others
            .flat_map(|package| &package.dependencies)
            .filter(|dependency| dependency.name == own.name)
            .peekable();
        uses.peek().is_some()
            && uses.all(|dependency| dependency.kind == cargo_metadata::DependencyKind::Development)
    }

    /// The package that a file counts for, if it counts.
    fn owner(&self, path: &Path) -> Option<&'a Package> {
        let (workspace, module) = (self.workspace, self.modules.get(path));
        if workspace.is_build_output(path) {
            return None;
        }
        let Some(package) = workspace
            .package_at(path)
            .filter(|package| !is_in_other_package(path, package))
        else {
            // It is elsewhere in the repository, and a member has it through `#[path]`.
            let module = module.filter(|module| {
                !module.outside_product && path.starts_with(&workspace.repository)
            })?;
            return workspace.packages.get(module.package);
        };
        let in_own = |folder: &str| path.starts_with(package.folder.join(folder));
        let is_script = package
            .targets
            .iter()
            .any(|target| target.is_custom_build() && target.src_path == path);
        (!["tests", "examples", "benches"].into_iter().any(in_own) && !is_script).then_some(package)
    }

    /// Keeps the files of the selected packages. `began` is when the compiler started to read them.
    pub(crate) fn run_of(
        &self,
        counted: &[(PathBuf, Vec<Body>)],
        packages: BTreeSet<String>,
        began: SystemTime,
        host: &dyn Host,
    ) -> Result<Run> {
        let mut run = Run {
            packages,
            ..Run::default()
        };
        for (path, bodies) in counted {
            let Some(package) = self
                .owner(path)
                .filter(|package| run.packages.contains(&package.name))
            else {
                continue;
            };
            let (key, module) = (self.workspace.relative(path), self.modules.get(path));
            let excluded = module.is_some_and(|module| module.excluded);
            let source = module.map_or_else(
                || files::read_source(path),
                |module| Ok(module.text.clone()),
            )?;
            if was_saved_since(path, began) {
                host.warn(&format!(
                    "{key} was saved during the run, so its counts may be on the wrong lines"
                ));
            }
            let negative = bodies.iter().find_map(|body| {
                body.regions
                    .iter()
                    .zip(&body.counts)
                    .find(|&(_, &count)| count < 0)
            });
            if let Some((span, _)) = negative {
                host.warn(&format!(
                    "{key}:{} has a count below zero, shown as 0: a process forked or ended in there",
                    span.start.line
                ));
            }
            let package = Some(package.name.clone());
            run.files.insert(
                key,
                FileRun {
                    source: Some(source),
                    package,
                    excluded,
                    bodies: bodies.clone(),
                    ..FileRun::default()
                },
            );
        }
        Ok(run)
    }
}

/// A time in the future is a wrong clock, and no save.
pub(super) fn was_saved_since(path: &Path, time: SystemTime) -> bool {
    FileStamp::of(path)
        .is_some_and(|stamp| stamp.modified > time && stamp.modified <= SystemTime::now())
}

fn follow(way: ModuleRoute) -> Option<(PathBuf, Module, Vec<ModuleRoute>)> {
    let text = files::read_source(&way.path).ok()?;
    let stem = way
        .path
        .file_stem()
        .and_then(|stem| stem.to_str())
        .filter(|&stem| !way.owns_folder && stem != "mod");
    let folder = way.path.parent()?;
    let declared = declared_files(&Source::parse(&text), stem.unwrap_or_default());
    let further = declared.iter().flat_map(|declared| {
        declared.candidates.iter().map(|candidate| ModuleRoute {
            excluded: way.excluded || declared.excluded,
            test_code: way.test_code || declared.test_code,
            owns_folder: declared.owns_folder,
            path: paths::normalize(&folder.join(candidate)),
            ..way
        })
    });
    let further = further.collect();
    let ModuleRoute {
        outside_product,
        excluded,
        test_code,
        package,
        path,
        ..
    } = way;
    Some((
        path,
        Module {
            text,
            package,
            outside_product,
            excluded,
            test_code,
        },
        further,
    ))
}

/// Such as a vendored dependency, whose macros can put code into ours.
fn is_in_other_package(path: &Path, package: &Package) -> bool {
    path.ancestors()
        .skip(1)
        .take_while(|&folder| folder != package.folder)
        .any(|folder| folder.join("Cargo.toml").exists())
}
