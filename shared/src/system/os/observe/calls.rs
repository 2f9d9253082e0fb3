//! The system calls that a test is stopped at, and which argument of each is what.

use libc::c_long;

use crate::system::os::FileChange::{self, Change, Create, CreateFolder, CreateNew, Remove};
use crate::system::os::Interest;

/// A file, by the indices of the arguments that name it.
#[derive(Clone, Copy)]
pub(super) struct Name {
    /// The descriptor that the path starts from. With no path, or an empty one, it is the file itself.
    pub(super) folder: Option<usize>,
    pub(super) path: Option<usize>,
    pub(super) link: Link,
}

/// What a call does where the last part of its path is a symbolic link.
#[derive(Clone, Copy)]
pub(super) enum Link {
    Follows,
    Stays,
    /// It follows, unless this argument has `AT_SYMLINK_NOFOLLOW`.
    FollowsUnless(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Open {
        name: Name,
        flags: usize,
    },
    /// `openat2`, whose flags are behind a pointer.
    OpenHow,
    File(FileChange, Name),
    Rename(Name, Name),
    HardLink(Name, Name),
    Run {
        name: Name,
        args: usize,
    },
    Bind,
    Connect,
    Write,
    WriteVector,
    SendTo,
    SendMessage,
    SendMessages,
}

const fn path(path: usize, link: Link) -> Name {
    Name {
        folder: None,
        path: Some(path),
        link,
    }
}

pub(super) const fn at(folder: usize, link: Link) -> Name {
    Name {
        folder: Some(folder),
        path: Some(folder + 1),
        link,
    }
}

const DESCRIPTOR: Name = Name {
    folder: Some(0),
    path: None,
    link: Link::Follows,
};

// These have one number on every architecture, and the `libc` crate does not have them all.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
#[cfg(target_arch = "x86_64")]
const RENAMEAT: c_long = libc::SYS_renameat;
#[cfg(target_arch = "aarch64")]
const RENAMEAT: c_long = 38;

use Link::{Follows, FollowsUnless, Stays};

const COMMON: &[(c_long, Shape)] = &[
    (
        libc::SYS_openat,
        Shape::Open {
            name: at(0, Follows),
            flags: 2,
        },
    ),
    (libc::SYS_write, Shape::Write),
    (libc::SYS_writev, Shape::WriteVector),
    (libc::SYS_openat2, Shape::OpenHow),
    (libc::SYS_mkdirat, Shape::File(CreateFolder, at(0, Stays))),
    (libc::SYS_mknodat, Shape::File(CreateNew, at(0, Stays))),
    (libc::SYS_symlinkat, Shape::File(Create, at(1, Stays))),
    (libc::SYS_unlinkat, Shape::File(Remove, at(0, Stays))),
    (libc::SYS_truncate, Shape::File(Change, path(0, Follows))),
    (libc::SYS_fchmod, Shape::File(Change, DESCRIPTOR)),
    (libc::SYS_fchmodat, Shape::File(Change, at(0, Follows))),
    (FCHMODAT2, Shape::File(Change, at(0, FollowsUnless(3)))),
    (libc::SYS_fchown, Shape::File(Change, DESCRIPTOR)),
    (
        libc::SYS_fchownat,
        Shape::File(Change, at(0, FollowsUnless(4))),
    ),
    (
        libc::SYS_utimensat,
        Shape::File(Change, at(0, FollowsUnless(3))),
    ),
    (libc::SYS_setxattr, Shape::File(Change, path(0, Follows))),
    (libc::SYS_lsetxattr, Shape::File(Change, path(0, Stays))),
    (libc::SYS_fsetxattr, Shape::File(Change, DESCRIPTOR)),
    (SETXATTRAT, Shape::File(Change, at(0, FollowsUnless(2)))),
    (libc::SYS_removexattr, Shape::File(Change, path(0, Follows))),
    (libc::SYS_lremovexattr, Shape::File(Change, path(0, Stays))),
    (libc::SYS_fremovexattr, Shape::File(Change, DESCRIPTOR)),
    (REMOVEXATTRAT, Shape::File(Change, at(0, FollowsUnless(2)))),
    (RENAMEAT, Shape::Rename(at(0, Stays), at(2, Stays))),
    (
        libc::SYS_renameat2,
        Shape::Rename(at(0, Stays), at(2, Stays)),
    ),
    (
        libc::SYS_linkat,
        Shape::HardLink(at(0, Follows), at(2, Stays)),
    ),
    (
        libc::SYS_execve,
        Shape::Run {
            name: path(0, Stays),
            args: 1,
        },
    ),
    (
        libc::SYS_execveat,
        Shape::Run {
            name: at(0, Stays),
            args: 2,
        },
    ),
    (libc::SYS_bind, Shape::Bind),
    (libc::SYS_connect, Shape::Connect),
    (libc::SYS_sendto, Shape::SendTo),
    (libc::SYS_sendmsg, Shape::SendMessage),
    (libc::SYS_sendmmsg, Shape::SendMessages),
];

/// Newer architectures have only the calls that take a folder.
#[cfg(target_arch = "x86_64")]
const OLDER: &[(c_long, Shape)] = &[
    (
        libc::SYS_open,
        Shape::Open {
            name: path(0, Follows),
            flags: 1,
        },
    ),
    (libc::SYS_creat, Shape::File(Create, path(0, Follows))),
    (libc::SYS_mkdir, Shape::File(CreateFolder, path(0, Stays))),
    (libc::SYS_mknod, Shape::File(CreateNew, path(0, Stays))),
    (libc::SYS_symlink, Shape::File(Create, path(1, Stays))),
    (libc::SYS_unlink, Shape::File(Remove, path(0, Stays))),
    (libc::SYS_rmdir, Shape::File(Remove, path(0, Stays))),
    (libc::SYS_chmod, Shape::File(Change, path(0, Follows))),
    (libc::SYS_chown, Shape::File(Change, path(0, Follows))),
    (libc::SYS_lchown, Shape::File(Change, path(0, Stays))),
    (libc::SYS_utime, Shape::File(Change, path(0, Follows))),
    (libc::SYS_utimes, Shape::File(Change, path(0, Follows))),
    (libc::SYS_futimesat, Shape::File(Change, at(0, Follows))),
    (
        libc::SYS_rename,
        Shape::Rename(path(0, Stays), path(1, Stays)),
    ),
    (
        libc::SYS_link,
        Shape::HardLink(path(0, Follows), path(1, Stays)),
    ),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[(c_long, Shape)] = &[];

pub(super) fn shape(number: c_long) -> Option<Shape> {
    COMMON
        .iter()
        .chain(OLDER)
        .find_map(|&(known, shape)| (known == number).then_some(shape))
}

pub(super) fn wanted(interest: Interest) -> impl Iterator<Item = (c_long, Shape)> {
    COMMON
        .iter()
        .chain(OLDER)
        .copied()
        .filter(move |(_, shape)| match shape {
            Shape::Open { .. }
            | Shape::OpenHow
            | Shape::File(..)
            | Shape::Rename(..)
            | Shape::HardLink(..)
            | Shape::Bind => interest.files,
            Shape::Run { .. } => interest.programs,
            Shape::Connect | Shape::SendTo | Shape::SendMessage | Shape::SendMessages => {
                interest.addresses
            }
            Shape::Write | Shape::WriteVector => interest.data,
        })
}

/// The flags with which an `open` can change a file.
pub(super) const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
