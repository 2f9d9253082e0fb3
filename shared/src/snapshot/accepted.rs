//! Reads the values that snapshots have now, whether or not anything is pending for them.

use std::path::Path;

use super::expect_literal::{all_assertions, value_of};
use super::snap_file::SnapFile;
use crate::source::Source;
use crate::system::{files, limits};

/// The text of a snapshot file, or `None` if there is none to read.
pub(crate) fn accepted_text(path: &Path) -> Option<String> {
    let saved = files::read_text(path, limits::SIZE_LIMIT).ok()?;
    Some(SnapFile::parse(&saved).body())
}

/// The line and the value of each inline snapshot of a source file.
pub(crate) fn accepted_literals(path: &Path) -> Vec<(u32, String)> {
    let text = files::read_text(path, limits::SOURCE_LIMIT).unwrap_or_default();
    let source = Source::parse(&text);
    let assertions = all_assertions(&source);
    assertions
        .iter()
        .map(|assertion| (*assertion.lines.start(), value_of(&source, assertion)))
        .collect()
}
