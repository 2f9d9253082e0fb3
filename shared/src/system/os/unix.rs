use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::Exit;

/// The unit of `ru_maxrss`.
const RSS_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

pub(crate) fn plain_temporary_folder() -> PathBuf {
    "/tmp".into()
}

/// Gives a program or a folder a second name.
pub(crate) fn alias(original: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, name)
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

pub(crate) fn lead_own_group(command: &mut Command) {
    command.process_group(0);
}

pub(crate) fn kill_group(leader: u32) {
    _ = killpg(Pid::from_raw(leader as i32), Signal::SIGKILL);
}

#[expect(
    unsafe_code,
    reason = "neither std nor nix gives one child's resource usage"
)]
pub(crate) fn wait(child: Child) -> io::Result<Exit> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, for which zero is valid.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    loop {
        // SAFETY: both pointers are to locals that outlive the call.
        match nix::Error::result(unsafe {
            libc::wait4(child.id() as i32, &mut status, 0, &mut usage)
        }) {
            Err(nix::Error::EINTR) => {}
            Err(error) => return Err(error.into()),
            // Reading its stack stops it.
            Ok(_) if libc::WIFSTOPPED(status) => {}
            Ok(_) => {
                return Ok(Exit {
                    status: ExitStatus::from_raw(status),
                    peak_memory: Some(usage.ru_maxrss as u64 * RSS_UNIT),
                });
            }
        }
    }
}

/// A new process starts with this as its peak, so a child's figure says nothing unless it is higher.
pub(crate) fn own_peak_memory() -> u64 {
    getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() as u64 * RSS_UNIT)
}

pub(crate) const TEMPORARY_VARIABLES: &[&str] = &["TMPDIR"];
