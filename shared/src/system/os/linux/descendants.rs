//! Finding the processes of a command, also those whose parents have ended.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::process::Command;

use procfs::process::{Process, Stat};

use super::tree::{all_processes, process_tree};
use crate::system::os::Descendant;

/// Lists `root`, which `command` started, and its descendants.
///
/// An orphan is known by the value that `command` gives to `variable`. One that has left our session
/// is a daemon, such as a compiler cache, and is not listed.
pub(crate) fn descendants(root: u32, variable: &str, command: &Command) -> Vec<Descendant> {
    let Some(own) = stat_of(std::process::id()) else {
        return vec![Descendant {
            pid: root,
            is_in_our_group: true,
        }];
    };
    let mut found = process_tree(root);
    if let Some((name, Some(value))) = command.get_envs().find(|&(name, _)| name == variable) {
        let known: HashSet<_> = found.iter().map(|process| process.pid).collect();
        for process in all_processes() {
            let may_be_orphan = process.session == own.session
                && process.starttime > own.starttime
                && !known.contains(&process.pid);
            if may_be_orphan && has_variable(process.pid, name, value) {
                found.push(process);
            }
        }
    }
    found
        .iter()
        .map(|process| Descendant {
            pid: process.pid as u32,
            is_in_our_group: process.pgrp == own.pgrp,
        })
        .collect()
}

/// Whether a process has yet to end. A zombie has ended, unless its other threads still run.
pub(crate) fn is_running(pid: u32) -> bool {
    stat_of(pid).is_some_and(|process| process.state != 'Z' || process.num_threads > 1)
}

fn stat_of(pid: u32) -> Option<Stat> {
    Process::new(pid as i32).ok()?.stat().ok()
}

fn has_variable(pid: i32, name: &OsStr, value: &OsStr) -> bool {
    let variables = Process::new(pid).and_then(|process| process.environ());
    variables.is_ok_and(|variables| variables.get(name).is_some_and(|found| found == value))
}
