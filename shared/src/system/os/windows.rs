use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::Exit;

pub(crate) fn plain_temporary_folder() -> PathBuf {
    PathBuf::from(std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into()))
        .join("Temp")
}

/// Gives a program or a folder a second name. Programs are copied, since links need a privilege.
pub(crate) fn alias(original: &Path, name: &Path) -> io::Result<()> {
    if original.is_dir() {
        std::os::windows::fs::symlink_dir(original, name)
    } else {
        std::fs::copy(original, name).map(drop)
    }
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "exe" || extension == "dll")
}

pub(crate) fn lead_own_group(_: &mut Command) {}

pub(crate) fn kill_group(leader: u32) {
    let mut taskkill = Command::new("taskkill");
    _ = taskkill
        .args(["/F", "/T", "/PID", &leader.to_string()])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
}

pub(crate) fn wait(mut child: Child) -> io::Result<Exit> {
    Ok(Exit {
        status: child.wait()?,
        peak_memory: None,
    })
}

pub(crate) fn own_peak_memory() -> u64 {
    0
}

pub(crate) const TEMPORARY_VARIABLES: &[&str] = &["TMPDIR", "TMP", "TEMP"];
