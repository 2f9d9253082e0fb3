//! Asks git what a branch has changed, and finds the snapshots in that.

use std::path::Path;

use super::super::model::Pending;
use super::file_changes::{add_file_changes, snapshot_file_of};
use super::inline_changes::{add_inline_changes, is_source};
use crate::system::Result;
use crate::workspace::{Workspace, base_files};

/// The snapshots that differ from the merge base with `base`, in the files that are selected.
pub(crate) fn changed_since(
    workspace: &Workspace,
    base: &str,
    is_selected: impl Fn(&Path) -> bool,
) -> Result<Pending> {
    let root = &workspace.root;
    let is_wanted = |path: &Path| {
        let may_hold_snapshots = is_source(path) || snapshot_file_of(path).is_some();
        let is_ours = path.starts_with(root) || workspace.package_at(path).is_some();
        may_hold_snapshots && is_ours && !workspace.is_build_output(path) && is_selected(path)
    };
    let files = base_files(&workspace.repository, base, is_wanted)?;

    let mut found = Pending::default();
    add_file_changes(root, &files, &mut found);
    add_inline_changes(root, &files, &mut found);
    found
        .snapshots
        .sort_by_cached_key(|snapshot| (snapshot.target.clone(), snapshot.id.key));
    Ok(found)
}
