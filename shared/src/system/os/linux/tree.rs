//! Finding, killing and measuring a process together with its descendants.

use std::collections::HashSet;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use procfs::process::Stat;

/// The kernel's flag for a process that has not called `exec` since it was forked.
const FORKED_WITHOUT_EXEC: u32 = 0x40;

/// Lists every process that we can see.
pub(super) fn all_processes() -> Vec<Stat> {
    let Ok(processes) = procfs::process::all_processes() else {
        return Vec::new();
    };
    processes
        .filter_map(|process| process.ok()?.stat().ok())
        .collect()
}

/// Lists a process, the group that it leads, and all their descendants. The process comes first.
pub(super) fn process_tree(root: u32) -> Vec<Stat> {
    let root = root as i32;
    let (mut members, mut others): (Vec<_>, Vec<_>) = all_processes()
        .into_iter()
        .partition(|process| process.pid == root || process.pgrp == root);
    members.sort_by_key(|process| process.pid != root);
    let mut next = 0;
    while next < members.len() {
        let parent = members[next].pid;
        members.extend(others.extract_if(.., |process| process.ppid == parent));
        next += 1;
    }
    members
}

/// Kills a process, the group that it leads, and all their descendants.
pub(crate) fn kill_tree(root: u32) {
    // All are stopped first, so that none can start a child after we have listed them.
    let mut stopped = HashSet::new();
    loop {
        let known = stopped.len();
        for process in process_tree(root) {
            if stopped.insert(process.pid) {
                _ = kill(Pid::from_raw(process.pid), Signal::SIGSTOP);
            }
        }
        if stopped.len() == known {
            break;
        }
    }
    for pid in stopped {
        _ = kill(Pid::from_raw(pid), Signal::SIGKILL);
    }
}

/// The resident memory of a whole process tree, in bytes.
pub(crate) fn tree_memory(root: u32) -> u64 {
    let tree = process_tree(root);
    let pages: u64 = tree
        .iter()
        .filter(|process| !shares_parents_memory(process, &tree))
        .map(|process| process.rss)
        .sum();
    pages * procfs::page_size()
}

/// A child shares its parent's memory until it calls `exec`, and that memory must not count twice.
fn shares_parents_memory(process: &Stat, tree: &[Stat]) -> bool {
    process.flags & FORKED_WITHOUT_EXEC != 0
        && tree
            .iter()
            .any(|parent| parent.pid == process.ppid && parent.vsize == process.vsize)
}
