//! A new value for a whole file of expect-test, snapbox or trycmd. It waits in `NAME.expect.new`,
//! after one line that names its test and marks what the file held.

use std::path::{Path, PathBuf};

use super::kind::{EXPECT_SUFFIX, is_expected_file, pending_path_of};
use crate::system::Digest;
use crate::system::paths::{file_name, with_suffix};

const VERSION_1: &str = "covsnap expected file 1";
const VERSION_2: &str = "covsnap expected file 2, replaces ";
const BEFORE_TEST: &str = ", from ";

/// What such a pending file holds.
#[derive(Debug, PartialEq)]
pub(crate) struct ExpectedFile<'a> {
    pub(crate) test: &'a str,
    /// The [`mark_of`](Self::mark_of) what the target held in the run. Version 1 has none.
    pub(crate) replaces: Option<&'a str>,
    pub(crate) value: &'a [u8],
}

impl<'a> ExpectedFile<'a> {
    /// Gives `None` for a file of another kind, or one whose first line is damaged.
    pub(crate) fn parse(path: &Path, bytes: &'a [u8]) -> Option<Self> {
        if !is_expected_file(file_name(path)) {
            return None;
        }
        let end = memchr::memchr(b'\n', bytes)?;
        let first_line = str::from_utf8(&bytes[..end]).ok()?;
        let (start, test) = first_line.split_once(BEFORE_TEST)?;
        let replaces = match start {
            VERSION_1 => None,
            _ => Some(start.strip_prefix(VERSION_2)?),
        };
        Some(Self {
            test,
            replaces,
            value: &bytes[end + 1..],
        })
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let start = match self.replaces {
            Some(mark) => format!("{VERSION_2}{mark}"),
            None => VERSION_1.to_owned(),
        };
        let first_line = format!("{start}{BEFORE_TEST}{}\n", self.test);
        [first_line.as_bytes(), self.value].concat()
    }

    /// A word that tells the contents of a file from others, whatever its line endings.
    pub(super) fn mark_of(contents: Option<&[u8]>) -> String {
        match contents.map(|bytes| (bytes, str::from_utf8(bytes))) {
            Some((_, Ok(text))) => Digest::of(text.replace("\r\n", "\n")).to_string(),
            Some((bytes, Err(_))) => Digest::of(bytes).to_string(),
            None => "nothing".to_owned(),
        }
    }

    /// Whether the target has the new value already.
    pub(super) fn is_in(&self, target: Option<&[u8]>) -> bool {
        Self::mark_of(target) == Self::mark_of(Some(self.value))
    }

    /// The value with the line endings of the target, as in a checkout that git gave CRLF. A value
    /// that has such endings itself, or that changes nothing else, stays as it is.
    pub(super) fn value_for(&self, target: Option<&[u8]>) -> Vec<u8> {
        let old = str::from_utf8(target.unwrap_or_default()).unwrap_or_default();
        let has_only_crlf =
            old.contains('\n') && old.matches('\n').count() == old.matches("\r\n").count();
        match str::from_utf8(self.value) {
            Ok(new) if has_only_crlf && !new.contains("\r\n") && !self.is_in(target) => {
                new.replace('\n', "\r\n").into_bytes()
            }
            _ => self.value.to_vec(),
        }
    }

    /// Whether the target was edited after the run. It may hold prose, which the value would undo.
    pub(super) fn would_undo_edit(&self, target: Option<&[u8]>) -> bool {
        let is_other = |mark| mark != Self::mark_of(target);
        self.replaces.is_some_and(is_other) && !self.is_in(target)
    }

    /// The path that stands for a target among the snapshot files that tests referred to.
    pub(crate) fn reference(target: &Path) -> PathBuf {
        with_suffix(target, EXPECT_SUFFIX)
    }

    pub(crate) fn pending_path(target: &Path) -> PathBuf {
        pending_path_of(&Self::reference(target))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(bytes: &[u8]) -> Option<ExpectedFile<'_>> {
        ExpectedFile::parse(Path::new("a.txt.expect.new"), bytes)
    }

    #[test]
    fn a_file_of_the_first_version_is_still_read() {
        let expected = ExpectedFile {
            test: "demo t",
            replaces: None,
            value: b"a\n",
        };
        assert_eq!(
            parse(b"covsnap expected file 1, from demo t\na\n"),
            Some(expected)
        );
    }

    #[test]
    fn a_file_keeps_its_crlf_unless_that_is_the_mismatch() {
        let file = parse(b"covsnap expected file 1, from t\nnew\n").unwrap();
        assert_eq!(file.value_for(Some(b"old\r\n")), b"new\r\n");
        assert_eq!(file.value_for(Some(b"new\r\n")), b"new\n");
        assert_eq!(file.value_for(Some(b"mixed\r\nold\n")), b"new\n");
        assert_eq!(file.value_for(None), b"new\n");
    }

    #[test]
    fn only_other_contents_than_the_old_and_the_new_are_an_edit() {
        let mark = ExpectedFile::mark_of(Some(b"old\n"));
        let written = ExpectedFile {
            test: "t",
            replaces: Some(&mark),
            value: b"new\n",
        };
        let bytes = written.to_bytes();
        let file = parse(&bytes).unwrap();
        assert!(!file.would_undo_edit(Some(b"old\r\n")));
        assert!(!file.would_undo_edit(Some(b"new\n")));
        assert!(file.would_undo_edit(Some(b"edited\n")));
        assert!(file.would_undo_edit(None));
    }
}
