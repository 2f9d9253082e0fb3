//! Signals processes on Unix, and tells whether they live.

use std::process::Command;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

/// Sends a signal, such as `INT`, to a process.
pub(crate) fn signal(name: &str, pid: u32) {
    kill(Pid::from_raw(pid as i32), named(name)).unwrap();
}

/// Sends a signal to the group that a process leads.
pub(crate) fn signal_group(name: &str, leader: u32) {
    killpg(Pid::from_raw(leader as i32), named(name)).unwrap();
}

fn named(name: &str) -> Signal {
    format!("SIG{name}").parse().unwrap()
}

/// Tells whether a process is alive. A zombie is not: it has ended, and only waits for its parent to notice.
pub(crate) fn is_running(pid: &str) -> bool {
    let output = Command::new("ps")
        .args(["-ostate=", "-p", pid.trim()])
        .output();
    let state = output.unwrap().stdout;
    !state.is_empty() && !state.starts_with(b"Z")
}
