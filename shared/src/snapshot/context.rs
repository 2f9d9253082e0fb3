//! What helps to judge a snapshot, apart from its value.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::records::Record;
use super::snap_file::SnapFile;
use crate::system::paths;

/// What a snapshot's header and its run say about it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Context {
    /// The `info` that the test gave, as YAML.
    pub info: Option<String>,
    /// The input of a `glob!`.
    pub input_file: Option<PathBuf>,
    /// A description of each change that accepting makes to the header, besides the value.
    pub header_changes: Vec<String>,
    /// Names the test, if the value came from one that failed.
    pub failure: Option<String>,
    /// The input as the header names it.
    pub(super) input_name: Option<String>,
}

impl Context {
    /// Reads a pending file. `old` is the file that it replaces, unless only the headers differ.
    pub(super) fn of_file(root: &Path, old: Option<&SnapFile<'_>>, new: &SnapFile<'_>) -> Self {
        Self {
            info: new.value("info"),
            header_changes: old.map(|old| header_changes(old, new)).unwrap_or_default(),
            ..Self::of_input(root, new.field("input_file"))
        }
    }

    pub(super) fn of_record(root: &Path, record: &Record) -> Self {
        Self {
            info: record.info(),
            ..Self::of_input(root, record.metadata("input_file").map(str::to_owned))
        }
    }

    fn of_input(root: &Path, name: Option<String>) -> Self {
        Self {
            input_file: name.as_ref().map(|name| paths::normalize(&root.join(name))),
            input_name: name,
            ..Self::default()
        }
    }
}

fn header_changes(old: &SnapFile<'_>, new: &SnapFile<'_>) -> Vec<String> {
    let mut keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    // Accepting never writes the line, and the kind shows in the value.
    keys.remove("assertion_line");
    keys.remove("snapshot_kind");
    let mut changes = Vec::new();
    for key in keys {
        match (old.value(key), new.value(key)) {
            (Some(old), Some(new)) if old != new => changes.push(format!("{key}: {old} → {new}")),
            (Some(old), None) => changes.push(format!("remove {key}: {old}")),
            (None, Some(new)) => changes.push(format!("add {key}: {new}")),
            _ => {}
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_accepting_writes_is_a_change_of_the_header() {
        let old = "---\nsource: a.rs\nexpression: \"x\"\ninfo:\n  a: 1\ndescription: d\n---\n";
        let new = "---\nsource: a.rs\nassertion_line: 3\nexpression: x\ninfo:\n  a: 2\n---\n";
        assert_eq!(
            header_changes(&SnapFile::parse(old), &SnapFile::parse(new)),
            ["remove description: d", "info: a: 1 → a: 2"]
        );
    }
}
