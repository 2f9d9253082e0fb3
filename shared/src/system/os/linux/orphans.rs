//! Adopting and killing the processes that our children leave behind.

use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, waitid, waitpid};
use nix::unistd::{Pid, getpgrp, getsid};
use procfs::process::Stat;

use super::tree::all_processes;

/// How long an orphan that has ended may still seem to exist.
const REAP_INTERVAL: Duration = Duration::from_millis(50);
/// How many generations of orphans are killed. Without a bound, a process that we have no right to
/// kill would keep us trying for ever.
const MAX_KILL_ROUNDS: usize = 100;
/// The state in `/proc` of a process that has ended and that nobody has waited for.
const ZOMBIE: char = 'Z';

/// While this value lives, a descendant whose parent has ended becomes our child.
/// Dropping it kills all such processes.
pub(crate) struct Orphans {
    /// The children that we already had, which are left alone.
    earlier_children: HashSet<i32>,
    reaper: Option<Reaper>,
}

impl Orphans {
    /// Starts to adopt orphans.
    pub(crate) fn adopt() -> Self {
        _ = prctl::set_child_subreaper(true);
        let reaper = Reaper::start();
        Self {
            earlier_children: children().map(|child| child.pid).collect(),
            reaper: Some(reaper),
        }
    }

    fn kill_all(&self) {
        // Killing an orphan makes its children ours, so we look again after each round.
        for _ in 0..MAX_KILL_ROUNDS {
            let orphans: Vec<_> = children()
                .filter(|child| !self.earlier_children.contains(&child.pid))
                .map(|child| Pid::from_raw(child.pid))
                .collect();
            if orphans.is_empty() {
                return;
            }
            for orphan in orphans {
                if kill(orphan, Signal::SIGKILL).is_ok() {
                    _ = waitpid(orphan, None);
                }
            }
        }
    }
}

impl Drop for Orphans {
    fn drop(&mut self) {
        if let Some(reaper) = self.reaper.take() {
            reaper.stop();
        }
        self.kill_all();
        _ = prctl::set_child_subreaper(false);
    }
}

/// A thread that collects the orphans that have ended, as init would.
///
/// Without it, a process that stops its daemon and waits until that is gone would wait for ever.
struct Reaper {
    /// The thread ends when this is dropped.
    keep_running: Sender<()>,
    thread: JoinHandle<()>,
}

impl Reaper {
    fn start() -> Self {
        let (keep_running, receiver) = mpsc::channel();
        let thread = thread::spawn(move || {
            while receiver.recv_timeout(REAP_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                reap_ended_orphans();
            }
        });
        Self {
            keep_running,
            thread,
        }
    }

    fn stop(self) {
        drop(self.keep_running);
        _ = self.thread.join();
    }
}

fn reap_ended_orphans() {
    let peek = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    let any_has_ended = waitid(Id::All, peek).is_ok_and(|status| status.pid().is_some());
    if !any_has_ended {
        return;
    }
    for child in children() {
        // Another thread waits for the exit status of each child that we started.
        if child.state == ZOMBIE && !may_be_started_by_us(&child) {
            _ = waitpid(Pid::from_raw(child.pid), Some(WaitPidFlag::WNOHANG));
        }
    }
}

/// A process that we start is in our group, or leads a group in our session.
fn may_be_started_by_us(child: &Stat) -> bool {
    if child.pgrp == getpgrp().as_raw() {
        return true;
    }
    child.pgrp == child.pid && getsid(None) == Ok(Pid::from_raw(child.session))
}

fn children() -> impl Iterator<Item = Stat> {
    all_processes()
        .into_iter()
        .filter(|process| process.ppid == std::process::id() as i32)
}
