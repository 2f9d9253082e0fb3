//! Reading within a limit, and writing so that a file is always wholly old or wholly new.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::error::{IoContext, Result};
use super::limits::{SIZE_LIMIT, SOURCE_LIMIT};
use super::text::without_bom;
use super::{os, paths};

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    read_within(path, SIZE_LIMIT).during("read", path)
}

/// Returns `None` when there is no such file.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match read_within(path, SIZE_LIMIT) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).during("read", path),
    }
}

/// Reads a file's text exactly as it is saved.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let bytes = read_within(path, limit).during("read", path)?;
    String::from_utf8(bytes)
        .map_err(io::Error::other)
        .during("read", path)
}

/// Reads a source file as rustc sees it: with no byte order mark, and LF for CRLF.
pub(crate) fn read_source(path: &Path) -> Result<String> {
    let saved = read_text(path, SOURCE_LIMIT)?;
    Ok(without_bom(&saved).replace("\r\n", "\n"))
}

fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large = || {
        let limit = ByteSize(limit);
        io::Error::other(format!("it is larger than the limit of {limit}"))
    };
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        return Err(too_large());
    }
    // A pipe has no size, and a file may grow, so the read is bounded too.
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Maps a binary into memory, so that only the parts that are looked at are read.
#[expect(unsafe_code, reason = "a binary can be gigabytes of debug info")]
pub(crate) fn map(path: &Path) -> Result<memmap2::Mmap> {
    let file = File::open(path).during("read", path)?;
    // SAFETY: linkers replace a file and do not write into it, and our lock keeps other builds out
    // of the folder.
    unsafe { memmap2::Mmap::map(&file) }.during("read", path)
}

/// Replaces a file in one step, and creates its folder if need be.
///
/// Its permissions stay, and a symbolic link is written through.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).during("write", path)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Ok(existing) = fs::metadata(path) else {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        return write_and_rename(path, bytes, None);
    };
    if !existing.is_file() {
        // A pipe or a device must be written to, not renamed over.
        return File::options().write(true).open(path)?.write_all(bytes);
    }
    let permissions = Some(existing.permissions());
    if path.is_symlink() {
        write_and_rename(&fs::canonicalize(path)?, bytes, permissions)
    } else {
        write_and_rename(path, bytes, permissions)
    }
}

fn write_and_rename(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let temporary = temporary_beside(path);
    let result = create(&temporary, bytes, permissions).and_then(|()| os::rename(&temporary, path));
    if result.is_err() {
        _ = fs::remove_file(&temporary);
    }
    result
}

fn create(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.set_permissions(permissions)?;
    }
    Ok(())
}

/// The temporary file through which a path is written.
///
/// The name is fixed, so that the next write takes away what a killed one left.
pub(crate) fn temporary_beside(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    path.with_file_name(format!(".covsnap-{}.tmp", Digest::of(name)))
}

/// Removes a file or a folder. It is no error if there is none.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => os::when_free(|| fs::remove_dir_all(path)),
        Ok(_) => os::when_free(|| fs::remove_file(path)),
        Err(_) => Ok(()),
    };
    removed.during("remove", path)
}

/// Makes sure that a folder exists and holds nothing.
pub(crate) fn empty_folder(path: &Path) -> Result<()> {
    remove(path)?;
    create_folder(path)
}

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).during("create", path)
}

/// Creates a folder that backups skip, as cargo creates `target`. One that exists is left as it is.
pub(crate) fn create_cache_folder(path: &Path) -> Result<()> {
    const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n\
                       # This folder is a cache. See https://bford.info/cachedir/\n";
    if path.exists() {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        create_folder(parent)?;
    }
    match fs::create_dir(path) {
        Ok(()) => write_file(&path.join("CACHEDIR.TAG"), TAG.as_bytes()),
        // Another run has just made it.
        Err(_) if path.is_dir() => Ok(()),
        Err(error) => Err(error).during("create", path),
    }
}

/// Resolves `.` and `..` as the system does. Only a link that a `..` leaves is followed.
pub(crate) fn resolve_dots(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            if resolved.is_absolute() && resolved.is_symlink() {
                resolved = os::real_path(&resolved, None);
            }
            resolved = paths::normalize(&resolved.join(part));
        } else if part != Component::CurDir {
            resolved.push(paths::plain(part));
        }
    }
    resolved
}

/// The paths in a folder, sorted. A missing folder holds nothing.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let Ok(listing) = fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut paths: Vec<PathBuf> = listing.flatten().map(|entry| entry.path()).collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// A file's size and time, which are enough to tell that it has been written again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FileStamp {
    pub(crate) size: u64,
    pub(crate) modified: SystemTime,
}

impl FileStamp {
    /// Returns `None` when there is no such file.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self {
            size: metadata.len(),
            modified: metadata.modified().ok()?,
        })
    }
}
