//! What a test saw of a file or a folder, in a form that can be compared with what is there later.

use std::fs::{self, Metadata};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::llvm::{hash_of, names_a_position};
use crate::system::files::{self, FileStamp};
use crate::system::{Digest, limits, os};

/// How much of a file a test came to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum View {
    /// Whether it is there, and its kind, size and mode.
    Outside,
    /// That and its bytes.
    Contents,
    /// The names in a folder.
    Entries,
    /// Whether it is there, and its kind and mode.
    Kind,
}

/// One view of one path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct FileRead {
    /// The path as the test spelled it, and relative to the repository if it is in there.
    pub(super) key: String,
    pub(super) view: View,
    pub(super) seen: Seen,
}

/// What a view showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Seen {
    Nothing,
    Something {
        digest: u64,
        /// The file has text such as `lib.rs:12`, which a test may compare with a panic's place.
        names_a_position: bool,
    },
}

impl FileRead {
    /// If the view now shows something else, the words that say so.
    pub(super) fn change(&self, repository: &Path) -> Option<String> {
        let now = Seen::at(&repository.join(&self.key), self.view);
        let key = if self.key.is_empty() { "." } else { &self.key };
        match (self.seen, now) {
            _ if now == self.seen => None,
            (Seen::Nothing, _) => Some(format!("{key} was added")),
            (_, Seen::Nothing) => Some(format!("{key} was removed")),
            _ if self.view == View::Entries => Some(format!("the files in {key} changed")),
            _ => Some(format!("{key} changed")),
        }
    }

    pub(super) fn names_a_position(&self) -> bool {
        matches!(self.seen, Seen::Something { names_a_position, .. } if names_a_position)
    }
}

impl Seen {
    /// What a view of a path shows now. Times and owners are no part of it, since a checkout
    /// changes those.
    pub(super) fn at(path: &Path, view: View) -> Self {
        let Ok(own) = fs::symlink_metadata(path) else {
            return Self::Nothing;
        };
        let (link, metadata) = match own.is_symlink() {
            true => (fs::read_link(path).ok(), fs::metadata(path).ok()),
            false => (None, Some(own)),
        };
        let size = metadata
            .as_ref()
            .filter(|it| it.is_file() && view != View::Kind)
            .map(Metadata::len);
        let kind = metadata.map(|it| (it.is_dir(), os::owners_rights(&it)));

        let mut has_position = false;
        let inside = match (view, size) {
            (View::Contents, Some(size)) if size > limits::SOURCE_LIMIT => {
                hash_of(FileStamp::of(path))
            }
            (View::Contents, Some(_)) => {
                let bytes = files::read(path).unwrap_or_default();
                // A library has such text for its own panics.
                has_position = !bytes.starts_with(b"\x7fELF") && names_a_position(&bytes);
                Digest::of(bytes).short()
            }
            (View::Entries, None) => hash_of(entries_of(path)),
            _ => 0,
        };
        Self::Something {
            digest: hash_of((link, kind, size, inside)),
            names_a_position: has_position,
        }
    }
}

/// The name of each entry, and whether it is a folder or a link.
fn entries_of(folder: &Path) -> Vec<(std::ffi::OsString, Option<(bool, bool)>)> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let kind = entry.file_type().ok();
        let kind = kind.map(|kind| (kind.is_dir(), kind.is_symlink()));
        entries.push((entry.file_name(), kind));
    }
    entries.sort_unstable();
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks what is said of a view of `key`, after `edit` in a folder that has the file `a`.
    #[track_caller]
    fn check(key: &str, view: View, edit: impl Fn(&Path), expected: Option<&str>) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a"), "one").unwrap();
        let read = FileRead {
            key: key.to_owned(),
            view,
            seen: Seen::at(&folder.path().join(key), view),
        };
        edit(folder.path());
        assert_eq!(read.change(folder.path()).as_deref(), expected);
    }

    fn writing(name: &str, text: &str) -> impl Fn(&Path) {
        move |folder| fs::write(folder.join(name), text).unwrap()
    }

    #[test]
    fn other_bytes_matter_only_to_a_test_that_read_them() {
        check("a", View::Contents, writing("a", "two"), Some("a changed"));
        check("a", View::Contents, writing("a", "one"), None);
        check("a", View::Outside, writing("a", "two"), None);
        check("", View::Entries, writing("a", "two"), None);
    }

    #[test]
    fn another_size_does_not_matter_to_a_test_that_only_resolved_the_path() {
        check("a", View::Outside, writing("a", "three"), Some("a changed"));
        check("a", View::Kind, writing("a", "three"), None);
    }

    #[test]
    fn a_new_file_matters_to_a_test_that_looked_for_it_or_listed_its_folder() {
        check("b", View::Outside, writing("b", ""), Some("b was added"));
        let listed = Some("the files in . changed");
        check("", View::Entries, writing("b", ""), listed);
        check("", View::Outside, writing("b", ""), None);
    }

    #[test]
    fn a_removed_file_is_said_to_be_so() {
        let remove = |folder: &Path| fs::remove_file(folder.join("a")).unwrap();
        check("a", View::Outside, remove, Some("a was removed"));
    }
}
