//! Files on Windows, where one that another program has open cannot be replaced or removed.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_DIR_NOT_EMPTY, ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION,
    ERROR_USER_MAPPED_FILE,
};

/// The environment variables that tell a process where its temporary folder is.
pub(crate) const TEMPORARY_VARIABLES: &[&str] = &["TMPDIR", "TMP", "TEMP"];

/// Whether [`alias`] can be relied on for a folder. Here that needs a privilege.
pub(crate) const LINKS_FOLDERS: bool = false;

/// What a call gives while a file is open elsewhere, or is removed and not yet closed.
const IN_USE: [u32; 5] = [
    ERROR_ACCESS_DENIED,
    ERROR_DIR_NOT_EMPTY,
    ERROR_LOCK_VIOLATION,
    ERROR_SHARING_VIOLATION,
    ERROR_USER_MAPPED_FILE,
];

/// How long a file may be in use. Virus scanners, indexers and editors let go within moments.
const PATIENCE: Duration = Duration::from_secs(2);
const RETRY_EVERY: Duration = Duration::from_millis(20);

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
    fs::copy(original, name)?;
    Ok(())
}

/// Whether [`alias`] has made `name` of today's `original`. A copy keeps the time of change.
pub(crate) fn is_alias(original: &Path, name: &Path) -> bool {
    let stamp = |path| {
        let metadata = fs::metadata(path).ok()?;
        Some((metadata.len(), metadata.modified().ok()?))
    };
    stamp(name).is_some() && stamp(name) == stamp(original)
}

/// Whether the path has the extension of a program or a library.
pub(crate) fn is_executable(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "exe" || extension == "dll")
}

/// A number for what a file's owner may do with it.
pub(crate) fn owners_rights(metadata: &fs::Metadata) -> u32 {
    metadata.permissions().readonly().into()
}

/// Does something to a file, and tries again for a while if another program has the file open.
pub(crate) fn when_free<T>(mut action: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let began = Instant::now();
    loop {
        match action() {
            Err(error) if is_in_use(&error) && began.elapsed() < PATIENCE => {
                thread::sleep(RETRY_EVERY);
            }
            Err(error) if is_in_use(&error) => {
                let message = format!("{error}; another program may have it open");
                return Err(io::Error::new(error.kind(), message));
            }
            result => return result,
        }
    }
}

fn is_in_use(error: &io::Error) -> bool {
    error
        .raw_os_error()
        .is_some_and(|code| IN_USE.contains(&code.cast_unsigned()))
}

/// Moves a file or a folder. A file at `to` is replaced even if it is read-only, as on Unix.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let protection = fs::metadata(to).map(|found| found.permissions());
    let Some(protection) = protection.ok().filter(fs::Permissions::readonly) else {
        return when_free(|| fs::rename(from, to));
    };
    let mut writable = protection.clone();
    #[expect(
        clippy::permissions_set_readonly_false,
        reason = "here that only clears an attribute"
    )]
    writable.set_readonly(false);
    fs::set_permissions(to, writable)?;
    let result = when_free(|| fs::rename(from, to));
    if result.is_err() {
        _ = fs::set_permissions(to, protection);
    }
    result
}
