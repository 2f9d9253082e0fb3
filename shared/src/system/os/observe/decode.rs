//! Turning a stopped system call and its arguments into a [`Call`].

use std::io;

use super::caller::Caller;
use super::syscalls::{self, FileArgs, Link, Syscall, WRITING_FLAGS};
use crate::system::os::call::{Address, Call, FileChange};

/// Describes a system call, or returns `None` if there is nothing to ask the observer about.
pub(super) fn call(syscall: Syscall, caller: &Caller) -> io::Result<Option<Call>> {
    match syscall {
        Syscall::Open { file, flags } => open(caller, file, caller.args[flags] as i32),
        Syscall::OpenAt2 => {
            // The flags are the first field of `struct open_how`.
            let [_folder, _path, open_how, ..] = caller.args;
            let [flags] = caller.read_words(open_how)?;
            open(caller, syscalls::at(0, Link::Follow), flags as i32)
        }
        // A write that cannot be placed can be neither judged nor recorded.
        Syscall::OpenByHandle => Err(io::Error::new(
            io::ErrorKind::PermissionDenied,
            "open_by_handle_at names the file to write by no path",
        )),
        Syscall::Ioctl => {
            let path = caller.path(syscalls::DESCRIPTOR)?;
            Ok(Some(Call::File(FileChange::Change, path)))
        }
        Syscall::File(change, file) => Ok(Some(Call::File(change, caller.path(file)?))),
        Syscall::Rename { from, to } => Ok(Some(Call::Rename {
            from: caller.path(from)?,
            to: caller.path(to)?,
        })),
        Syscall::HardLink { original, name } => Ok(Some(Call::HardLink {
            original: caller.path(original)?,
            name: caller.path(name)?,
        })),
        Syscall::Run { program, argv } => Ok(Some(Call::Run {
            program: caller.path(program)?,
            args: caller.program_arguments(caller.args[argv])?,
        })),
        Syscall::Bind => bind(caller),
        Syscall::Connect => connect(caller),
        // One send can hold several calls, so `sending` describes those.
        Syscall::Send(_) | Syscall::Transfer { .. } => Ok(None),
    }
}

fn open(caller: &Caller, mut file: FileArgs, flags: i32) -> io::Result<Option<Call>> {
    let Some(change) = change_by_open(flags) else {
        return Ok(None);
    };
    if has_all(flags, libc::O_TMPFILE) {
        // The path is that of a folder, and the new file has no name.
        let path = caller.path(file)?.join("unnamed");
        return Ok(Some(Call::File(change, path)));
    }
    file.link = if change == FileChange::CreateNew || has_all(flags, libc::O_NOFOLLOW) {
        Link::NoFollow
    } else {
        Link::Follow
    };
    Ok(Some(Call::File(change, caller.path(file)?)))
}

/// Returns what `open` does to a file with these flags, or `None` if it cannot change the file.
pub(super) fn change_by_open(flags: i32) -> Option<FileChange> {
    if flags & WRITING_FLAGS == 0 || has_all(flags, libc::O_PATH) {
        None
    } else if has_all(flags, libc::O_TMPFILE) || has_all(flags, libc::O_CREAT | libc::O_EXCL) {
        Some(FileChange::CreateNew)
    } else if has_all(flags, libc::O_CREAT | libc::O_TRUNC) {
        Some(FileChange::Create)
    } else if has_all(flags, libc::O_CREAT) {
        Some(FileChange::ChangeOrCreate)
    } else {
        Some(FileChange::Change)
    }
}

fn has_all(flags: i32, wanted: i32) -> bool {
    flags & wanted == wanted
}

/// Binding matters only where it creates a file, which it does for a Unix socket with a path.
fn bind(caller: &Caller) -> io::Result<Option<Call>> {
    let [_socket, pointer, size, ..] = caller.args;
    match caller.socket_address(pointer, size)? {
        Some(Address::Unix(path)) if path.has_root() => {
            Ok(Some(Call::File(FileChange::Create, path)))
        }
        _ => Ok(None),
    }
}

fn connect(caller: &Caller) -> io::Result<Option<Call>> {
    let [_socket, pointer, size, ..] = caller.args;
    let socket = caller.socket_id()?;
    let to = caller.socket_address(pointer, size)?;
    let (Some(socket), Some(to)) = (socket, to) else {
        return Ok(None);
    };
    Ok(Some(Call::Connect {
        socket,
        transport: caller.transport(),
        to,
    }))
}

#[cfg(test)]
mod tests {
    use libc::{O_APPEND, O_CREAT, O_EXCL, O_PATH, O_RDONLY, O_RDWR, O_TMPFILE, O_TRUNC, O_WRONLY};

    use super::*;

    #[track_caller]
    fn check(flags: i32, expected: Option<FileChange>) {
        assert_eq!(change_by_open(flags), expected);
    }

    #[test]
    fn an_open_that_cannot_write_changes_nothing() {
        check(O_RDONLY, None);
        check(O_WRONLY | O_PATH, None);
    }

    #[test]
    fn the_flags_of_an_open_say_how_it_changes_the_file() {
        check(O_RDWR, Some(FileChange::Change));
        check(O_RDONLY | O_TRUNC, Some(FileChange::Change));
        check(O_CREAT | O_APPEND, Some(FileChange::ChangeOrCreate));
        check(O_CREAT | O_TRUNC, Some(FileChange::Create));
        check(O_CREAT | O_TRUNC | O_EXCL, Some(FileChange::CreateNew));
        check(O_RDWR | O_TMPFILE, Some(FileChange::CreateNew));
    }
}
