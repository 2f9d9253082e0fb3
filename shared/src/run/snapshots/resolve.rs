//! Sums up what a run did about the snapshots that a merge left in conflict.

use super::test_run::Collected;
use crate::snapshot::{Finder, Snapshot, conflicted_places, foldable_sources};
use crate::system::{Host, paths};

/// After a build has failed, names the sources that `--resolve` would make compile.
pub(super) fn suggest_resolving(finder: Finder<'_>, host: &dyn Host) {
    for path in foldable_sources(finder) {
        let path = paths::relative(&path, &finder.workspace.root);
        host.note(&format!(
            "the merge conflicts of {path} are all in snapshots; `cargo snap --resolve` settles them"
        ));
    }
}

/// After tests have failed, names the flag if a snapshot is in conflict. An old insta panics at
/// markers in a header, and then no mismatch tells of them.
pub(super) fn suggest_after_failure(finder: Finder<'_>, collected: &Collected, host: &dyn Host) {
    let snapshots = &collected.pending.snapshots;
    if snapshots.iter().any(Snapshot::settles_conflict) {
        return;
    }
    if let Some((path, _)) = conflicted_places(finder).first() {
        let path = paths::relative(path, &finder.workspace.root);
        host.note(&format!(
            "{path} holds a merge conflict; `cargo snap --resolve` settles those in snapshots"
        ));
    }
}

/// Describes the snapshots that still hold conflict markers, and that no test gave a value for.
pub(super) fn unresolved(finder: Finder<'_>, collected: &Collected) -> Vec<String> {
    let mut left = Vec::new();
    for (path, line) in conflicted_places(finder) {
        let mut label = paths::relative(&path, &finder.workspace.root);
        if let Some(line) = line {
            label += &format!(":{line}");
        }
        let has_value = collected
            .pending
            .snapshots
            .iter()
            .any(|it| it.label == label);
        // A file that a test used and found to match holds markers on purpose.
        if !has_value && !collected.referenced.contains(&path) {
            left.push(format!(
                "{label}: it has a merge conflict, and no test reached it"
            ));
        }
    }
    left
}
