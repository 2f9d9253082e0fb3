//! The files of a repository that git does not ignore, less what builds, editors and we ourselves write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::system::paths::file_name;
use crate::workspace::{Workspace, git};

#[derive(Default)]
pub(crate) struct ProjectFiles {
    pub(crate) files: BTreeSet<PathBuf>,
    pub(crate) folders: BTreeSet<PathBuf>,
}

impl ProjectFiles {
    /// `outputs` are the files and folders that reports go to.
    pub(crate) fn find(workspace: &Workspace, outputs: &BTreeSet<PathBuf>) -> Self {
        let mut left_out = outputs.clone();
        left_out.extend([workspace.target_dir.clone(), workspace.build_dir.clone()]);
        let mut found = Self::default();
        found.walk(&workspace.repository, &left_out);
        // A package may be outside the repository, or ignored by it.
        for folder in std::iter::once(&workspace.root)
            .chain(workspace.packages.iter().map(|package| &package.folder))
        {
            if !found.folders.contains(folder) {
                found.walk(folder, &left_out);
            }
        }
        found.files.extend(
            git::tracked_though_ignored(&workspace.repository)
                .into_iter()
                .filter(|path| !outputs.contains(path)),
        );
        found
    }

    fn walk(&mut self, top: &Path, left_out: &BTreeSet<PathBuf>) {
        let left_out = left_out.clone();
        let mut walk = ignore::WalkBuilder::new(top);
        walk.hidden(false)
            .ignore(false)
            .parents(false)
            .require_git(false)
            .follow_links(true)
            .filter_entry(move |entry| {
                let is_build = entry.file_type().is_some_and(|kind| kind.is_dir())
                    && entry.path().join("CACHEDIR.TAG").exists();
                !left_out.contains(entry.path()) && !is_passing(entry.path()) && !is_build
            });
        for entry in walk.build().flatten() {
            match entry.file_type() {
                Some(kind) if kind.is_dir() => _ = self.folders.insert(entry.into_path()),
                Some(kind) if kind.is_file() => _ = self.files.insert(entry.into_path()),
                _ => {}
            }
        }
    }
}

fn is_passing(path: &Path) -> bool {
    let name = file_name(path);
    let of_editors = name.ends_with('~')
        || name.starts_with(".#")
        || name.ends_with(".swp")
        || name.ends_with(".swx")
        || name == "4913";
    name == ".git" || name.starts_with(".covsnap-") || of_editors || is_pending_snapshot(path)
}

/// Whether insta, or we, write this file when a snapshot does not match.
pub(crate) fn is_pending_snapshot(path: &Path) -> bool {
    let name = file_name(path);
    name.ends_with(".pending-snap")
        || name.ends_with(".snap.new")
        || name.contains(".snap.new.")
        || name.ends_with(".effects.new")
}
