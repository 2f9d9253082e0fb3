//! Turning a stopped system call into the files that it makes the process depend on.

use std::io;
use std::path::PathBuf;

use libc::c_long;

use super::caller::Caller;
use super::syscalls::{self, DESCRIPTOR, FileArgs, Link::Follow, Syscall, at, path};
use crate::system::os::observer::Access;

/// The `libc` crate lacks this number on some targets. It is the same everywhere.
const FACCESSAT2: c_long = 439;

/// The calls that only ask about a file, and that every architecture has.
const COMMON: &[(c_long, Access, FileArgs)] = &[
    (libc::SYS_statx, Access::Look, at(0, Follow)),
    (libc::SYS_newfstatat, Access::Look, at(0, Follow)),
    (libc::SYS_faccessat, Access::Find, at(0, Follow)),
    (FACCESSAT2, Access::Find, at(0, Follow)),
    (libc::SYS_readlinkat, Access::Find, at(0, Follow)),
    (libc::SYS_chdir, Access::Find, path(0, Follow)),
    (libc::SYS_getdents64, Access::List, DESCRIPTOR),
];

#[cfg(target_arch = "x86_64")]
const LEGACY: &[(c_long, Access, FileArgs)] = &[
    (libc::SYS_stat, Access::Look, path(0, Follow)),
    (libc::SYS_lstat, Access::Look, path(0, Follow)),
    (libc::SYS_access, Access::Find, path(0, Follow)),
    (libc::SYS_readlink, Access::Find, path(0, Follow)),
    (libc::SYS_getdents, Access::List, DESCRIPTOR),
];
#[cfg(not(target_arch = "x86_64"))]
const LEGACY: &[(c_long, Access, FileArgs)] = &[];

/// The number of every call whose result can depend on a file that it names.
pub(super) fn numbers() -> Vec<c_long> {
    let mut numbers: Vec<c_long> = COMMON.iter().chain(LEGACY).map(|row| row.0).collect();
    for (number, syscall) in syscalls::all() {
        let names_file = match syscall {
            Syscall::File(_, file) => file.path.is_some(),
            Syscall::Open { .. }
            | Syscall::OpenAt2
            | Syscall::OpenByHandle
            | Syscall::Rename { .. }
            | Syscall::HardLink { .. }
            | Syscall::Run { .. } => true,
            _ => false,
        };
        if names_file {
            numbers.push(number);
        }
    }
    numbers
}

/// The files that a call depends on. It fails with `PermissionDenied` if they cannot be known.
pub(super) fn accesses(number: c_long, caller: &Caller) -> io::Result<Vec<(Access, PathBuf)>> {
    let asking = COMMON.iter().chain(LEGACY).find(|row| row.0 == number);
    let files = match (asking, syscalls::by_number(number)) {
        (Some(&(_, access, file)), _) => vec![(access, file)],
        (_, Some(Syscall::Open { file, flags })) => vec![(by_open(caller.args[flags]), file)],
        (_, Some(Syscall::OpenAt2)) => vec![(Access::Read, at(0, Follow))],
        // A change can fail because of what is there.
        (_, Some(Syscall::File(_, file))) => vec![(Access::Look, file)],
        (_, Some(Syscall::Rename { from, to })) => vec![(Access::Read, from), (Access::Look, to)],
        (_, Some(Syscall::HardLink { original, name })) => {
            vec![(Access::Read, original), (Access::Look, name)]
        }
        (_, Some(Syscall::Run { program, .. })) => vec![(Access::Run, program)],
        (_, Some(Syscall::OpenByHandle)) => return Err(io::ErrorKind::PermissionDenied.into()),
        _ => Vec::new(),
    };

    let mut found = Vec::new();
    for (access, file) in files {
        let given = caller.given_path(file)?;
        // A file that is named by its descriptor was seen when it was opened.
        if !given.is_empty() || !matches!(access, Access::Find | Access::Look) {
            found.push((access, caller.absolute_path(file, &given)?));
        }
    }
    Ok(found)
}

/// Opening shows what a file holds, unless it is only for writing.
fn by_open(flags: u64) -> Access {
    match flags as i32 & (libc::O_WRONLY | libc::O_RDWR) {
        libc::O_WRONLY => Access::Look,
        _ => Access::Read,
    }
}
