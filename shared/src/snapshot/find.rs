//! Where snapshots and pending files are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Snapshots;
use crate::system::paths::{self, file_name};
use crate::system::{Result, Stored};
use crate::workspace::Package;

pub(super) const INLINE_SUFFIX: &str = ".pending-snap";
/// Not `.snap`, which cargo-insta would take for an unused snapshot of its own.
pub(super) const EFFECTS_SUFFIX: &str = ".effects";

/// Pending files that a run found where no walk looks: in an ignored folder, or outside every package.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Elsewhere(BTreeSet<PathBuf>);

impl Stored for Elsewhere {
    const KIND: &str = "list of pending files";
    const VERSION: u32 = 1;
}

pub(super) fn is_snapshot(name: &str) -> bool {
    name.ends_with(".snap") || name.ends_with(EFFECTS_SUFFIX)
}

pub(super) fn is_pending(name: &str) -> bool {
    name.strip_suffix(".new").is_some_and(is_snapshot)
        || name.starts_with('.') && name.ends_with(INLINE_SUFFIX)
}

/// Where insta records the inline mismatches of a source file.
pub(super) fn records_of(source: &Path) -> PathBuf {
    source.with_file_name(format!(".{}{INLINE_SUFFIX}", file_name(source)))
}

/// The file that a pending file would change, and whether that is a source file.
pub(super) fn target_of(pending: &Path) -> (PathBuf, bool) {
    match file_name(pending)
        .strip_suffix(INLINE_SUFFIX)
        .and_then(|name| name.strip_prefix('.'))
    {
        Some(source) => (pending.with_file_name(source), true),
        None => (pending.with_extension(""), false),
    }
}

impl Snapshots<'_> {
    /// The files with a wanted name in all packages. Ignored files are found, since projects ignore their pending ones.
    pub(super) fn walk(&self, wanted: impl Fn(&str) -> bool) -> BTreeSet<PathBuf> {
        let workspace = self.workspace;
        let members: BTreeSet<_> = workspace
            .packages
            .iter()
            .map(|package| package.folder.clone())
            .collect();
        let outputs = [workspace.target_dir.clone(), workspace.build_dir.clone()];
        let mut walk = ignore::WalkBuilder::new(&workspace.root);
        members
            .iter()
            .filter(|&folder| *folder != workspace.root)
            .for_each(|folder| _ = walk.add(folder));
        // With these files let through, the ignore rules decide on folders alone.
        let mut every_file = ignore::overrides::OverrideBuilder::new(&workspace.root);
        for pattern in [
            "*.snap",
            "*.snap.*",
            "*.pending-snap",
            "*.effects",
            "*.effects.new",
            "*.rs",
        ] {
            _ = every_file.add(pattern);
        }
        walk.standard_filters(!self.config.include_ignored)
            .hidden(false)
            .overrides(
                every_file
                    .build()
                    .unwrap_or_else(|_| ignore::overrides::Override::empty()),
            );
        walk.filter_entry(move |entry| {
            let (path, is_folder) = (
                entry.path(),
                entry.file_type().is_some_and(|kind| kind.is_dir()),
            );
            // Members are walked from their own folders, and other packages not at all.
            let is_apart = || {
                ["Cargo.toml", "CACHEDIR.TAG"]
                    .iter()
                    .any(|name| path.join(name).exists())
            };
            !is_folder
                || entry.file_name() != ".git"
                    && !outputs.iter().any(|output| output == path)
                    && !is_apart()
        });
        let entries = walk
            .build()
            .flatten()
            .filter(|entry| entry.file_name().to_str().is_some_and(&wanted));
        entries
            .filter(|entry| !entry.file_type().is_some_and(|kind| kind.is_dir()))
            .map(ignore::DirEntry::into_path)
            .collect()
    }

    fn elsewhere_path(&self) -> PathBuf {
        self.state.join("elsewhere")
    }

    fn elsewhere(&self) -> Elsewhere {
        Elsewhere::restore(&self.elsewhere_path())
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    pub(super) fn pending_files(&self) -> BTreeSet<PathBuf> {
        let mut found = self.walk(is_pending);
        found.extend(self.elsewhere().0.into_iter().filter(|path| path.exists()));
        found
    }

    /// Has later commands find these pending files too.
    pub(super) fn remember(&self, unseen: impl Iterator<Item = PathBuf>) -> Result<()> {
        let before = self.elsewhere();
        let now = Elsewhere(
            before
                .0
                .iter()
                .cloned()
                .chain(unseen)
                .filter(|path| path.exists())
                .collect(),
        );
        if now == before {
            Ok(())
        } else {
            now.store(&self.elsewhere_path())
        }
    }

    pub(super) fn package_of(&self, path: &Path) -> Option<&Package> {
        self.workspace.package_at(&paths::normalize(path))
    }
}
