//! The undo journal: each change is written down, and is on the disk, before it is made.
//!
//! An entry is `N.open` while its changes are being made and `N.done` after. Whatever moment a
//! process is killed at, each file is wholly as it was or wholly as it should be, so the entry can
//! be finished or taken back.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::step::{Change, Step};
use crate::system::{Error, Host, InputError, IoContext, Result, Stored, files};
use crate::workspace::{Tool, Workspace};

/// The number of entries that are kept.
const MAX_ENTRIES: usize = 1000;

/// The extension of an entry whose changes are being made.
const OPEN: &str = "open";
/// The extension of an entry whose changes have been made.
const DONE: &str = "done";
/// The extension of an entry that could not be read, and is no longer a part of the journal.
const DAMAGED: &str = "damaged";

#[derive(Debug, thiserror::Error)]
enum JournalError {
    #[error("that decision is no longer in the journal")]
    EntryGone,
}

impl InputError for JournalError {}

/// One accept, reject or prune.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    /// A description such as `accept of 3 snapshots`.
    what: String,
    /// On the disk, the paths are relative to the workspace, so that an undo in a copy of the
    /// checkout does not change the original.
    steps: Vec<Step>,
}

impl Stored for Entry {
    const KIND: &str = "journal entry";
    const VERSION: u32 = 1;
}

impl Entry {
    fn changes_mut(&mut self) -> impl Iterator<Item = &mut Change> {
        self.steps.iter_mut().flat_map(|step| &mut step.changes)
    }

    fn make_paths_relative(&mut self, root: &Path) {
        for change in self.changes_mut() {
            if let Ok(relative) = change.path.strip_prefix(root) {
                change.path = relative.to_owned();
            }
        }
    }

    fn make_paths_absolute(&mut self, root: &Path) {
        for change in self.changes_mut() {
            change.path = root.join(&change.path);
        }
    }

    /// Applies the steps in parallel, and marks the entry, which is saved at `path`, as done.
    fn apply(&self, path: &Path) -> Result<Vec<Result<()>>> {
        let results = self.steps.par_iter().map(Step::apply).collect();
        set_extension(path, DONE)?;
        Ok(results)
    }
}

/// Names an entry of the journal.
pub struct EntryId(PathBuf);

/// The result of taking back an entry of the journal.
#[non_exhaustive]
pub struct Undone {
    /// A description of the entry, such as `accept of 3 snapshots`.
    pub what: String,
    /// An error for each part that could not be taken back. Those parts stay in the journal.
    pub left: Vec<Error>,
}

/// The result of [`Journal::apply`].
pub(super) struct Applied {
    /// How each step went, in the order of the steps.
    pub(super) results: Vec<Result<()>>,
    /// The new entry, or `None` if there was nothing to change.
    pub(super) entry: Option<EntryId>,
}

/// The journal of a workspace. Whoever changes files through it must hold the lock of `cargo snap`.
pub(crate) struct Journal<'a> {
    folder: PathBuf,
    root: &'a Path,
    host: &'a dyn Host,
}

impl<'a> Journal<'a> {
    pub(crate) fn new(workspace: &'a Workspace, host: &'a dyn Host) -> Self {
        Self {
            folder: workspace.state_dir(Tool::Snap).join("journal"),
            root: &workspace.root,
            host,
        }
    }

    /// Writes the steps down as one entry, which `what` describes, and then applies them.
    pub(super) fn apply(&self, what: String, steps: Vec<Step>) -> Result<Applied> {
        if steps.iter().all(|step| step.changes.is_empty()) {
            return Ok(Applied {
                results: steps.iter().map(|_| Ok(())).collect(),
                entry: None,
            });
        }
        let earlier = self.entry_paths();
        let last_number = earlier.last().and_then(|path| number_of(path)).unwrap_or(0);
        let path = self.folder.join(format!("{:012}.{OPEN}", last_number + 1));

        let mut entry = Entry { what, steps };
        self.write_entry(&mut entry, &path)?;
        let results = entry.apply(&path)?;

        for too_old in earlier.iter().rev().skip(MAX_ENTRIES - 1) {
            files::remove(too_old)?;
        }
        Ok(Applied {
            results,
            entry: Some(EntryId(path.with_extension(DONE))),
        })
    }

    /// Whether the last entry is still open. This needs no lock.
    pub(crate) fn is_interrupted(&self) -> bool {
        self.open_entry().is_some()
    }

    /// Finishes the last entry, if its process was killed part of the way.
    pub(crate) fn finish_interrupted(&self) -> Result<()> {
        let Some(path) = self.open_entry() else {
            return Ok(());
        };
        let Ok(Some(entry)) = self.read_entry(&path) else {
            // The entry never reached the disk whole, so none of its changes were made.
            return set_extension(&path, DAMAGED);
        };
        let note = format!("finishing the {} that was interrupted", entry.what);
        self.host.note(&note);
        entry.apply(&path)?;
        Ok(())
    }

    pub(crate) fn last_entry(&self) -> Option<EntryId> {
        self.entry_paths().pop().map(EntryId)
    }

    /// Takes back each step of an entry that can be taken back. The others stay in the entry.
    pub(crate) fn undo(&self, EntryId(path): &EntryId) -> Result<Undone> {
        let Entry { what, steps } = self.read_entry(path)?.ok_or(JournalError::EntryGone)?;
        // If we are killed while taking the entry back, nothing must finish it.
        set_extension(path, DONE)?;
        let path = path.with_extension(DONE);

        let results: Vec<_> = steps.par_iter().map(Step::undo).collect();
        let mut remainder = Entry {
            what,
            steps: Vec::new(),
        };
        let mut left = Vec::new();
        for (step, result) in steps.into_iter().zip(results) {
            if let Err(error) = result {
                remainder.steps.push(step);
                left.push(error);
            }
        }

        if remainder.steps.is_empty() {
            files::remove(&path)?;
        } else {
            self.write_entry(&mut remainder, &path)?;
        }
        Ok(Undone {
            what: remainder.what,
            left,
        })
    }

    /// The files of all entries, oldest first.
    fn entry_paths(&self) -> Vec<PathBuf> {
        let mut paths = files::entries(&self.folder);
        paths.retain(|path| has_extension(path, OPEN) || has_extension(path, DONE));
        paths
    }

    /// The file of the last entry, if that entry is open.
    fn open_entry(&self) -> Option<PathBuf> {
        let last = self.entry_paths().pop();
        last.filter(|path| has_extension(path, OPEN))
    }

    /// Saves an entry, and waits until it is on the disk.
    fn write_entry(&self, entry: &mut Entry, path: &Path) -> Result<()> {
        entry.make_paths_relative(self.root);
        entry.store(path)?;
        entry.make_paths_absolute(self.root);

        let file = File::options().append(true).open(path);
        file.and_then(|file| file.sync_data()).during("write", path)
    }

    fn read_entry(&self, path: &Path) -> Result<Option<Entry>> {
        let mut entry = Entry::restore(path)?;
        if let Some(entry) = &mut entry {
            entry.make_paths_absolute(self.root);
        }
        Ok(entry)
    }
}

/// The `N` of `N.done`.
fn number_of(entry: &Path) -> Option<u64> {
    entry.file_stem()?.to_str()?.parse().ok()
}

fn has_extension(entry: &Path, extension: &str) -> bool {
    entry.extension().is_some_and(|found| found == extension)
}

/// Renames the file of an entry.
fn set_extension(entry: &Path, extension: &str) -> Result<()> {
    fs::rename(entry, entry.with_extension(extension)).during("rename", entry)
}
