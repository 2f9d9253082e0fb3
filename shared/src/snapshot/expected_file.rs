//! A new value for a file that `expect_file!` names. It waits in `NAME.expect.new`, after one line
//! that names its test.

use std::path::{Path, PathBuf};

use super::kind::{EXPECT_SUFFIX, is_expected_file, pending_path_of};
use crate::system::paths::{file_name, with_suffix};

const FIRST_LINE_START: &[u8] = b"covsnap expected file 1, from ";

/// What such a pending file holds.
pub(crate) struct ExpectedFile<'a> {
    pub(crate) test: &'a str,
    pub(crate) value: &'a [u8],
}

impl<'a> ExpectedFile<'a> {
    /// Gives `None` for a file of another kind, or one whose first line is damaged.
    pub(crate) fn parse(path: &Path, bytes: &'a [u8]) -> Option<Self> {
        if !is_expected_file(file_name(path)) {
            return None;
        }
        let rest = bytes.strip_prefix(FIRST_LINE_START)?;
        let end = memchr::memchr(b'\n', rest)?;
        Some(Self {
            test: str::from_utf8(&rest[..end]).ok()?,
            value: &rest[end + 1..],
        })
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        [FIRST_LINE_START, self.test.as_bytes(), b"\n", self.value].concat()
    }

    /// The path that stands for a target among the snapshot files that tests referred to.
    pub(crate) fn reference(target: &Path) -> PathBuf {
        with_suffix(target, EXPECT_SUFFIX)
    }

    pub(crate) fn pending_path(target: &Path) -> PathBuf {
        pending_path_of(&Self::reference(target))
    }
}
