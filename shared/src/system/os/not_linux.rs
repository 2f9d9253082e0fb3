//! What other systems do in place of the functions that need Linux's `/proc`.

use std::path::Path;

/// Returns `None`, since no folder is known to keep its files in memory.
pub(crate) fn memory_folder() -> Option<&'static Path> {
    None
}

/// Lists `root` alone, since its descendants are in its job.
#[cfg(windows)]
pub(crate) fn descendants(
    root: u32,
    _variable: &str,
    _command: &std::process::Command,
) -> Vec<super::Descendant> {
    vec![super::Descendant {
        pid: root,
        is_in_our_group: true,
    }]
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
