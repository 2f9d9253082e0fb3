//! Finding out whether this machine lets us observe a child's calls.

use std::{fs, io, panic, thread};

use procfs::KernelVersion;
use rustix::process::geteuid;

use super::filter;
use super::seccomp::Listener;
use crate::system::os::observer::Interest;

/// Checks that calls can be observed on this machine. The error says why they cannot.
pub(crate) fn can_observe() -> Result<(), String> {
    if KernelVersion::current().is_ok_and(|version| version < KernelVersion::new(5, 8, 0)) {
        return Err("they need Linux 5.8 or later".to_owned());
    }
    if yama_forbids_reading_memory() {
        return Err("kernel.yama.ptrace_scope forbids reading a child's memory".to_owned());
    }
    match try_installing_a_filter() {
        Ok(()) => Ok(()),
        Err(error) if error.raw_os_error() == Some(libc::EBUSY) => {
            Err("another program already observes this one's calls".to_owned())
        }
        Err(error) => Err(format!(
            "the kernel or the container refuses seccomp's user notification: {error}"
        )),
    }
}

/// Checks that a process can be given another file than it opens. The error says why it cannot.
pub(crate) fn can_divert() -> Result<(), String> {
    if KernelVersion::current().is_ok_and(|version| version < KernelVersion::new(5, 9, 0)) {
        return Err("that needs Linux 5.9 or later".to_owned());
    }
    can_observe()
}

fn yama_forbids_reading_memory() -> bool {
    const ROOT_ONLY: &str = "2";
    const NOBODY: &str = "3";
    let scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    match scope.trim() {
        NOBODY => true,
        ROOT_ONLY => !geteuid().is_root(),
        _ => false,
    }
}

/// A filter cannot be removed, so the trial runs on a thread of its own.
fn try_installing_a_filter() -> io::Result<()> {
    let trial = thread::spawn(|| {
        Listener::install(&filter::program(Interest::NOTHING))?;
        Ok(())
    });
    trial
        .join()
        .unwrap_or_else(|payload| panic::resume_unwind(payload))
}
