//! Reading within a limit, and writing so that a file is always wholly old or wholly new.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytesize::ByteSize;

use crate::error::During;
use crate::{Host, Result};

/// The most that is read from one file, or unpacked from one.
pub(crate) const SIZE_LIMIT: u64 = 1 << 30;
/// The same for a Rust source file.
pub(crate) const SOURCE_LIMIT: u64 = 64 << 20;

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    read_within(path, SIZE_LIMIT).during("read", path)
}

/// `None` when there is no such file.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match read_within(path, SIZE_LIMIT) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).during("read", path),
    }
}

/// The file's text exactly as it is saved.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    read_within(path, limit)
        .and_then(|bytes| String::from_utf8(bytes).map_err(io::Error::other))
        .during("read", path)
}

/// A source file as rustc sees it: with no byte order mark, and LF for CRLF.
pub(crate) fn read_source(path: &Path) -> Result<String> {
    Ok(crate::text::without_bom(&read_text(path, SOURCE_LIMIT)?).replace("\r\n", "\n"))
}

fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large = || {
        io::Error::other(format!(
            "it is larger than the limit of {}",
            ByteSize(limit)
        ))
    };
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// A binary, of which only the parts that are looked at are read.
#[expect(unsafe_code, reason = "a binary can be gigabytes of debug info")]
pub(crate) fn map(path: &Path) -> Result<memmap2::Mmap> {
    let file = File::open(path).during("read", path)?;
    // SAFETY: linkers replace a file and do not write into it, and our lock keeps other builds out of the folder.
    unsafe { memmap2::Mmap::map(&file) }.during("read", path)
}

/// Replaces a file in one step. Its permissions stay, and a symbolic link is written through.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).during("write", path)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        // A pipe or a device must be written to, not renamed over.
        return File::options().write(true).open(path)?.write_all(bytes);
    }
    let target = if existing.is_some() && path.is_symlink() {
        fs::canonicalize(path)?
    } else {
        path.to_owned()
    };
    if let (None, Some(folder)) = (&existing, target.parent()) {
        fs::create_dir_all(folder)?;
    }
    let temporary = temporary_beside(&target);
    let written = File::create(&temporary).and_then(|mut file| {
        file.write_all(bytes)?;
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        fs::rename(&temporary, &target)
    });
    if written.is_err() {
        _ = fs::remove_file(&temporary);
    }
    written
}

/// The name is fixed, so that the next write takes away what a killed one left.
pub(crate) fn temporary_beside(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    path.with_file_name(format!(".covsnap-{}.tmp", crate::digest::Digest::of(name)))
}

/// Removes a file or a folder. It is no error that there is none.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.during("remove", path)
}

pub(crate) fn empty_folder(path: &Path) -> Result<()> {
    remove(path)?;
    create_folder(path)
}

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).during("create", path)
}

/// What a folder holds, in order. A missing folder holds nothing.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// Resolves `.` and `..` without asking the file system.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            Component::ParentDir if plain.has_root() => {}
            _ => plain.push(part),
        }
    }
    plain
}

/// The path below `root` with forward slashes, or all of it where it is elsewhere.
pub(crate) fn relative(path: &Path, root: &Path) -> String {
    path.strip_prefix(root)
        .unwrap_or(path)
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(suffix);
    name.into()
}

/// Enough to tell that a file has been written again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    pub(crate) modified: SystemTime,
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let found = fs::metadata(path).ok()?;
        Some(Self {
            size: found.len(),
            modified: found.modified().ok()?,
        })
    }
}

/// Keeps other runs out until it is dropped.
pub(crate) struct Lock(#[expect(dead_code, reason = "closing it releases the lock")] File);

impl Lock {
    pub(crate) fn take(path: &Path, host: &dyn Host) -> Result<Self> {
        let mut told = false;
        loop {
            // Opened afresh each time, since the holder may be `clean`, which removes it.
            path.parent().map(create_folder).transpose()?;
            let file = File::options()
                .create(true)
                .append(true)
                .open(path)
                .during("create", path)?;
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(error).during("lock", path),
                Err(TryLockError::WouldBlock) if !std::mem::replace(&mut told, true) => {
                    host.note(&format!(
                        "waiting for another run in this checkout to release {}",
                        path.display()
                    ));
                }
                // A blocking wait would not notice Ctrl-C.
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
            }
            host.check_cancelled()?;
        }
    }
}

/// Whether insta, or we, write this file when a snapshot does not match.
pub(crate) fn is_pending_snapshot(path: &Path) -> bool {
    let name = file_name(path);
    name.ends_with(".pending-snap")
        || name.ends_with(".snap.new")
        || name.contains(".snap.new.")
        || name.ends_with(".effects.new")
}
