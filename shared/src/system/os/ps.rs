//! Process trees on macOS and the other Unix systems that have no `/proc`, as `ps` lists them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use libc::{SIGKILL, SIGSTOP};

use super::Descendant;
use super::unix::{kill_group, lead_own_group, send_signal};

/// Starting `ps` is dear, so all tests share one reading of memory for this long.
const READING_LIFETIME: Duration = Duration::from_millis(200);

/// The process that adopts orphans.
const INIT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Process {
    pid: u32,
    parent: u32,
    group: u32,
    resident_bytes: u64,
    is_zombie: bool,
}

impl Process {
    const COLUMNS: [&str; 5] = ["-opid=", "-oppid=", "-opgid=", "-orss=", "-ostate="];

    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        Some(Self {
            pid: words.next()?.parse().ok()?,
            parent: words.next()?.parse().ok()?,
            group: words.next()?.parse().ok()?,
            resident_bytes: words.next()?.parse::<u64>().ok()?.saturating_mul(1024),
            is_zombie: words.next()?.starts_with('Z'),
        })
    }
}

/// Kills a process, the group that it leads, and all their descendants.
pub(crate) fn kill_tree(root: u32) {
    // All are stopped first, so that none can start a child after we have listed them.
    let mut stopped = HashSet::from([root]);
    send_signal(root, SIGSTOP);
    loop {
        let known = stopped.len();
        for process in tree_in(&all_processes(), root) {
            if stopped.insert(process.pid) {
                send_signal(process.pid, SIGSTOP);
            }
        }
        if stopped.len() == known {
            break;
        }
    }
    // This much works even where `ps` does not.
    kill_group(root);
    for pid in stopped {
        send_signal(pid, SIGKILL);
    }
}

/// The resident memory of a whole process tree, in bytes.
pub(crate) fn tree_memory(root: u32) -> u64 {
    static READING: Mutex<Option<(Instant, Vec<Process>)>> = Mutex::new(None);
    let mut reading = READING.lock().unwrap_or_else(PoisonError::into_inner);
    reading.take_if(|(taken, _)| taken.elapsed() > READING_LIFETIME);
    let (_, processes) = reading.get_or_insert_with(|| (Instant::now(), all_processes()));
    let tree = tree_in(processes, root);
    tree.iter().map(|process| process.resident_bytes).sum()
}

/// Lists `root`, which `command` started, and its descendants.
///
/// An orphan is known by the value that `command` gives to `variable`. One that has left our process
/// group is a daemon, and is not listed.
pub(crate) fn descendants(root: u32, variable: &str, command: &Command) -> Vec<Descendant> {
    let all = all_processes();
    let Some(own) = all.iter().find(|it| it.pid == std::process::id()) else {
        return vec![Descendant {
            pid: root,
            is_in_our_group: true,
        }];
    };
    let mut found = tree_in(&all, root);
    if let Some((_, Some(value))) = command.get_envs().find(|&(name, _)| name == variable) {
        for process in &all {
            if process.parent != INIT || process.group != own.group {
                continue;
            }
            // An orphan may also be an ancestor of ours.
            let tree = tree_in(&all, process.pid);
            if !tree.contains(own) && has_variable(process.pid, variable, value) {
                found.extend(tree);
            }
        }
    }
    let describe = |process: &Process| Descendant {
        pid: process.pid,
        is_in_our_group: process.group == own.group,
    };
    found.iter().map(describe).collect()
}

/// Whether a process has yet to end.
pub(crate) fn is_running(pid: u32) -> bool {
    let listed = list(&["-p", &pid.to_string()]);
    listed.iter().any(|process| !process.is_zombie)
}

/// A process, the group that it leads, and all their descendants.
fn tree_in(all: &[Process], root: u32) -> Vec<Process> {
    let (mut members, mut others): (Vec<Process>, Vec<Process>) = all
        .iter()
        .partition(|process| process.pid == root || process.group == root);
    let mut next = 0;
    while next < members.len() {
        let parent = members[next].pid;
        members.extend(others.extract_if(.., |process| process.parent == parent));
        next += 1;
    }
    members
}

fn has_variable(pid: u32, name: &str, value: &OsStr) -> bool {
    let printed = ps(&["eww", "-ocommand=", "-p", &pid.to_string()]);
    // How `ps` shows other letters depends on the locale.
    let value = value.to_string_lossy();
    let mut ascii_parts = value.split(|letter: char| !letter.is_ascii());
    printed.contains(&format!("{name}=")) && ascii_parts.all(|part| printed.contains(part))
}

fn all_processes() -> Vec<Process> {
    list(&["-A"])
}

fn list(selection: &[&str]) -> Vec<Process> {
    let printed = ps(&[selection, &Process::COLUMNS].concat());
    printed.lines().filter_map(Process::parse).collect()
}

/// What `ps` prints, or nothing if it cannot be started.
fn ps(args: &[&str]) -> String {
    let is_in_usual_place = Path::new("/bin/ps").exists();
    let mut command = Command::new(if is_in_usual_place { "/bin/ps" } else { "ps" });
    // Ctrl-C must not cut the list short.
    lead_own_group(&mut command);
    let output = command.args(args).stdin(Stdio::null()).output();
    let printed = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&printed).into_owned()
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read};

    use super::*;

    #[test]
    fn a_tree_has_the_group_and_every_descendant() {
        let printed = "  1   0   1  9 Ss\n 20  10  20 100 S+\n 21  20  21 5 R\n 22  1  20 0 Z\n\
                       23  21  23 7 S\n 30  10  10 50 S";
        let all: Vec<Process> = printed.lines().filter_map(Process::parse).collect();
        let tree = tree_in(&all, 20);
        assert_eq!(
            Vec::from_iter(tree.iter().map(|it| it.pid)),
            [20, 22, 21, 23]
        );
        assert_eq!(tree[0].resident_bytes, 100 * 1024);
        assert!(tree[1].is_zombie && !tree[0].is_zombie);
    }

    #[test]
    fn a_real_tree_is_found_measured_and_killed() {
        // Every Unix has a shell, which is the shortest way to a grandchild.
        let mut command = Command::new("sh");
        command.args(["-c", "sleep 600 & echo $!; wait"]);
        let mut shell = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(shell.stdout.take().unwrap());
        let mut line = String::new();
        output.read_line(&mut line).unwrap();
        let sleeper: u32 = line.trim().parse().unwrap();

        let found = descendants(shell.id(), "MARK", &command);
        let was_running = is_running(sleeper);
        let memory = tree_memory(shell.id());
        kill_tree(shell.id());

        // The pipe ends only once both have died.
        output.read_to_end(&mut Vec::new()).unwrap();
        shell.wait().unwrap();
        let pids = Vec::from_iter(found.iter().map(|process| process.pid));
        assert_eq!(pids, [shell.id(), sleeper]);
        assert!(was_running && !is_running(shell.id()));
        assert!(memory > 0);
    }

    #[test]
    fn a_process_is_known_by_a_variable() {
        let path = std::env::var_os("PATH").unwrap();
        assert!(has_variable(std::process::id(), "PATH", &path));
        assert!(!has_variable(
            std::process::id(),
            "PATH",
            "no such".as_ref()
        ));
    }
}
