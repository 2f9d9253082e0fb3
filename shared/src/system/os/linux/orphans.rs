//! The processes that tests leave behind.

use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, waitid, waitpid};
use nix::unistd::{Pid, getpgrp, getsid};
use procfs::process::Stat;

/// How long an orphan that has ended may still seem to exist.
const REAP_EVERY: Duration = Duration::from_millis(50);

/// While this lives, a process whose parent has ended becomes our child. Dropping it ends them all.
pub(crate) struct Orphans {
    earlier: HashSet<i32>,
    reaper: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Orphans {
    pub(crate) fn adopt() -> Self {
        _ = prctl::set_child_subreaper(true);
        let (running, has_ended) = mpsc::channel();
        let reaper = thread::spawn(move || {
            while has_ended.recv_timeout(REAP_EVERY) == Err(RecvTimeoutError::Timeout) {
                reap();
            }
        });
        Self {
            earlier: children().map(|stat| stat.pid).collect(),
            reaper: Some((running, reaper)),
        }
    }
}

impl Drop for Orphans {
    fn drop(&mut self) {
        if let Some((running, reaper)) = self.reaper.take() {
            drop(running);
            _ = reaper.join();
        }
        // Ending one hands us its children, so look again; the bound is for a process that we may not end.
        for _ in 0..100 {
            let orphans: Vec<_> = children()
                .map(|stat| stat.pid)
                .filter(|pid| !self.earlier.contains(pid))
                .collect();
            if orphans.is_empty() {
                break;
            }
            for orphan in orphans.into_iter().map(Pid::from_raw) {
                _ = kill(orphan, Signal::SIGKILL).and_then(|()| waitpid(orphan, None));
            }
        }
        _ = prctl::set_child_subreaper(false);
    }
}

/// Does what init would, for a test that stops its daemon and waits until it is gone.
fn reap() {
    let ended = waitid(
        Id::All,
        WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT,
    );
    if ended.is_ok_and(|status| status.pid().is_some()) {
        for stat in children().filter(|stat| stat.state == 'Z' && !may_be_ours(stat)) {
            _ = waitpid(Pid::from_raw(stat.pid), Some(WaitPidFlag::WNOHANG));
        }
    }
}

/// What we start is in our group, or leads one in our session. Its exit status is another thread's to take.
fn may_be_ours(stat: &Stat) -> bool {
    stat.pgrp == getpgrp().as_raw()
        || stat.pgrp == stat.pid && getsid(None) == Ok(Pid::from_raw(stat.session))
}

fn children() -> impl Iterator<Item = Stat> {
    super::processes()
        .into_iter()
        .filter(|stat| stat.ppid == std::process::id() as i32)
}
