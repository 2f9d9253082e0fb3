//! Decides where a file of mismatches may write. It comes from another machine, and is not trusted.

use std::path::{Component, Path, PathBuf};

use crate::workspace::Workspace;

/// Why a file of mismatches is refused. Each completes a sentence about one of its paths.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("is outside the workspace")]
    Outside,
    #[error("leads outside the workspace through a link")]
    LinkedOutside,
    #[error("is no snapshot")]
    NoSnapshot,
}

/// The absolute form of a saved path, if snapshots may be kept there.
pub(super) fn destination(workspace: &Workspace, saved: &str) -> Result<PathBuf, Refusal> {
    let mut path = workspace.root.clone();
    for part in Path::new(saved).components() {
        match part {
            Component::Normal(name) if name.eq_ignore_ascii_case(".git") => {
                return Err(Refusal::NoSnapshot);
            }
            Component::Normal(name) => path.push(name),
            _ => return Err(Refusal::Outside),
        }
    }
    if workspace.is_build_output(&path) || saved.contains(char::is_control) {
        return Err(Refusal::NoSnapshot);
    }
    check_links(workspace, &path)?;
    Ok(path)
}

/// Refuses a path below the workspace's root whose links lead out of it.
pub(super) fn check_links(workspace: &Workspace, path: &Path) -> Result<(), Refusal> {
    let existing = path.ancestors().find(|it| it.symlink_metadata().is_ok());
    let real = existing.and_then(|existing| existing.canonicalize().ok());
    match (real, workspace.root.canonicalize()) {
        (Some(real), Ok(root)) if real.starts_with(&root) => Ok(()),
        _ => Err(Refusal::LinkedOutside),
    }
}
