//! The kinds of snapshot, and how the files of each kind are named.

use std::path::{Path, PathBuf};

use crate::system::paths::{file_name, with_suffix};

/// The ending of a snapshot that insta keeps in a file.
pub(crate) const SNAP_SUFFIX: &str = ".snap";

/// The ending of a snapshot of effects. It is not `.snap`, because cargo-insta would take such a
/// file for an unused snapshot of its own.
pub(crate) const EFFECTS_SUFFIX: &str = ".effects";

/// The ending of the file in which insta records the inline mismatches of a source file.
pub(super) const INLINE_SUFFIX: &str = ".pending-snap";

/// A new value for a file of another library has this between the file's name and `.new`.
pub(super) const EXPECT_SUFFIX: &str = ".expect";

/// The ending that is added to a snapshot file's name to name its pending file.
const PENDING_SUFFIX: &str = ".new";

/// Where a snapshot is kept, and who writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SnapshotKind {
    /// Insta keeps it in `NAME.snap`, and a new value waits in `NAME.snap.new`.
    File,
    /// It is a literal in `NAME.rs`, and a new value waits in `.NAME.rs.pending-snap`.
    Inline,
    /// We keep a test's effects in `NAME.effects`, and a new value waits in `NAME.effects.new`.
    Effects,
}

impl SnapshotKind {
    /// The kind of the snapshots that wait in a pending file.
    pub(crate) fn of_pending(pending: &Path) -> Self {
        if source_name(file_name(pending)).is_some() {
            Self::Inline
        } else {
            Self::of_file(&target_of(pending))
        }
    }

    /// The kind of a snapshot that has a file to itself.
    pub(super) fn of_file(snapshot: &Path) -> Self {
        if file_name(snapshot).ends_with(EFFECTS_SUFFIX) {
            Self::Effects
        } else {
            Self::File
        }
    }
}

/// Whether a file of this name holds an accepted snapshot.
pub(super) fn is_snapshot(name: &str) -> bool {
    name.ends_with(SNAP_SUFFIX) || name.ends_with(EFFECTS_SUFFIX)
}

/// Whether a file of this name holds pending snapshots.
pub(crate) fn is_pending(name: &str) -> bool {
    let is_new_file = name.strip_suffix(PENDING_SUFFIX).is_some_and(is_snapshot);
    let is_records = name.starts_with('.') && name.ends_with(INLINE_SUFFIX);
    is_new_file || is_records || is_expected_file(name)
}

/// Whether insta or we write a file of this name during a run: a pending file, or the data of one.
pub(super) fn is_written_for_review(name: &str) -> bool {
    is_pending(name) || name.contains(".snap.new.")
}

/// Whether a file of this name holds a new value for a file of expect-test, snapbox or trycmd.
pub(super) fn is_expected_file(name: &str) -> bool {
    let without_new = name.strip_suffix(PENDING_SUFFIX);
    without_new.is_some_and(|name| name.ends_with(EXPECT_SUFFIX))
}

/// The name of a snapshot, which is the name of its file without the ending.
pub(super) fn snapshot_name(snapshot: &Path) -> &str {
    let name = file_name(snapshot);
    name.strip_suffix(SNAP_SUFFIX)
        .or_else(|| name.strip_suffix(EFFECTS_SUFFIX))
        .unwrap_or(name)
}

/// The end of a snapshot's name from its `@`, or the whole name if it has no suffix.
pub(super) fn suffix_or_name(snapshot: &Path) -> &str {
    let name = snapshot_name(snapshot);
    &name[name.find('@').unwrap_or(0)..]
}

/// The file in which a new value for a snapshot file waits.
pub(crate) fn pending_path_of(snapshot: &Path) -> PathBuf {
    with_suffix(snapshot, PENDING_SUFFIX)
}

/// The file in which insta records the inline mismatches of a source file.
pub(crate) fn records_of(source: &Path) -> PathBuf {
    source.with_file_name(format!(".{}{INLINE_SUFFIX}", file_name(source)))
}

/// The snapshot file or source file that accepting a pending file would change.
pub(super) fn target_of(pending: &Path) -> PathBuf {
    match source_name(file_name(pending)) {
        Some(source) => pending.with_file_name(source),
        None if is_expected_file(file_name(pending)) => {
            pending.with_extension("").with_extension("")
        }
        None => pending.with_extension(""),
    }
}

/// The `lib.rs` of `.lib.rs.pending-snap`.
fn source_name(records_name: &str) -> Option<&str> {
    records_name.strip_suffix(INLINE_SUFFIX)?.strip_prefix('.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_of_a_pending_file_gives_its_kind_and_its_target() {
        #[track_caller]
        fn check(pending: &str, kind: SnapshotKind, target: &str) {
            assert_eq!(SnapshotKind::of_pending(Path::new(pending)), kind);
            assert_eq!(target_of(Path::new(pending)), Path::new(target));
        }
        check("s/a.snap.new", SnapshotKind::File, "s/a.snap");
        check("s/a.effects.new", SnapshotKind::Effects, "s/a.effects");
        check("s/.a.rs.pending-snap", SnapshotKind::Inline, "s/a.rs");
    }

    #[test]
    fn only_files_that_await_a_decision_are_pending() {
        #[track_caller]
        fn check(name: &str, expected: bool) {
            assert_eq!(is_pending(name), expected);
        }
        check("a.snap.new", true);
        check("a.effects.new", true);
        check(".a.rs.pending-snap", true);
        check("a.snap", false);
        check("a.txt.new", false);
        check("a.snap.new.png", false);
        check("a.rs.pending-snap", false);
    }

    #[test]
    fn the_records_of_a_source_file_lead_back_to_it() {
        let source = Path::new("src/lib.rs");
        assert_eq!(target_of(&records_of(source)), source);
    }
}
