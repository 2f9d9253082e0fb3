//! The fuzz targets for pending snapshots, the journal, saved mismatches and diffs.

use std::time::SystemTime;

use super::input::{resealed, two_texts};
use crate::snapshot::diff::{Change, Comparison, rows};
use crate::snapshot::{Fate, InlineFile, JournalEntry, Records, SnapFile, fuzz_mismatches};
use crate::system::Stored;

/// How many unchanged lines a diff shows around each change.
const CONTEXT_LINES: usize = 3;

/// Reads the first of two texts as a pending file of each kind, and applies it to the second.
pub(super) fn pending(bytes: &[u8]) -> Option<()> {
    let (pending, source) = two_texts(bytes)?;

    let snap_file = SnapFile::parse(pending);
    snap_file.accepted();
    snap_file.field("expression");

    let records = Records::parse(pending.as_bytes());
    let was_read = !records.records.is_empty() || !snap_file.header.is_empty();
    // Assertions are found in another way if the source is newer than the run. The length of the
    // input picks one of the two, so that both are tried.
    let source_time = (source.len() % 2 == 0).then_some(SystemTime::UNIX_EPOCH);
    let inline_file = InlineFile {
        source_path: "a.rs".into(),
        source: source.to_owned(),
        pending_bytes: Vec::new(),
        records,
        source_time,
        pending_time: None,
    };
    // Some snapshots are kept and the others are written, so that the kept ones have to move.
    inline_file.settle(|entry| match entry.line % 3 {
        0 => Fate::Keep,
        _ => Fate::Write,
    });
    was_read.then_some(())
}

/// Reads an entry of the journal.
pub(super) fn journal(bytes: &[u8]) -> Option<()> {
    JournalEntry::decode(&resealed(bytes)?).ok()?;
    Some(())
}

/// Reads a file of mismatches, and the pending files in it.
pub(super) fn mismatches(bytes: &[u8]) -> Option<()> {
    fuzz_mismatches(&resealed(bytes)?)
}

/// Compares two texts, and describes the change between them.
pub(super) fn diff(bytes: &[u8]) -> Option<()> {
    let (old, new) = two_texts(bytes)?;
    rows(old, new, CONTEXT_LINES);
    let comparison = Comparison::between(old, new)?;
    assert_eq!(comparison.apply(|_| true), new);
    Change::of(&comparison).to_string();
    Some(())
}
