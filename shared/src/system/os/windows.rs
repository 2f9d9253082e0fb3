//! Files and child processes on Windows.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::exit::Exit;

/// The environment variables that tell a process where its temporary folder is.
pub(crate) const TEMPORARY_VARIABLES: &[&str] = &["TMPDIR", "TMP", "TEMP"];

/// Whether [`alias`] can give a folder a second name. Here that needs a privilege.
pub(crate) const LINKS_FOLDERS: bool = false;

/// The system's temporary folder, whatever [`TEMPORARY_VARIABLES`] say.
pub(crate) fn plain_temporary_folder() -> PathBuf {
    let system_root = std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
    PathBuf::from(system_root).join("Temp")
}

/// Makes temporary folders that no other user may enter. Each user's temporary folder is so already.
pub(crate) fn private_folder() -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

/// Gives a program or a folder a second name. Programs are copied, since links need a privilege.
pub(crate) fn alias(original: &Path, name: &Path) -> io::Result<()> {
    if original.is_dir() {
        return std::os::windows::fs::symlink_dir(original, name);
    }
    std::fs::copy(original, name)?;
    Ok(())
}

/// Whether the path has the extension of a program or a library.
pub(crate) fn is_executable(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "exe" || extension == "dll")
}

/// Does nothing, since [`kill_group`] finds the descendants of a process without a group.
pub(crate) fn lead_own_group(_: &mut Command) {}

/// Kills a process and its descendants.
pub(crate) fn kill_group(leader: u32) {
    _ = Command::new("taskkill")
        .args(["/F", "/T", "/PID", &leader.to_string()])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
}

/// Does nothing, since Ctrl-C reaches every process of a console.
pub(crate) fn send_signal(_pid: u32, _signal: i32) {}

/// Waits until the child has ended.
pub(crate) fn wait(mut child: Child) -> io::Result<Exit> {
    Ok(Exit {
        status: child.wait()?,
        peak_memory: None,
    })
}

/// Returns zero, since memory is not measured here.
pub(crate) fn own_peak_memory() -> u64 {
    0
}
