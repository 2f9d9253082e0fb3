//! What other systems do in place of what needs `/proc`.

pub(crate) const MEASURES_MEMORY: bool = false;

pub(crate) fn memory_folder() -> Option<&'static std::path::Path> {
    None
}

pub(crate) fn kill_tree(root: u32) {
    super::kill_group(root);
    #[cfg(unix)]
    let _ = nix::sys::signal::kill(
        nix::unistd::Pid::from_raw(root as i32),
        nix::sys::signal::Signal::SIGKILL,
    );
}

pub(crate) fn tree_memory(_root: u32) -> u64 {
    0
}

pub(crate) fn stacks(_root: u32) -> Vec<String> {
    vec!["(stacks can be read on Linux only)".to_owned()]
}

pub(crate) struct Orphans;

impl Orphans {
    pub(crate) fn adopt() -> Self {
        Self
    }
}
