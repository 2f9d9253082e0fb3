//! Finds the snapshot files and the pending files of a workspace.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::overrides::{Override, OverrideBuilder};
use ignore::{DirEntry, WalkBuilder};
use serde::{Deserialize, Serialize};

use super::kind::{SNAP_SUFFIX, is_pending, is_snapshot};
use super::pending_folder::PendingFolder;
use crate::system::{Result, Stored, paths};
use crate::workspace::{Package, Tool, Workspace};

/// These files are found even when they are ignored, since projects ignore their pending files.
/// The ignore rules then decide on folders alone.
const NEVER_IGNORED: [&str; 7] = [
    "*.snap",
    "*.snap.*",
    "*.pending-snap",
    "*.effects",
    "*.effects.new",
    "*.expect.new",
    "*.rs",
];

/// The pending files that a run found where no walk looks: in an ignored folder, or outside every
/// package.
#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    paths: BTreeSet<PathBuf>,
}

impl Stored for Remembered {
    const KIND: &str = "list of pending files";
    const VERSION: u32 = 1;
}

/// Walks the packages of a workspace.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'a> {
    pub(crate) workspace: &'a Workspace,
    /// Whether to look in folders that git ignores.
    pub(crate) include_ignored: bool,
    pub(crate) pending_folder: &'a PendingFolder,
}

impl Finder<'_> {
    /// The accepted snapshots that have a file to themselves, including those of effects.
    pub(super) fn snapshot_files(&self) -> BTreeSet<PathBuf> {
        self.walk(is_snapshot)
    }

    /// The accepted snapshots that insta keeps in files, even in ignored folders.
    pub(crate) fn insta_files(&self) -> BTreeSet<PathBuf> {
        let everywhere = Self {
            include_ignored: true,
            ..*self
        };
        everywhere.walk(|name| name.ends_with(SNAP_SUFFIX))
    }

    /// The Rust files of the members, and of the other packages that they depend on by path.
    pub(super) fn source_files(&self) -> BTreeSet<PathBuf> {
        let is_source = |name: &str| name.ends_with(".rs");
        let mut folders = BTreeSet::new();
        for package in &self.workspace.packages {
            let paths = package
                .dependencies
                .iter()
                .filter_map(|it| it.path.as_ref());
            folders.extend(paths.map(|path| path.as_std_path()));
        }
        for package in &self.workspace.packages {
            folders.remove(package.folder.as_path());
        }
        let mut found = self.walk(is_source);
        for folder in folders {
            found.extend(files_of(&WalkBuilder::new(folder), is_source));
        }
        found
    }

    /// The pending files that a walk finds.
    pub(crate) fn walked_pending_files(&self) -> BTreeSet<PathBuf> {
        let mut found = self.walk(is_pending);
        for folder in self.pending_folder.mirrors() {
            let mut walk = WalkBuilder::new(folder);
            found.extend(files_of(walk.standard_filters(false), is_pending));
        }
        found
    }

    /// The pending files that a walk finds, and those that a run has found elsewhere.
    pub(crate) fn all_pending_files(&self) -> BTreeSet<PathBuf> {
        let mut found = self.walked_pending_files();
        found.extend(self.remembered().into_iter().filter(|path| path.exists()));
        found
    }

    /// Makes later commands find these pending files, which a walk misses.
    pub(crate) fn remember(&self, missed: impl Iterator<Item = PathBuf>) -> Result<()> {
        let before = self.remembered();
        let mut paths = before.clone();
        paths.extend(missed);
        paths.retain(|path| path.exists());
        if paths == before {
            return Ok(());
        }
        Remembered { paths }.store(&self.remembered_path())
    }

    /// The package whose folder holds a file.
    pub(crate) fn package_of(&self, path: &Path) -> Option<&Package> {
        self.workspace.package_at(&paths::normalize(path))
    }

    fn remembered(&self) -> BTreeSet<PathBuf> {
        match Remembered::restore(&self.remembered_path()) {
            Ok(Some(remembered)) => remembered.paths,
            Ok(None) | Err(_) => BTreeSet::new(),
        }
    }

    fn remembered_path(&self) -> PathBuf {
        self.workspace.state_dir(Tool::Snap).join("elsewhere")
    }

    /// The files of all packages that have a wanted name.
    fn walk(&self, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<PathBuf> {
        let workspace = self.workspace;
        let members: BTreeSet<_> = workspace
            .packages
            .iter()
            .map(|package| &package.folder)
            .collect();
        let mut walk = WalkBuilder::new(&workspace.root);
        for folder in members {
            if *folder != workspace.root {
                walk.add(folder);
            }
        }

        let outputs = [workspace.target_dir.clone(), workspace.build_dir.clone()];
        walk.standard_filters(!self.include_ignored)
            .hidden(false)
            .overrides(never_ignored(&workspace.root))
            .filter_entry(move |entry| !is_folder(entry) || should_enter(entry, &outputs));

        files_of(&walk, is_wanted)
    }
}

fn files_of(walk: &WalkBuilder, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<PathBuf> {
    walk.build()
        .flatten()
        .filter(|entry| entry.file_name().to_str().is_some_and(&is_wanted))
        .filter(|entry| !is_folder(entry))
        .map(DirEntry::into_path)
        .collect()
}

fn never_ignored(root: &Path) -> Override {
    let mut overrides = OverrideBuilder::new(root);
    for pattern in NEVER_IGNORED {
        // The patterns are constants, and all are valid.
        _ = overrides.add(pattern);
    }
    overrides.build().unwrap_or_else(|_| Override::empty())
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// Whether a walk goes into a folder that it comes upon.
fn should_enter(folder: &DirEntry, build_outputs: &[PathBuf]) -> bool {
    let path = folder.path();
    if folder.file_name() == ".git" || build_outputs.iter().any(|output| output == path) {
        return false;
    }
    // Members are walked from their own folders. Other packages and caches are not walked at all.
    !path.join("Cargo.toml").exists() && !path.join("CACHEDIR.TAG").exists()
}
