//! What other systems do in place of the functions that need Linux's `/proc`.

use std::path::Path;
use std::process::Command;

#[cfg(unix)]
use nix::sys::signal::{Signal, kill};
#[cfg(unix)]
use nix::unistd::Pid;

use super::Descendant;
#[cfg(unix)]
use super::unix::kill_group;

/// Whether [`tree_memory`] gives a real figure.
#[cfg(unix)]
pub(crate) const MEASURES_MEMORY: bool = false;

/// Returns `None`, since no folder is known to keep its files in memory.
pub(crate) fn memory_folder() -> Option<&'static Path> {
    None
}

/// Kills a process and the group that it leads.
#[cfg(unix)]
pub(crate) fn kill_tree(root: u32) {
    kill_group(root);
    _ = kill(Pid::from_raw(root as i32), Signal::SIGKILL);
}

/// Lists `root` alone, since its descendants cannot be found here.
pub(crate) fn descendants(root: u32, _variable: &str, _command: &Command) -> Vec<Descendant> {
    vec![Descendant {
        pid: root,
        is_in_our_group: true,
    }]
}

/// Returns false, since only our own children can be waited for here.
#[cfg(unix)]
pub(crate) fn is_running(_pid: u32) -> bool {
    false
}

/// Returns zero, since memory is not measured here.
#[cfg(unix)]
pub(crate) fn tree_memory(_root: u32) -> u64 {
    0
}

/// Returns a note in place of the stacks.
pub(crate) fn stacks(_root: u32) -> Vec<String> {
    vec!["(stacks can be read on Linux only)".to_owned()]
}

/// Does nothing, since orphaned processes are adopted on Linux only.
pub(crate) struct Orphans;

impl Orphans {
    pub(crate) fn adopt() -> Self {
        Self
    }
}
