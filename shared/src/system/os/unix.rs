//! Files and child processes on Unix.

use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

use nix::errno::Errno;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::exit::Exit;

/// The environment variables that tell a process where its temporary folder is.
pub(crate) const TEMPORARY_VARIABLES: &[&str] = &["TMPDIR"];

/// Whether [`alias`] can be relied on for a folder.
pub(crate) const LINKS_FOLDERS: bool = true;

/// The unit of `ru_maxrss`, in bytes.
const RSS_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };
/// The bits of a file's mode that let its owner, its group or others execute it.
const EXECUTE_BITS: u32 = 0o111;

/// The system's temporary folder, whatever [`TEMPORARY_VARIABLES`] say.
pub(crate) fn plain_temporary_folder() -> PathBuf {
    "/tmp".into()
}

/// Makes temporary folders that no other user may enter.
pub(crate) fn private_folder() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(std::fs::Permissions::from_mode(0o700));
    builder
}

/// Gives a program or a folder a second name.
pub(crate) fn alias(original: &Path, name: &Path) -> io::Result<()> {
    symlink(original, name)
}

/// Whether [`alias`] has made `name` of `original`.
pub(crate) fn is_alias(original: &Path, name: &Path) -> bool {
    name.read_link().is_ok_and(|target| target == original)
}

/// Does something to a file. Here it does not matter who else has the file open.
pub(crate) fn when_free<T>(mut action: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    action()
}

/// Moves a file or a folder. A file at `to` is replaced.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}

/// Whether the path leads to a file that someone may execute.
pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| found.is_file() && found.permissions().mode() & EXECUTE_BITS != 0)
}

/// The bits of a file's mode that say what its owner may do. The others vary between checkouts.
pub(crate) fn owners_rights(metadata: &std::fs::Metadata) -> u32 {
    metadata.permissions().mode() & 0o700
}

/// Makes the command start a new process group, which [`kill_group`] can then end.
pub(crate) fn lead_own_group(command: &mut Command) {
    command.process_group(0);
}

/// Starts a command in our own process group.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// Starts a command that has been through [`lead_own_group`].
pub(crate) fn spawn_leader(mut command: Command) -> io::Result<Child> {
    command.spawn()
}

/// Whether a process chose its own end, and no signal did.
pub(crate) fn ended_itself(status: ExitStatus) -> bool {
    status.code().is_some()
}

/// Kills every process in the group that `leader` leads.
pub(crate) fn kill_group(leader: u32) {
    _ = killpg(Pid::from_raw(leader as i32), Signal::SIGKILL);
}

/// Sends the signal with this number to one process.
pub(crate) fn send_signal(pid: u32, signal: i32) {
    if let Ok(signal) = Signal::try_from(signal) {
        _ = kill(Pid::from_raw(pid as i32), signal);
    }
}

/// Waits until the child has ended.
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
        let result = unsafe { libc::wait4(child.id() as i32, &mut status, 0, &mut usage) };
        match Errno::result(result) {
            Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
            // The child stops, without ending, while we read its stack.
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

/// The largest resident size of this process so far, in bytes.
///
/// A child starts with this as its own peak, so its figure means something only if it is higher.
pub(crate) fn own_peak_memory() -> u64 {
    getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() as u64 * RSS_UNIT)
}
