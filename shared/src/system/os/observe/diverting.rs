//! Asks a [`Diverter`] about a stopped call, and gives the caller another file where it says to.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::c_long;
use rustix::fs::{Mode, OFlags};

use super::caller::Caller;
use super::decode::change_by_open;
use super::seccomp::Answer;
use super::syscalls::{self, Link, Syscall};
use crate::system::os::call::FileChange;
use crate::system::os::observer::{Diversion, Diverter, FileUse};

/// What a call is about to do to files.
struct Request {
    file_use: FileUse,
    paths: Vec<PathBuf>,
    /// The flags of the call, if it opens a file.
    flags: i32,
}

/// Answers a call, or returns `None` if the diverter leaves it alone.
pub(super) fn answer(
    number: c_long,
    caller: &Caller,
    diverter: &mut dyn Diverter,
) -> Option<Answer> {
    let request = match request(syscalls::by_number(number)?, caller) {
        Ok(request) => request?,
        // A call that cannot be read might be a write that must not happen.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            return Some(Answer::REFUSED);
        }
        // Either the caller is gone, or the kernel will itself refuse the call.
        Err(_) => return None,
    };
    let command = command_of(caller.thread);
    for path in &request.paths {
        match diverter.divert(request.file_use, path, &command) {
            Diversion::None => {}
            Diversion::To(other) => return Some(open(&other, request.flags)),
            Diversion::Skip => return Some(Answer::Return(0)),
            Diversion::Refuse => return Some(Answer::REFUSED),
        }
    }
    None
}

fn request(syscall: Syscall, caller: &Caller) -> io::Result<Option<Request>> {
    let (file_use, files, flags) = match syscall {
        Syscall::Open { file, flags } => {
            let flags = caller.args[flags] as i32;
            (use_by_open(flags), vec![file], flags)
        }
        Syscall::OpenAt2 => {
            // The flags are the first field of `struct open_how`.
            let [_folder, _path, open_how, ..] = caller.args;
            let [flags] = caller.read_words(open_how)?;
            let file = syscalls::at(0, Link::Follow);
            (use_by_open(flags as i32), vec![file], flags as i32)
        }
        Syscall::File(FileChange::CreateFolder, file) => (FileUse::CreateFolder, vec![file], 0),
        Syscall::File(FileChange::Remove, file) => (FileUse::Remove, vec![file], 0),
        Syscall::Rename { from, to } => (FileUse::Remove, vec![from, to], 0),
        _ => return Ok(None),
    };
    let mut paths = Vec::new();
    for file in files {
        paths.push(caller.path(file)?);
    }
    Ok(Some(Request {
        file_use,
        paths,
        flags,
    }))
}

fn use_by_open(flags: i32) -> FileUse {
    match change_by_open(flags) {
        None => FileUse::Read,
        Some(_) if flags & libc::O_TRUNC != 0 => FileUse::Replace,
        Some(_) => FileUse::Write,
    }
}

/// The program and the arguments of a thread's process. There are none if it is gone.
fn command_of(thread: u32) -> Vec<PathBuf> {
    let line = fs::read(format!("/proc/{thread}/cmdline")).unwrap_or_default();
    let words = line.split(|&byte| byte == 0);
    words.map(|word| OsStr::from_bytes(word).into()).collect()
}

/// Opens a file in the way that the caller wanted to open its own.
fn open(path: &Path, flags: i32) -> Answer {
    let our_flags = OFlags::from_bits_retain(flags as u32) | OFlags::CLOEXEC;
    match rustix::fs::open(path, our_flags, Mode::RUSR | Mode::WUSR) {
        Ok(file) => Answer::Give {
            file,
            closes_on_exec: flags & libc::O_CLOEXEC != 0,
        },
        Err(errno) => Answer::Fail(errno.raw_os_error()),
    }
}
