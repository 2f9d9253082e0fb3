//! Process trees through `/proc`, and files in memory.

mod orphans;
mod stacks;

use std::collections::HashSet;
use std::path::Path;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use procfs::process::Stat;

pub(crate) use orphans::Orphans;

pub(crate) const MEASURES_MEMORY: bool = true;

/// A folder whose files are only in memory. A container's is often too small to rely on.
pub(crate) fn memory_folder() -> Option<&'static Path> {
    const ROOM: u128 = 1 << 30;
    let path = Path::new("/dev/shm");
    let found = nix::sys::statvfs::statvfs(path).ok()?;
    (u128::from(found.blocks_available()) * u128::from(found.fragment_size()) >= ROOM)
        .then_some(path)
}

fn processes() -> Vec<Stat> {
    procfs::process::all_processes()
        .into_iter()
        .flatten()
        .filter_map(|process| process.ok()?.stat().ok())
        .collect()
}

/// A process, the group that it leads, and all that descends from them. The process comes first.
fn tree(root: u32) -> Vec<Stat> {
    let root = root as i32;
    let (mut members, mut others): (Vec<_>, Vec<_>) = processes()
        .into_iter()
        .partition(|stat| stat.pid == root || stat.pgrp == root);
    members.sort_by_key(|stat| stat.pid != root);
    let mut next = 0;
    while let Some(parent) = members.get(next).map(|stat| stat.pid) {
        members.extend(others.extract_if(.., |stat| stat.ppid == parent));
        next += 1;
    }
    members
}

pub(crate) fn kill_tree(root: u32) {
    // Stopped first, so that none starts another child between the look and the kill.
    let mut stopped = HashSet::new();
    loop {
        let fresh: Vec<_> = tree(root)
            .iter()
            .map(|stat| stat.pid)
            .filter(|&pid| stopped.insert(pid))
            .collect();
        if fresh.is_empty() {
            break;
        }
        fresh
            .into_iter()
            .for_each(|pid| _ = kill(Pid::from_raw(pid), Signal::SIGSTOP));
    }
    stopped
        .into_iter()
        .for_each(|pid| _ = kill(Pid::from_raw(pid), Signal::SIGKILL));
}

/// The resident memory of a whole tree, in bytes.
pub(crate) fn tree_memory(root: u32) -> u64 {
    // Until it calls `exec`, a child shares its parent's memory, which would count twice.
    const FORKED_WITHOUT_EXEC: u32 = 0x40;
    let tree = tree(root);
    let shares = |stat: &Stat| {
        stat.flags & FORKED_WITHOUT_EXEC != 0
            && tree
                .iter()
                .any(|parent| parent.pid == stat.ppid && parent.vsize == stat.vsize)
    };
    tree.iter()
        .filter(|stat| !shares(stat))
        .map(|stat| stat.rss)
        .sum::<u64>()
        * procfs::page_size()
}

/// Where each thread of a tree is, as lines of text.
pub(crate) fn stacks(root: u32) -> Vec<String> {
    tree(root)
        .iter()
        .take(16)
        .flat_map(stacks::of_process)
        .collect()
}
