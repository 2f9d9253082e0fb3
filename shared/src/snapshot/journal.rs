//! The undo journal: each change is written down, and is on the disk, before it is made.
//!
//! An entry is `N.open` while its changes are being made and `N.done` after. Whatever moment a process is killed at,
//! each file is wholly as it was or wholly as it should be, so the entry can be finished or taken back.

use std::fs::File;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Snapshots;
use crate::system::{Error, IoContext, Result, Stored, files, paths};
use crate::workspace::is_pending_snapshot;

/// How many entries are kept.
const DEPTH: usize = 1000;

/// `None` is no file.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Change {
    pub(super) path: PathBuf,
    #[serde(with = "serde_bytes")]
    pub(super) before: Option<Vec<u8>>,
    #[serde(with = "serde_bytes")]
    pub(super) after: Option<Vec<u8>>,
}

impl Change {
    /// From what the file holds now.
    pub(super) fn to(path: PathBuf, after: Option<Vec<u8>>) -> Result<Self> {
        Ok(Self {
            before: files::read_if_present(&path)?,
            path,
            after,
        })
    }
}

/// Changes that belong together, in an order that is safe to stop anywhere.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Step(Vec<Change>);

impl Step {
    pub(super) fn new(mut changes: Vec<Change>) -> Self {
        changes.retain(|change| change.before != change.after);
        Self(changes)
    }

    fn make(&self) -> Result<()> {
        for Change {
            path,
            before,
            after,
        } in &self.0
        {
            match files::read_if_present(path)? {
                now if now == *after => {}
                now if now == *before => put(path, after.as_deref())?,
                _ => {
                    return Err(Error::input(format!(
                        "{} was saved at that very moment; try again",
                        path.display()
                    )));
                }
            }
        }
        Ok(())
    }

    /// Nothing is written unless all of the step can be taken back.
    fn take_back(&self) -> Result<()> {
        let mut writes = Vec::new();
        for Change {
            path,
            before,
            after,
        } in self.0.iter().rev()
        {
            files::remove(&files::temporary_beside(path))?;
            let now = files::read_if_present(path)?;
            let name = paths::file_name(path);
            let restored = match (&now, before, after) {
                _ if now == *before => continue,
                _ if now == *after => before.clone(),
                // Older records go first, so that those of a later run still replace them.
                (_, Some(before), _) if name.ends_with(super::find::INLINE_SUFFIX) => {
                    Some([before, now.as_deref().unwrap_or_default()].concat())
                }
                _ if is_pending_snapshot(path) => continue,
                // An edit elsewhere in a source file stays, and only our own is taken out.
                (Some(now), Some(before), Some(after)) if name.ends_with(".rs") => {
                    Some(diffy::merge_bytes(after, now, before).map_err(|_| edited(path))?)
                }
                _ => return Err(edited(path)),
            };
            writes.push((path, restored));
        }
        writes
            .into_iter()
            .try_for_each(|(path, bytes)| put(path, bytes.as_deref()))
    }
}

fn edited(path: &Path) -> Error {
    Error::input(format!(
        "{} has been edited since, so it was left as it is",
        path.display()
    ))
}

pub(super) fn put(path: &Path, bytes: Option<&[u8]>) -> Result<()> {
    bytes.map_or_else(
        || files::remove(path),
        |bytes| files::write_file(path, bytes),
    )
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    what: String,
    /// With paths relative to the workspace, so that a copy of the checkout does not undo in the original.
    steps: Vec<Step>,
}

impl Stored for Entry {
    const KIND: &str = "journal entry";
    const VERSION: u32 = 1;
}

impl Entry {
    fn move_paths(&mut self, to: impl Fn(&Path) -> PathBuf) {
        self.steps
            .iter_mut()
            .flat_map(|step| &mut step.0)
            .for_each(|change| change.path = to(&change.path));
    }
}

/// Names an entry of the journal.
pub struct EntryId(PathBuf);

#[non_exhaustive]
pub struct Undone {
    /// Such as `accept of 3 snapshots`.
    pub what: String,
    /// What could not be taken back. It stays in the journal.
    pub left: Vec<Error>,
}

