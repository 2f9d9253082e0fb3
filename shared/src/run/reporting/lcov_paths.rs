//! Finding the files of this checkout that an lcov file names, even if it was written elsewhere.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use crate::system::{files, paths};
use crate::workspace::Workspace;

/// A path that holds one of these is in a dependency or in the standard library.
const DEPENDENCY_FOLDERS: [&str; 3] = ["/.cargo/registry/", "/.cargo/git/", "/rustc/"];

/// Resolves the paths of one lcov file.
pub(super) struct LcovPaths<'a> {
    workspace: &'a Workspace,
    /// The folder of the checkout that wrote the file, if its paths are absolute and not ours.
    other_checkout: Option<String>,
}

/// Where a file that an lcov file names belongs in a run.
pub(super) struct ResolvedFile {
    /// The path in the repository, or the whole path of a file outside it.
    pub(super) path: String,
    /// Only a file that exists here has a package.
    pub(super) package: Option<String>,
}

impl<'a> LcovPaths<'a> {
    /// `names` are all the paths in the lcov file.
    pub(super) fn new<'n>(names: impl Iterator<Item = &'n str>, workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            other_checkout: other_checkout(names, workspace),
        }
    }

    pub(super) fn resolve(&self, name: &str) -> ResolvedFile {
        let workspace = self.workspace;
        let name = match &self.other_checkout {
            Some(checkout) => name.strip_prefix(checkout).unwrap_or(name),
            None => name,
        };
        for base in bases(workspace) {
            let path = paths::normalize(&base.join(name));
            if path.is_file() {
                let package = workspace.package_at(&path);
                return ResolvedFile {
                    path: workspace.relative(&path),
                    package: package.map(|package| package.name.clone()),
                };
            }
        }
        let missing = paths::normalize(&workspace.repository.join(name));
        ResolvedFile {
            path: workspace.relative(&missing),
            package: None,
        }
    }
}

/// Reads the file at a path in the repository, if there is one.
pub(super) fn source_in_checkout(path: &str, workspace: &Workspace) -> Option<String> {
    let path = paths::normalize(&workspace.repository.join(path));
    // A name in somebody's lcov file must not bring a file from outside the checkout into a report.
    if !path.starts_with(&workspace.repository) || !path.is_file() {
        return None;
    }
    files::read_source(&path).ok()
}

/// The folders that a relative path may start from, in the order in which they are tried.
fn bases(workspace: &Workspace) -> [&Path; 2] {
    [&workspace.repository, &workspace.root]
}

/// Guesses the folder of the checkout that wrote some absolute paths.
///
/// It is the prefix that, when taken off, leaves the most paths that name files here.
fn other_checkout<'n>(
    names: impl Iterator<Item = &'n str>,
    workspace: &Workspace,
) -> Option<String> {
    let mut votes: BTreeMap<&str, usize> = BTreeMap::new();
    for name in names {
        if !is_absolute(name) || is_in_dependency(name) {
            continue;
        }
        if Path::new(name).starts_with(&workspace.repository) {
            return None;
        }
        if let Some(folder) = folder_above_local_file(name, workspace) {
            *votes.entry(folder).or_default() += 1;
        }
    }
    let (folder, _) = votes
        .into_iter()
        .max_by_key(|&(folder, votes)| (votes, Reverse(folder.len())))?;
    Some(folder.to_owned())
}

/// The shortest leading folder of `name` after which the rest names a file here.
fn folder_above_local_file<'n>(name: &'n str, workspace: &Workspace) -> Option<&'n str> {
    for (slash, _) in name.match_indices('/') {
        let (folder, rest) = name.split_at(slash + 1);
        if rest.starts_with('/') {
            continue;
        }
        let bases = bases(workspace);
        if bases.iter().any(|base| base.join(rest).is_file()) {
            return Some(folder);
        }
    }
    None
}

/// Whether a path is absolute on Unix or on Windows, whichever system this is.
fn is_absolute(name: &str) -> bool {
    let has_drive_letter = name.get(1..3) == Some(":/");
    name.starts_with('/') || has_drive_letter
}

fn is_in_dependency(name: &str) -> bool {
    DEPENDENCY_FOLDERS.iter().any(|part| name.contains(part))
}
