//! The files of a project that a test could depend on.
//!
//! These are the files that git does not ignore, without what builds, editors and we ourselves
//! write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use super::git;
use super::metadata::Workspace;
use crate::system::paths::file_name;

/// The files and folders of a project, by their absolute paths.
#[derive(Default)]
pub(crate) struct ProjectFiles {
    pub(crate) files: BTreeSet<PathBuf>,
    pub(crate) folders: BTreeSet<PathBuf>,
}

impl ProjectFiles {
    /// `outputs` are the files and folders that reports go to, which are left out.
    pub(crate) fn find(workspace: &Workspace, outputs: &BTreeSet<PathBuf>) -> Self {
        let mut left_out = outputs.clone();
        left_out.insert(workspace.target_dir.clone());
        left_out.insert(workspace.build_dir.clone());

        let mut found = Self::default();
        found.walk(&workspace.repository, &left_out);
        // A package may be outside the repository, or ignored by it.
        found.walk(&workspace.root, &left_out);
        for package in &workspace.packages {
            found.walk(&package.folder, &left_out);
        }
        for path in git::tracked_though_ignored(&workspace.repository) {
            if !outputs.contains(&path) {
                found.files.insert(path);
            }
        }
        found
    }

    /// Adds everything below a folder, unless an earlier walk has been there.
    fn walk(&mut self, top: &Path, left_out: &BTreeSet<PathBuf>) {
        if self.folders.contains(top) {
            return;
        }
        let left_out = left_out.clone();
        let walk = WalkBuilder::new(top)
            .hidden(false)
            .ignore(false)
            .parents(false)
            .require_git(false)
            .follow_links(true)
            .filter_entry(move |entry| {
                !left_out.contains(entry.path()) && !is_transient(entry.path()) && !is_cache(entry)
            })
            .build();
        for entry in walk.flatten() {
            let Some(kind) = entry.file_type() else {
                continue;
            };
            if kind.is_dir() {
                self.folders.insert(entry.into_path());
            } else if kind.is_file() {
                self.files.insert(entry.into_path());
            }
        }
    }
}

/// Whether an entry is a folder that says it is a cache, as any target folder does.
fn is_cache(entry: &DirEntry) -> bool {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    is_folder && entry.path().join("CACHEDIR.TAG").exists()
}

/// Whether a path belongs to git, to an editor or to us, and not to the project.
fn is_transient(path: &Path) -> bool {
    let name = file_name(path);
    name == ".git"
        || name.starts_with(".covsnap-")
        || is_editors_file(name)
        || is_pending_snapshot(path)
}

fn is_editors_file(name: &str) -> bool {
    // Vim creates a file of this name to see whether it may write in a folder.
    const VIM_PROBE: &str = "4913";
    name.ends_with('~')
        || name.starts_with(".#")
        || name.ends_with(".swp")
        || name.ends_with(".swx")
        || name == VIM_PROBE
}

/// Whether insta, or we, write this file when a snapshot does not match.
pub(crate) fn is_pending_snapshot(path: &Path) -> bool {
    let name = file_name(path);
    name.ends_with(".pending-snap")
        || name.ends_with(".snap.new")
        || name.contains(".snap.new.")
        || name.ends_with(".effects.new")
        || name.ends_with(".expect.new")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backups_and_pending_snapshots_are_no_part_of_the_project() {
        for name in ["a.rs~", ".a.rs.swp", "a.snap.new", "a.snap.new.png", ".git"] {
            assert!(is_transient(Path::new(name)), "{name}");
        }
    }

    #[test]
    fn accepted_snapshots_and_hidden_files_are_part_of_the_project() {
        for name in ["a.snap", "a.effects", ".env"] {
            assert!(!is_transient(Path::new(name)), "{name}");
        }
    }
}
