//! Reading within a limit, and writing so that a file is always wholly old or wholly new.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytesize::ByteSize;

use crate::system::limits::{SIZE_LIMIT, SOURCE_LIMIT};
use crate::system::{Host, IoContext, Result};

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
    Ok(crate::system::text::without_bom(&read_text(path, SOURCE_LIMIT)?).replace("\r\n", "\n"))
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
    path.with_file_name(format!(".covsnap-{}.tmp", crate::system::Digest::of(name)))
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

/// Enough to tell that a file has been written again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct FileStamp {
    pub(crate) size: u64,
    pub(crate) modified: SystemTime,
}

impl FileStamp {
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
