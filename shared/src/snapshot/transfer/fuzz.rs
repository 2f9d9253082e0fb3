//! Reads a file of mismatches as an import would, but with no checkout.

use std::path::Path;

use super::super::data_file::data_path;
use super::super::expected_file::ExpectedFile;
use super::super::pending::parse_pending;
use super::super::records::Records;
use super::known_files::changes_only_results;
use super::saved::SavedMismatches;
use crate::system::Stored;

/// Reads each saved value as a pending file of every kind. Returns `None` if the file is refused.
pub(crate) fn fuzz_mismatches(bytes: &[u8]) -> Option<()> {
    for saved in SavedMismatches::decode(bytes).ok()?.targets {
        let path = Path::new(&saved.path);
        if let Some(file) = ExpectedFile::parse(&ExpectedFile::pending_path(path), &saved.pending) {
            file.would_undo_edit(None);
            changes_only_results(path, file.value, file.value);
        }
        if let Ok(file) = parse_pending(path, &saved.pending) {
            data_path(&file, path);
        }
        Records::parse(&saved.pending).to_bytes();
    }
    Some(())
}
