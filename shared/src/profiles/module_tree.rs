//! Finds the workspace's source files by following `mod` and `include!` from each target's root.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use crate::coverage::FileRule;
use crate::source::{Nesting, Outline, Predicate, Source, declared_files};
use crate::system::files;
use crate::workspace::{Workspace, is_product};

/// A source file that some target includes. Of several routes to it, the best one describes it.
#[derive(Clone)]
pub(super) struct Module {
    pub(super) text: String,
    /// An index into the workspace's packages.
    pub(super) package: usize,
    pub(super) flags: ModuleFlags,
    pub(super) outline: Arc<Outline>,
    pub(super) children: Vec<Child>,
}

/// A path at which a module declares another file. There need be no file at it.
#[derive(Clone)]
pub(super) struct Child {
    pub(super) path: PathBuf,
    /// The conditions around the declaration.
    pub(super) nesting: Nesting,
    pub(super) excluded: bool,
}

/// What a route says about a file. Lesser flags mean a better route, so the fields' order matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ModuleFlags {
    /// The route starts at a test, an example, a bench or a build script.
    pub(super) outside_product: bool,
    /// Reports leave the file out.
    pub(super) excluded: bool,
    /// The file is compiled only for tests.
    pub(super) test_code: bool,
}

impl ModuleFlags {
    /// The rule by which reports leave the file out, if they do.
    pub(super) fn rule(self) -> Option<FileRule> {
        if self.outside_product {
            Some(FileRule::OutsideProduct)
        } else if self.test_code {
            Some(FileRule::TestModule)
        } else {
            self.excluded.then_some(FileRule::MarkedModule)
        }
    }
}

/// One route from a target's root to a file. Better routes sort first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ModuleRoute {
    flags: ModuleFlags,
    package: usize,
    /// The file's own modules are beside it, as they are for a `mod.rs`.
    owns_folder: bool,
    path: PathBuf,
}

/// A file that was read, and the routes that lead on from it.
struct Visited {
    path: PathBuf,
    module: Module,
    onward: Vec<ModuleRoute>,
}

/// Reads every module of the workspace, one level of the tree at a time.
pub(super) fn read_modules(workspace: &Workspace) -> HashMap<PathBuf, Module> {
    let mut modules = HashMap::new();
    let mut routes = target_roots(workspace);
    while !routes.is_empty() {
        let visited: Vec<_> = best_new_routes(routes, &modules)
            .into_par_iter()
            .filter_map(visit)
            .collect();
        routes = Vec::new();
        for file in visited {
            modules.insert(file.path, file.module);
            routes.extend(file.onward);
        }
    }
    learn_cfg_macros(&mut modules);
    modules
}

/// Tells each file which macros of its package put a `cfg` on their items.
fn learn_cfg_macros(modules: &mut HashMap<PathBuf, Module>) {
    let mut by_package: HashMap<usize, HashMap<String, Option<Predicate>>> = HashMap::new();
    for module in modules.values() {
        for found in &module.outline.cfg_macros {
            let known = by_package.entry(module.package).or_default();
            // A name with two definitions has no predicate.
            let is_first = !known.contains_key(&found.name);
            known.insert(
                found.name.clone(),
                is_first.then(|| found.predicate.clone()),
            );
        }
    }
    for module in modules.values_mut() {
        if let Some(known) = by_package.get(&module.package)
            && let Some(outline) = Arc::get_mut(&mut module.outline)
        {
            outline.conditions.learn(known);
        }
    }
}

fn target_roots(workspace: &Workspace) -> Vec<ModuleRoute> {
    let mut roots = Vec::new();
    for (index, package) in workspace.packages.iter().enumerate() {
        for target in &package.targets {
            let outside_product = !is_product(target);
            roots.push(ModuleRoute {
                flags: ModuleFlags {
                    outside_product,
                    excluded: outside_product,
                    test_code: outside_product,
                },
                package: index,
                owns_folder: true,
                path: files::resolve_dots(target.src_path.as_ref()),
            });
        }
    }
    roots
}

