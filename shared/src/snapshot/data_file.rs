//! A binary snapshot is two files: a header, and beside it the data, such as `NAME.snap.png`.

use std::path::{Path, PathBuf};

use super::snap_file::SnapFile;
use crate::system::paths::with_suffix;

/// The path of the data file, if `header`, which is saved at `path`, is that of a binary snapshot.
pub(super) fn data_path(header: &SnapFile<'_>, path: &Path) -> Option<PathBuf> {
    let extension = header.binary_extension()?;
    Some(with_suffix(path, &format!(".{extension}")))
}

/// The same as [`data_path`], for a header that has not been parsed yet.
pub(crate) fn data_path_in(header: &[u8], path: &Path) -> Option<PathBuf> {
    data_path(&SnapFile::parse(&String::from_utf8_lossy(header)), path)
}
