//! The fuzz targets of what only this module can reach.

use super::inline::{Fate, InlineFile};
use super::journal::Entry;
use super::records::Records;
use super::snap_file::SnapFile;
use crate::fuzz::{resealed, two_texts};
use crate::system::Stored;

/// A pending file of either kind, and its source.
pub(crate) fn pending(bytes: &[u8]) -> Option<()> {
    let (pending, source) = two_texts(bytes)?;
    let file = SnapFile::parse(pending);
    _ = (file.accepted(), file.field("expression"));
    let records = Records::parse(pending.as_bytes());
    let is_read = !records.records.is_empty() || !file.header.is_empty();
    // Whether the source is newer than the run decides how assertions are found.
    let source_time = (source.len() % 2 == 0).then_some(std::time::SystemTime::UNIX_EPOCH);
    let file = InlineFile {
        source_path: "a.rs".into(),
        source: source.to_owned(),
        pending_bytes: Vec::new(),
        records,
        source_time,
        pending_time: None,
    };
    file.settle(|entry| {
        if entry.line % 3 == 0 {
            Fate::Keep
        } else {
            Fate::Write
        }
    });
    is_read.then_some(())
}

pub(crate) fn journal(bytes: &[u8]) -> Option<()> {
    Entry::decode(&resealed(bytes)?).ok().map(drop)
}

pub(crate) fn diff(bytes: &[u8]) -> Option<()> {
    let (old, new) = two_texts(bytes)?;
    _ = (
        super::diff::rows(old, new, 3),
        super::diff::Change::between(old, new).to_string(),
    );
    Some(())
}
