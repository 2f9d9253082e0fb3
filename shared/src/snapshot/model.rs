//! A pending snapshot, as the commands and the review see it.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::committed::{Committed, Difference};
use super::context::Context;
use super::kind::SnapshotKind;
use crate::system::{Digest, Error};

/// Names a pending snapshot for as long as its new value stays the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id {
    /// The pending file that holds the snapshot.
    pub(crate) pending: PathBuf,
    /// The id of its record for an inline snapshot, and otherwise a digest of its files.
    pub(crate) key: u64,
}

impl Id {
    /// The id of a snapshot that has a pending file to itself, given what that file holds and, for
    /// a binary snapshot, what its data file holds.
    pub(super) fn of_file(pending: PathBuf, bytes: &[u8], data: Option<&[u8]>) -> Self {
        Self {
            pending,
            key: file_key(bytes, data),
        }
    }

    /// Whether a pending file and its data file still hold what they held when this id was made.
    pub(super) fn matches(&self, bytes: &[u8], data: Option<&[u8]>) -> bool {
        // The id leaves the data out when only the header changed, as the header is what was shown.
        self.key == file_key(bytes, None) || self.key == file_key(bytes, data)
    }
}

fn file_key(bytes: &[u8], data: Option<&[u8]>) -> u64 {
    let key = Digest::of(bytes).short();
    match data {
        Some(data) => key ^ Digest::of(data).short(),
        None => key,
    }
}

/// The value of a snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// Text, in the form in which insta compares it.
    Text(String),
    /// The data of a binary snapshot.
    Binary {
        /// The extension of the data file, without the dot.
        extension: String,
        /// What the data file holds.
        bytes: Vec<u8>,
    },
}

impl Content {
    /// The size in bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Binary { bytes, .. } => bytes.len(),
        }
    }
}

/// The file that a snapshot had before its test was renamed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) path: PathBuf,
    /// The path as the user would type it.
    pub(crate) label: String,
    /// What the file held when it was proven unused.
    pub(super) digest: Digest,
}

/// A snapshot that awaits a decision.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// Tells this snapshot, with this new value, from every other.
    pub id: Id,
    /// The file that accepting changes.
    pub target: PathBuf,
    /// The target as the user would type it, with the line for an inline snapshot.
    pub label: String,
    /// The name that insta gives the snapshot, with its module.
    pub name: String,
    /// Whether the value is a literal in a source file.
    pub is_inline: bool,
    /// The file and the line of the assertion.
    pub assertion: Option<(PathBuf, u32)>,
    /// For an inline snapshot, the line of its literal, which is how cargo-insta names it.
    pub literal_line: Option<u32>,
    /// The expression whose value was asserted.
    pub expression: Option<String>,
    /// The description that the test gave, or else the input file of a `glob!`.
    pub description: Option<String>,
    /// What else helps to judge it.
    pub context: Context,
    /// The accepted value, or `None` for a snapshot that is new.
    pub old: Option<Content>,
    /// The value that the test produced.
    pub new: Content,
    /// The reason why the snapshot cannot be accepted, if there is one.
    pub obstacle: Option<String>,
    /// Where it was before its test was renamed. Accepting removes that file.
    pub(crate) moved_from: Option<Origin>,
    /// The changed lines that its test ran, if the run looked for them.
    pub(crate) changed_lines: Option<Vec<String>>,
    /// What the target held when this was read, so that a later edit is not overwritten unseen.
    pub(super) target_digest: Option<Digest>,
    /// This is set for a change that a branch has made, which has no pending file.
    pub(super) committed: Option<Arc<Committed>>,
}

impl Snapshot {
    /// Tells the user the likely cause of the mismatch, in at most `most` lines.
    ///
    /// The list is empty unless the run looked for causes.
    pub fn why(&self, most: usize) -> Vec<String> {
        match &self.changed_lines {
            Some(lines) => explain(lines, most),
            None => Vec::new(),
        }
    }

    /// How it differs from its old value.
    pub fn difference(&self) -> Difference {
        match (&self.committed, &self.old) {
            (Some(committed), _) => committed.difference,
            (None, _) if self.moved_from.is_some() => Difference::Renamed,
            (None, Some(_)) => Difference::Changed,
            (None, None) => Difference::New,
        }
    }

    /// Whether it has another name or place, and the value that it had there.
    pub fn is_only_renamed(&self) -> bool {
        self.difference() == Difference::Renamed && self.old.as_ref() == Some(&self.new)
    }

    /// Whether it is a change that a branch has made, and not one that is pending.
    pub fn is_committed(&self) -> bool {
        self.committed.is_some()
    }

    pub(super) fn kind(&self) -> SnapshotKind {
        if self.is_inline {
            SnapshotKind::Inline
        } else {
            SnapshotKind::of_file(&self.target)
        }
    }
}

const NO_CHANGED_LINE: &str = "its test ran no changed line: \
    suspect a flaky value, or a changed constant, file or dependency";

/// Lists the changed lines that a test ran, and counts those for which there is no room.
fn explain(changed_lines: &[String], most: usize) -> Vec<String> {
    if changed_lines.is_empty() {
        return vec![NO_CHANGED_LINE.to_owned()];
    }
    let describe = |line| format!("ran changed {line}");
    if changed_lines.len() <= most {
        return changed_lines.iter().map(describe).collect();
    }
    let (shown, rest) = changed_lines.split_at(most.saturating_sub(1));
    let mut lines: Vec<_> = shown.iter().map(describe).collect();
    lines.push(format!("and {} more", rest.len()));
    lines
}

/// What a set of pending files holds.
#[derive(Default)]
#[non_exhaustive]
pub struct Pending {
    /// The snapshots, in the order of their pending files.
    pub snapshots: Vec<Snapshot>,
    /// An error for each pending file that could not be read, wholly or in part.
    pub unreadable: Vec<Error>,
    /// For a branch, the number of other snapshots that changed only in their header or layout.
    pub same_value: usize,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id_of(bytes: &[u8], data: Option<&[u8]>) -> Id {
        Id::of_file("a.snap.new".into(), bytes, data)
    }

    #[test]
    fn an_id_matches_only_the_files_that_it_was_made_from() {
        let id = id_of(b"header", Some(b"data"));
        assert!(id.matches(b"header", Some(b"data")));
        assert!(!id.matches(b"other", Some(b"data")));
        assert!(!id.matches(b"header", Some(b"other")));
        assert!(!id.matches(b"header", None));
    }

    #[test]
    fn an_id_made_without_data_depends_on_the_header_alone() {
        let id = id_of(b"header", None);
        assert!(id.matches(b"header", None));
        assert!(id.matches(b"header", Some(b"data")));
        assert!(!id.matches(b"other", None));
    }

    #[track_caller]
    fn check_explanation(lines: &[&str], most: usize, expected: &[&str]) {
        let lines: Vec<_> = lines.iter().map(|&line| line.to_owned()).collect();
        assert_eq!(explain(&lines, most), expected);
    }

    #[test]
    fn changed_lines_that_do_not_fit_are_counted() {
        check_explanation(&["a", "b"], 2, &["ran changed a", "ran changed b"]);
        check_explanation(&["a", "b", "c"], 2, &["ran changed a", "and 2 more"]);
        check_explanation(&["a"], 0, &["and 1 more"]);
    }

    #[test]
    fn a_test_that_ran_no_changed_line_gets_a_hint() {
        check_explanation(&[], 2, &[NO_CHANGED_LINE]);
    }
}
