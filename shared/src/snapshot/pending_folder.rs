//! `INSTA_PENDING_DIR` names a folder that mirrors the workspace, and holds the pending files in
//! place of the source tree.
//!
//! The new values for the files of other libraries always wait in such a mirror, in the state folder.
//! Those libraries compare whole folders, where a pending file would itself be a mismatch.

use std::env;
use std::path::{Path, PathBuf};

use super::kind::{is_expected_file, target_of};
use crate::system::paths;
use crate::workspace::{Tool, Workspace};

/// The variable that names the folder.
pub(crate) const PENDING_DIR: &str = "INSTA_PENDING_DIR";

/// Where pending files are kept. The default is beside their snapshots.
pub(crate) struct PendingFolder {
    root: PathBuf,
    /// The first is the folder that our own runs write in. A relative name has more, because under
    /// `cargo test` insta reads it from the folder of each package.
    mirrors: Vec<PathBuf>,
    /// The mirror for the files of other libraries.
    for_expected_files: PathBuf,
}

impl PendingFolder {
    pub(crate) fn from_environment(workspace: &Workspace) -> Self {
        let given = env::var_os(PENDING_DIR).filter(|given| !given.is_empty());
        Self {
            root: workspace.root.clone(),
            mirrors: given.map_or_else(Vec::new, |given| mirrors_named(workspace, given.as_ref())),
            for_expected_files: workspace.state_dir(Tool::Snap).join("expected"),
        }
    }

    /// The folder that tests are told to write in, if there is one.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.mirrors.first().map(PathBuf::as_path)
    }

    /// Every folder that may hold pending files.
    pub(super) fn mirrors(&self) -> impl Iterator<Item = &PathBuf> {
        self.mirrors.iter().chain([&self.for_expected_files])
    }

    /// Where a pending file is written that would otherwise be at `beside`.
    pub(crate) fn place(&self, beside: &Path) -> PathBuf {
        let folder = if is_expected_file(paths::file_name(beside)) {
            Some(self.for_expected_files.as_path())
        } else {
            self.path()
        };
        match (folder, beside.strip_prefix(&self.root)) {
            (Some(folder), Ok(relative)) => folder.join(relative),
            _ => beside.to_owned(),
        }
    }

    /// The snapshot file or source file that accepting a pending file would change.
    pub(crate) fn target_of(&self, pending: &Path) -> PathBuf {
        // One of these folders may be inside another, so the innermost decides.
        let folders = self.mirrors().chain([&self.root]);
        let relative = folders
            .filter_map(|folder| pending.strip_prefix(folder).ok())
            .min_by_key(|relative| relative.components().count());
        match relative {
            Some(relative) => target_of(&self.root.join(relative)),
            None => target_of(pending),
        }
    }
}

/// The folders that a value of the variable may mean.
fn mirrors_named(workspace: &Workspace, given: &Path) -> Vec<PathBuf> {
    let here = env::current_dir().unwrap_or_else(|_| workspace.root.clone());
    let packages = workspace.packages.iter().map(|package| &package.folder);
    let mut mirrors = Vec::new();
    for start in [&here].into_iter().chain(packages) {
        let mirror = paths::normalize(&start.join(given));
        if mirror != workspace.root && !mirrors.contains(&mirror) {
            mirrors.push(mirror);
        }
    }
    mirrors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pending_file_leads_back_to_its_target_wherever_the_folder_is() {
        for mirror in ["/w/app/target/pending", "/elsewhere", "/w"] {
            let folder = PendingFolder {
                root: "/w/app".into(),
                mirrors: vec![mirror.into()],
                for_expected_files: "/w/app/target/snap/expected".into(),
            };
            let beside = Path::new("/w/app/src/.lib.rs.pending-snap");
            let placed = folder.place(beside);
            assert_eq!(placed, Path::new(mirror).join("src/.lib.rs.pending-snap"));
            assert_eq!(folder.target_of(&placed), Path::new("/w/app/src/lib.rs"));
            assert_eq!(folder.target_of(beside), Path::new("/w/app/src/lib.rs"));
        }
    }
}
