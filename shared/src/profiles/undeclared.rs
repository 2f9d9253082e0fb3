//! Finds the source files that lie among the product's, and that no `mod` leads to.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use rayon::prelude::*;

use super::module_tree::{Module, read_alone};
use crate::system::files;
use crate::workspace::{Workspace, is_product};

/// Reads the files below the roots of product targets that are not among the `modules`.
pub(super) fn read_undeclared(
    workspace: &Workspace,
    modules: &HashMap<PathBuf, Module>,
) -> HashMap<PathBuf, Module> {
    let mut found: HashMap<_, _> = workspace
        .packages
        .par_iter()
        .enumerate()
        .flat_map_iter(|(index, package)| {
            let targets = package.targets.iter().filter(|target| is_product(target));
            let roots = targets.filter_map(|target| target.src_path.parent());
            let folders = roots
                .map(|root| files::resolve_dots(root.as_ref()))
                .collect();
            rust_files_below(&folders, &package.folder)
                .into_iter()
                .filter(|path| !modules.contains_key(path) && !is_data(path, modules))
                .filter_map(move |path| Some((path.clone(), read_alone(path, index)?)))
        })
        .collect();

    // What such a file declares for its tests, or excludes, is left out with all below it.
    let children = found.values().flat_map(|module| &module.children);
    let excluded = children.filter(|child| child.excluded);
    let mut left_out: Vec<_> = excluded.map(|child| child.path.clone()).collect();
    while let Some(path) = left_out.pop() {
        if let Some(module) = found.remove(&path) {
            left_out.extend(module.children.into_iter().map(|child| child.path));
        }
    }
    found
}

/// Lists the files that git does not ignore, and stays out of other packages and of build folders.
fn rust_files_below(folders: &BTreeSet<PathBuf>, package: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for folder in folders {
        let is_below_another = folder.ancestors().skip(1).any(|it| folders.contains(it));
        if is_below_another || !folder.starts_with(package) {
            continue;
        }
        let is_foreign = |folder: &Path| {
            folder.join("Cargo.toml").exists() || folder.join("CACHEDIR.TAG").exists()
        };
        let walk = WalkBuilder::new(folder)
            .ignore(false)
            .git_global(false)
            .filter_entry(move |entry| {
                !entry.file_type().is_some_and(|kind| kind.is_dir()) || !is_foreign(entry.path())
            })
            .build();
        for entry in walk.flatten() {
            let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
            if is_file && entry.path().extension().is_some_and(|end| end == "rs") {
                paths.push(entry.into_path());
            }
        }
    }
    paths
}

/// Whether some code names a file in a string, as it does a template for `include_str!`.
fn is_data(path: &Path, modules: &HashMap<PathBuf, Module>) -> bool {
    modules.iter().any(|(user, module)| {
        module.outline.quoted_files.iter().any(|quoted| {
            let beside_user = files::resolve_dots(&user.with_file_name(quoted));
            // A build script, or a `concat!` with the manifest's folder, starts further up.
            let from_above = quoted.trim_start_matches('/');
            beside_user == path || (from_above.contains('/') && path.ends_with(from_above))
        })
    })
}
