//! Has a build script run again when its C sources have changed.
//!
//! A script need not tell cargo which files it compiles. Cargo would then keep the old code, and its
//! counts would be shown on the lines of the new text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::layout;
use crate::source::is_c_family;
use crate::system::files::{self, FileStamp};
use crate::system::{Digest, Result};
use crate::workspace::Workspace;

/// Marks each package stale in a build folder whose C files are not as they were the last time.
///
/// A file in the repository that is in no package's folder may be any package's.
pub(super) fn mark_changed_stale(workspace: &Workspace, folder: &Path) -> Result<()> {
    let stamps = c_files(workspace);
    for package in workspace.packages.iter().filter(|it| it.has_build_script()) {
        let may_be_its_own = |path: &Path| {
            let owner = workspace.package_at(path);
            owner.is_none_or(|owner| owner.id == package.id || !owner.has_build_script())
        };
        let own: Vec<_> = stamps
            .iter()
            .filter(|(path, _)| may_be_its_own(path))
            .collect();
        let digest = Digest::of(format!("{own:?}")).to_string();
        let name = Digest::of(&package.id.repr).to_string();
        let record = folder.join("c-sources").join(name);
        if files::read_if_present(&record)?.is_none_or(|bytes| bytes != digest.as_bytes()) {
            layout::mark_stale(folder, &[&package.name])?;
            files::write_file(&record, digest.as_bytes())?;
        }
    }
    Ok(())
}

/// The C files that git does not ignore, in the repository and in the members outside it.
fn c_files(workspace: &Workspace) -> BTreeMap<PathBuf, Option<FileStamp>> {
    let mut walk = WalkBuilder::new(&workspace.repository);
    for package in workspace.members() {
        if !package.folder.starts_with(&workspace.repository) {
            walk.add(&package.folder);
        }
    }
    // A checkout may lie in a folder that git ignores.
    walk.parents(false);
    let built = [workspace.target_dir.clone(), workspace.build_dir.clone()];
    walk.filter_entry(move |entry| built.iter().all(|folder| folder != entry.path()));

    let mut stamps = BTreeMap::new();
    for entry in walk.build().flatten() {
        if is_c_family(entry.path()) {
            let stamp = FileStamp::of(entry.path());
            stamps.insert(entry.into_path(), stamp);
        }
    }
    stamps
}