impl Snapshots<'_> {
    /// Oldest first.
    fn entries(&self) -> Vec<PathBuf> {
        let mut paths = files::entries(&self.state.join("journal"));
        paths.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension == "open" || extension == "done")
        });
        paths
    }

    fn write_entry(&self, entry: &mut Entry, path: &Path) -> Result<()> {
        let root = &self.workspace.root;
        entry.move_paths(|path| path.strip_prefix(root).unwrap_or(path).to_owned());
        entry.store(path)?;
        entry.move_paths(|path| root.join(path));
        File::options()
            .append(true)
            .open(path)
            .and_then(|file| file.sync_data())
            .during("write", path)
    }

    fn read_entry(&self, path: &Path) -> Result<Option<Entry>> {
        let mut entry = Entry::restore(path)?;
        entry
            .iter_mut()
            .for_each(|entry| entry.move_paths(|path| self.workspace.root.join(path)));
        Ok(entry)
    }

    /// Writes the steps down and makes them. Gives how each went, and the entry unless there was nothing to do.
    pub(super) fn carry_out(
        &self,
        what: String,
        steps: Vec<Step>,
    ) -> Result<(Vec<Result<()>>, Option<EntryId>)> {
        if steps.iter().all(|step| step.0.is_empty()) {
            return Ok((steps.iter().map(|_| Ok(())).collect(), None));
        }
        let earlier = self.entries();
        let last: u64 = earlier
            .last()
            .and_then(|path| path.file_stem()?.to_str()?.parse().ok())
            .unwrap_or(0);
        let path = self
            .state
            .join("journal")
            .join(format!("{:012}.open", last + 1));
        let mut entry = Entry { what, steps };
        self.write_entry(&mut entry, &path)?;
        let results = make_all(&entry, &path)?;
        earlier
            .iter()
            .rev()
            .skip(DEPTH - 1)
            .try_for_each(|old| files::remove(old))?;
        Ok((results, Some(EntryId(path.with_extension("done")))))
    }

    /// Finishes a change that was killed part of the way.
    pub fn recover(&self) -> Result<()> {
        if self.interrupted().is_some() {
            self.lock().and_then(|_lock| self.finish_interrupted())
        } else {
            Ok(())
        }
    }

    fn interrupted(&self) -> Option<PathBuf> {
        self.entries().pop().filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "open")
        })
    }

    pub(super) fn finish_interrupted(&self) -> Result<()> {
        let Some(path) = self.interrupted() else {
            return Ok(());
        };
        match self.read_entry(&path) {
            Ok(Some(entry)) => {
                self.host.note(&format!(
                    "finishing the {} that was interrupted",
                    entry.what
                ));
                make_all(&entry, &path).map(drop)
            }
            // It never reached the disk whole, so none of its changes were made.
            _ => std::fs::rename(&path, path.with_extension("damaged")).during("rename", &path),
        }
    }

    /// Takes back the last accept, reject or prune. `None` if there is none.
    pub fn undo(&self) -> Result<Option<Undone>> {
        let _lock = self.lock()?;
        self.entries()
            .pop()
            .map(|path| self.take_back(&path))
            .transpose()
    }

    /// Takes back one decision, whatever another process has decided since.
    pub fn undo_entry(&self, entry: &EntryId) -> Result<Undone> {
        let _lock = self.lock()?;
        self.take_back(&entry.0)
    }

    fn take_back(&self, found: &Path) -> Result<Undone> {
        let mut entry = self
            .read_entry(found)?
            .ok_or_else(|| Error::input("that decision is no longer in the journal"))?;
        // So that nothing finishes it, should we be killed while taking it back.
        let path = found.with_extension("done");
        std::fs::rename(found, &path).during("rename", found)?;
        let results: Vec<_> = entry.steps.par_iter().map(Step::take_back).collect();
        let mut failed = results.iter().map(Result::is_err);
        entry.steps.retain(|_| failed.next() == Some(true));
        if entry.steps.is_empty() {
            files::remove(&path)?
        } else {
            self.write_entry(&mut entry, &path)?
        }
        Ok(Undone {
            what: entry.what,
            left: results.into_iter().filter_map(Result::err).collect(),
        })
    }
}

fn make_all(entry: &Entry, path: &Path) -> Result<Vec<Result<()>>> {
    let results: Vec<_> = entry.steps.par_iter().map(Step::make).collect();
    std::fs::rename(path, path.with_extension("done")).during("rename", path)?;
    Ok(results)
}
