//! Changes to files that can be made again after a kill, and taken back later.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::kind::INLINE_SUFFIX;
use crate::system::{InputError, Result, files, paths};
use crate::workspace::is_pending_snapshot;

#[derive(Debug, PartialEq, thiserror::Error)]
enum StepError {
    #[error("{} was saved at that very moment; try again", path.display())]
    SavedMeanwhile { path: PathBuf },
    #[error("{} has been edited since, so it was left as it is", path.display())]
    EditedSince { path: PathBuf },
}

impl InputError for StepError {}

/// What one file holds before and after a change. `None` means that the file does not exist.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Change {
    pub(crate) path: PathBuf,
    #[serde(with = "serde_bytes")]
    pub(crate) before: Option<Vec<u8>>,
    #[serde(with = "serde_bytes")]
    pub(crate) after: Option<Vec<u8>>,
}

/// What taking a change back does to its file.
#[derive(Debug, PartialEq)]
enum Undo {
    LeaveAlone,
    /// The file gets these bytes, or is removed if there are none.
    Restore(Option<Vec<u8>>),
}

impl Change {
    /// A change from what the file holds now to `after`.
    pub(super) fn to(path: PathBuf, after: Option<Vec<u8>>) -> Result<Self> {
        Ok(Self {
            before: files::read_if_present(&path)?,
            path,
            after,
        })
    }

    /// A change that removes the file, whatever it holds now.
    pub(super) fn removal(path: PathBuf) -> Result<Self> {
        Self::to(path, None)
    }

    /// Makes the change, unless it has been made already.
    fn apply(&self) -> Result<()> {
        let now = files::read_if_present(&self.path)?;
        if now == self.after {
            return Ok(());
        }
        if now != self.before {
            let path = self.path.clone();
            return Err(StepError::SavedMeanwhile { path }.into());
        }
        write_or_remove(&self.path, self.after.as_deref())
    }

    /// Works out how to take the change back, given what the file holds now.
    fn plan_undo(&self, now: Option<&[u8]>) -> Result<Undo, StepError> {
        if now == self.before.as_deref() {
            return Ok(Undo::LeaveAlone);
        }
        if now == self.after.as_deref() {
            return Ok(Undo::Restore(self.before.clone()));
        }

        // Someone else has written the file since.
        let name = paths::file_name(&self.path);
        if name.ends_with(INLINE_SUFFIX)
            && let Some(before) = &self.before
        {
            // The older records go first, so that those of a later run still replace them.
            let records = [before, now.unwrap_or_default()].concat();
            return Ok(Undo::Restore(Some(records)));
        }
        if is_pending_snapshot(&self.path) {
            return Ok(Undo::LeaveAlone);
        }
        // An edit elsewhere in a source file stays, and only our own is taken out.
        if name.ends_with(".rs")
            && let (Some(now), Some(before), Some(after)) = (now, &self.before, &self.after)
            && let Ok(merged) = diffy::merge_bytes(after, now, before)
        {
            return Ok(Undo::Restore(Some(merged)));
        }
        let path = self.path.clone();
        Err(StepError::EditedSince { path })
    }
}

/// Changes that belong together, in an order that is safe to stop anywhere.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(super) changes: Vec<Change>,
}

impl Step {
    /// Makes a step of those changes that change something.
    pub(crate) fn new(mut changes: Vec<Change>) -> Self {
        changes.retain(|change| change.before != change.after);
        Self { changes }
    }

    /// Makes those changes that have not been made yet, and stops at the first that fails.
    pub(super) fn apply(&self) -> Result<()> {
        for change in &self.changes {
            change.apply()?;
        }
        Ok(())
    }

    /// Takes the changes back, last first. Nothing is written unless all can be taken back.
    pub(super) fn undo(&self) -> Result<()> {
        let mut writes = Vec::new();
        for change in self.changes.iter().rev() {
            // A write that was killed leaves its temporary file behind.
            files::remove(&files::temporary_beside(&change.path))?;
            let now = files::read_if_present(&change.path)?;
            if let Undo::Restore(bytes) = change.plan_undo(now.as_deref())? {
                writes.push((&change.path, bytes));
            }
        }
        for (path, bytes) in writes {
            write_or_remove(path, bytes.as_deref())?;
        }
        Ok(())
    }
}

/// Writes a file, or removes it if there are no bytes.
pub(crate) fn write_or_remove(path: &Path, bytes: Option<&[u8]>) -> Result<()> {
    match bytes {
        Some(bytes) => files::write_file(path, bytes),
        None => files::remove(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "old\n1\n2\n3\n4\n";
    const AFTER: &str = "new\n1\n2\n3\n4\n";

    /// Plans the undo of a change from `BEFORE` to `AFTER` in a file that holds `now`.
    fn undo(path: &str, now: &str) -> Result<Undo, StepError> {
        let change = Change {
            path: path.into(),
            before: Some(BEFORE.into()),
            after: Some(AFTER.into()),
        };
        change.plan_undo(Some(now.as_bytes()))
    }

    fn restore(text: &str) -> Result<Undo, StepError> {
        Ok(Undo::Restore(Some(text.into())))
    }

    #[test]
    fn an_untouched_file_gets_its_old_bytes() {
        assert_eq!(undo("a.snap", AFTER), restore(BEFORE));
    }

    #[test]
    fn a_change_that_was_never_made_needs_no_undo() {
        assert_eq!(undo("a.snap", BEFORE), Ok(Undo::LeaveAlone));
    }

    #[test]
    fn the_pending_file_of_a_later_run_stays() {
        assert_eq!(undo("a.snap.new", "later"), Ok(Undo::LeaveAlone));
    }

    #[test]
    fn old_records_go_before_those_of_a_later_run() {
        let expected = restore(&format!("{BEFORE}later\n"));
        assert_eq!(undo(".a.rs.pending-snap", "later\n"), expected);
    }

    #[test]
    fn an_edit_elsewhere_in_a_source_file_stays() {
        let expected = restore("old\n1\n2\n3\nedit\n");
        assert_eq!(undo("a.rs", "new\n1\n2\n3\nedit\n"), expected);
    }

    #[test]
    fn an_edit_that_would_be_lost_stops_the_undo() {
        for path in ["a.rs", "a.snap"] {
            let expected = StepError::EditedSince { path: path.into() };
            assert_eq!(undo(path, "edit\n1\n2\n3\n4\n"), Err(expected));
        }
    }
}
