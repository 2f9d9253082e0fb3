//! The undo journal: each change is written down, and is on the disk, before it is made.
//!
//! An entry is `N.open` while its changes are being made and `N.done` after. Whatever moment a
//! process is killed at, each file is wholly as it was or wholly as it should be, so the entry can
//! be finished or taken back. What an undo could not take back is `N.kept`.
//!
//! In a forced update insta writes the files, so the changes are not known beforehand. `N.before`
//! then holds every file that insta may write, until entry `N` replaces it.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::copies::{Copies, read_with_data};
use super::find::Finder;
use super::step::{Change, Step};
use crate::system::{Error, Host, InputError, IoContext, Result, Stored, files, os, paths};
use crate::workspace::{Tool, Workspace, is_pending_snapshot};

/// The number of entries that are kept.
const MAX_ENTRIES: usize = 1000;

/// The extension of an entry whose changes are being made.
const OPEN: &str = "open";
/// The extension of an entry whose changes have been made.
const DONE: &str = "done";
/// The extension of the part of an entry that an undo could not take back.
const KEPT: &str = "kept";
/// The extension of the copies from before a forced update.
const BEFORE: &str = "before";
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
    /// If any part is left, the folder with copies of its files as they were before the entry.
    pub copies: Option<PathBuf>,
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
        let path = self.path_after(&earlier, OPEN);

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

    /// Makes one entry of two that followed each other, so that one undo takes back both.
    pub(crate) fn join(&self, EntryId(earlier): &EntryId, EntryId(later): &EntryId) -> Result<()> {
        let (Some(first), Some(mut second)) = (self.read_entry(earlier)?, self.read_entry(later)?)
        else {
            return Err(JournalError::EntryGone.into());
        };
        for change in first.steps.into_iter().flat_map(|step| step.changes) {
            let next = second.changes_mut().find(|next| next.path == change.path);
            match next {
                Some(next) if next.before == change.after => next.before = change.before,
                // The user has edited the file in between, which only two undos can keep.
                Some(_) => return Ok(()),
                None => second.steps.push(Step::new(vec![change])),
            }
        }
        self.write_entry(&mut second, later)?;
        files::remove(earlier)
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

    /// Saves what files hold before insta is let write them in place.
    pub(crate) fn begin_forced_update(&self, before: &Copies) -> Result<()> {
        let mut changes = Vec::new();
        for (path, bytes) in before {
            changes.push(Change {
                path: path.clone(),
                before: Some(bytes.clone()),
                after: None,
            });
        }
        let mut entry = Entry {
            what: "forced update".to_owned(),
            steps: vec![Step { changes }],
        };
        self.write_entry(&mut entry, &self.path_after(&self.entry_paths(), BEFORE))
    }

    /// Drops the copies from before a forced update whose changes are now in the journal.
    pub(crate) fn end_forced_update(&self) -> Result<()> {
        match self.paths_with(&[BEFORE]).pop() {
            Some(path) => files::remove(&path),
            None => Ok(()),
        }
    }

    /// Makes an entry of what a forced update changed before it was cut short, if one was.
    pub(crate) fn record_interrupted_update(&self, finder: Finder<'_>) -> Result<()> {
        let Some(path) = self.paths_with(&[BEFORE]).pop() else {
            return Ok(());
        };
        if number_of(&path) <= self.entry_paths().last().and_then(|last| number_of(last)) {
            // The update lasted until it had written its own entry.
            return files::remove(&path);
        }
        let Ok(Some(mut entry)) = self.read_entry(&path) else {
            // The copies never reached the disk whole, so no test was started.
            return set_extension(&path, DAMAGED);
        };
        entry.steps = changes_since(entry.steps, finder)?;
        if !entry.steps.is_empty() {
            // An edit by hand since then looks like one of insta's, and an undo must not lose it.
            let copies = self.save_copies(&entry, |change| change.after.as_deref())?;
            self.write_entry(&mut entry, &path.with_extension(DONE))?;
            self.host.note(&format!(
                "a forced update was interrupted, and can be undone; the files that have changed since it began are copied to {}",
                paths::relative(&copies, self.root)
            ));
        }
        files::remove(&path)
    }

    /// Takes back the last entry. What an earlier undo had to leave is tried again, and passed over
    /// if it still cannot be taken back. Gives `None` if there is nothing to undo.
    pub(crate) fn undo_last(&self) -> Result<Option<Undone>> {
        for path in self.entry_paths().into_iter().rev() {
            if !has_extension(&path, KEPT) {
                return self.undo(&EntryId(path)).map(Some);
            }
            if let Ok(Some(mut entry)) = self.read_entry(&path)
                && let Some(undone) = entry.steps.iter().position(|step| step.undo().is_ok())
            {
                entry.steps.remove(undone);
                self.write_entry(&mut entry, &path)?;
                return self.undo(&EntryId(path)).map(Some);
            }
        }
        Ok(None)
    }

    /// Takes back each step of an entry that can be taken back. The others are kept aside.
    pub(crate) fn undo(&self, EntryId(path): &EntryId) -> Result<Undone> {
        let kept = path.with_extension(KEPT);
        let path = if kept.exists() { &kept } else { path };
        let entry = self.read_entry(path)?.ok_or(JournalError::EntryGone)?;
        // If we are killed while taking the entry back, nothing must finish it.
        set_extension(path, DONE)?;
        let path = path.with_extension(DONE);

        let results: Vec<_> = entry.steps.par_iter().map(Step::undo).collect();
        let mut remainder = Entry {
            what: entry.what,
            steps: Vec::new(),
        };
        let mut left = Vec::new();
        for (step, result) in entry.steps.into_iter().zip(results) {
            if let Err(error) = result {
                remainder.steps.push(step);
                left.push(error);
            }
        }

        let mut copies = None;
        if remainder.steps.is_empty() {
            files::remove(&path)?;
        } else {
            copies = Some(self.save_copies(&remainder, |change| change.before.as_deref())?);
            self.write_entry(&mut remainder, &path)?;
            set_extension(&path, KEPT)?;
        }
        Ok(Undone {
            what: remainder.what,
            left,
            copies,
        })
    }

    /// Writes one side of an entry's changes as plain files for the user, in a new folder.
    fn save_copies(&self, entry: &Entry, side: fn(&Change) -> Option<&[u8]>) -> Result<PathBuf> {
        let parent = self.folder.with_file_name("kept");
        let last = files::entries(&parent)
            .iter()
            .filter_map(|path| number_of(path))
            .max();
        let folder = parent.join((last.unwrap_or(0) + 1).to_string());
        files::create_folder(&folder)?;
        for change in entry.steps.iter().flat_map(|step| &step.changes) {
            let path = change.path.strip_prefix(self.root).unwrap_or(&change.path);
            let names = path
                .components()
                .filter(|part| matches!(part, Component::Normal(_)));
            if let Some(bytes) = side(change) {
                files::write_file(&folder.join(names.collect::<PathBuf>()), bytes)?;
            }
        }
        Ok(folder)
    }

    /// The path of the entry that follows the `earlier` ones.
    fn path_after(&self, earlier: &[PathBuf], extension: &str) -> PathBuf {
        let last_number = earlier.last().and_then(|path| number_of(path)).unwrap_or(0);
        self.folder
            .join(format!("{:012}.{extension}", last_number + 1))
    }

    /// The files of all entries, oldest first.
    fn entry_paths(&self) -> Vec<PathBuf> {
        self.paths_with(&[OPEN, DONE, KEPT])
    }

    fn paths_with(&self, extensions: &[&str]) -> Vec<PathBuf> {
        let mut paths = files::entries(&self.folder);
        paths.retain(|path| {
            extensions
                .iter()
                .any(|extension| has_extension(path, extension))
        });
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

        let file = File::options().write(true).open(path);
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

/// Compares the copies from before a forced update with the files as they are now.
fn changes_since(copies: Vec<Step>, finder: Finder<'_>) -> Result<Vec<Step>> {
    let mut paths = finder.insta_files();
    paths.extend(finder.all_pending_files());
    let mut new_files = read_with_data(paths)?;

    let mut changes = Vec::new();
    for mut change in copies.into_iter().flat_map(|step| step.changes) {
        new_files.remove(&change.path);
        change.after = files::read_if_present(&change.path)?;
        // Insta deletes no accepted snapshot, so one that is gone was deleted on purpose.
        if change.after.is_some() || is_pending_snapshot(&change.path) {
            changes.push(change);
        }
    }
    for (path, bytes) in new_files {
        changes.push(Change {
            path,
            before: None,
            after: Some(bytes),
        });
    }
    changes.retain(|change| change.before != change.after);
    Ok(changes
        .into_iter()
        .map(|change| Step::new(vec![change]))
        .collect())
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
    os::rename(entry, &entry.with_extension(extension)).during("rename", entry)
}