/// Keeps the best route to each file, if it is better than the one already known.
///
/// A file is read again only for a better route, so the search ends even where modules form a loop.
fn best_new_routes(
    mut routes: Vec<ModuleRoute>,
    known: &HashMap<PathBuf, Module>,
) -> Vec<ModuleRoute> {
    routes.sort();
    let mut taken = BTreeSet::new();
    routes.retain(|route| {
        let is_better = known
            .get(&route.path)
            .is_none_or(|module| route.flags < module.flags);
        is_better && taken.insert(route.path.clone())
    });
    routes
}

/// Reads a file that no route leads to, as a file of a package's product.
pub(super) fn read_alone(path: PathBuf, package: usize) -> Option<Module> {
    let route = ModuleRoute {
        flags: ModuleFlags {
            outside_product: false,
            excluded: false,
            test_code: false,
        },
        package,
        owns_folder: false,
        path,
    };
    Some(visit(route)?.module)
}

/// Reads the file at the end of a route. It returns `None` if the file cannot be read.
fn visit(route: ModuleRoute) -> Option<Visited> {
    let text = files::read_source(&route.path).ok()?;
    let folder = route.path.parent()?;
    let mut onward = Vec::new();
    let mut children = Vec::new();
    let source = Source::parse(&text);
    let outline = Arc::new(if route.flags.excluded {
        Outline::without_pieces(&source)
    } else {
        Outline::of(&source)
    });
    for declared in declared_files(&source, route.subfolder()) {
        let flags = ModuleFlags {
            outside_product: route.flags.outside_product,
            excluded: route.flags.excluded || declared.excluded,
            test_code: route.flags.test_code || declared.test_code,
        };
        for (candidate, &offset) in declared.candidates.iter().zip(&declared.offsets) {
            let path = files::resolve_dots(&folder.join(candidate));
            children.push(Child {
                path: path.clone(),
                nesting: outline.conditions.nesting_at(offset),
                excluded: declared.excluded,
            });
            onward.push(ModuleRoute {
                flags,
                package: route.package,
                owns_folder: declared.owns_folder,
                path,
            });
        }
    }
    let module = Module {
        text,
        package: route.package,
        flags: route.flags,
        outline,
        children,
    };
    Some(Visited {
        path: route.path,
        module,
        onward,
    })
}

impl ModuleRoute {
    /// Where the file's own modules are: empty for `lib.rs` or `mod.rs`, and `a` for `a.rs`.
    fn subfolder(&self) -> &str {
        match self.path.file_stem().and_then(|stem| stem.to_str()) {
            Some(stem) if !self.owns_folder && stem != "mod" => stem,
            _ => "",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRODUCT: ModuleFlags = ModuleFlags {
        outside_product: false,
        excluded: false,
        test_code: false,
    };
    const TEST: ModuleFlags = ModuleFlags {
        outside_product: true,
        excluded: true,
        test_code: true,
    };

    fn route(path: &str, flags: ModuleFlags) -> ModuleRoute {
        ModuleRoute {
            flags,
            package: 0,
            owns_folder: false,
            path: path.into(),
        }
    }

    #[test]
    fn modules_are_in_a_folder_named_after_their_parent() {
        assert_eq!(route("src/a.rs", PRODUCT).subfolder(), "a");
        assert_eq!(route("src/a/mod.rs", PRODUCT).subfolder(), "");
    }

    #[test]
    fn a_route_through_the_product_beats_one_through_a_test() {
        let routes = vec![route("a.rs", TEST), route("a.rs", PRODUCT)];
        assert!(best_new_routes(routes, &HashMap::new()) == [route("a.rs", PRODUCT)]);
    }

    #[test]
    fn a_file_is_read_again_only_for_a_better_route() {
        fn is_read_again(known: ModuleFlags, new: ModuleFlags) -> bool {
            let module = Module {
                text: String::new(),
                package: 0,
                flags: known,
                outline: Arc::new(Outline::of(&Source::parse(""))),
                children: Vec::new(),
            };
            let known = HashMap::from([("a.rs".into(), module)]);
            !best_new_routes(vec![route("a.rs", new)], &known).is_empty()
        }
        assert!(is_read_again(TEST, PRODUCT));
        assert!(!is_read_again(PRODUCT, PRODUCT));
        assert!(!is_read_again(PRODUCT, TEST));
    }
}
