//! The files that a session keeps in a command's state folder.

use std::path::PathBuf;

use crate::system::{Host, Lock, Result, files};
use crate::workspace::{Tool, Workspace};

/// The name of the file that [`lock`] locks.
pub(crate) const LOCK_FILE: &str = "lock";

/// Keeps other runs of a command out of this workspace, after waiting for any that is under way.
pub(crate) fn lock(workspace: &Workspace, tool: Tool, host: &dyn Host) -> Result<Lock> {
    // Cargo tags the target folder only when it is the one to make it.
    files::create_cache_folder(&workspace.target_dir)?;
    files::create_cache_folder(&workspace.target_dir.join(tool.name()))?;
    Lock::take(&workspace.state_dir(tool).join(LOCK_FILE), host)
}

/// The file that names a run's scratch folder, so that a later run can remove what it left.
pub(crate) fn scratch_memo(workspace: &Workspace, tool: Tool) -> PathBuf {
    workspace.state_dir(tool).join("scratch")
}

/// The file that holds how long each test took.
pub(super) fn test_times(workspace: &Workspace, tool: Tool) -> PathBuf {
    workspace.state_dir(tool).join("times")
}
