//! The system calls that a process is stopped at, and which argument of each means what.
//!
//! Every `usize` in this file is the index of an argument.

use libc::c_long;

use self::Link::{Follow, FollowUnlessFlag, NoFollow};
use self::Syscall::{Bind, Connect, File, OpenAt2, Transfer};
use crate::system::os::call::FileChange::{self, Change, Create, CreateFolder, CreateNew, Remove};
use crate::system::os::observer::Interest;

/// The flags with which `open` can change a file.
pub(super) const WRITING_FLAGS: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// The requests with which `ioctl` changes a file that need not be open for writing. Their numbers
/// are the same on both architectures.
pub(super) const CHANGING_IOCTLS: [u32; 8] = [
    0x4008_6602, // FS_IOC_SETFLAGS
    0x401c_5820, // FS_IOC_FSSETXATTR
    0x4008_7602, // FS_IOC_SETVERSION
    0x4008_6604, // EXT4_IOC_SETVERSION
    0x4080_6685, // FS_IOC_ENABLE_VERITY
    0x800c_6613, // FS_IOC_SET_ENCRYPTION_POLICY
    0x4008_941a, // BTRFS_IOC_SUBVOL_SETFLAGS
    0x4004_7211, // FAT_IOCTL_SET_ATTRIBUTES
];

/// What a system call does, and where its arguments are.
#[derive(Clone, Copy)]
pub(super) enum Syscall {
    Open {
        file: FileArgs,
        flags: usize,
    },
    /// `openat2`, whose flags are behind a pointer.
    OpenAt2,
    /// `open_by_handle_at`, which names its file by no path.
    OpenByHandle,
    /// `ioctl`, which is stopped only for [`CHANGING_IOCTLS`].
    Ioctl,
    File(FileChange, FileArgs),
    Rename {
        from: FileArgs,
        to: FileArgs,
    },
    HardLink {
        original: FileArgs,
        name: FileArgs,
    },
    Run {
        program: FileArgs,
        argv: usize,
    },
    Bind,
    Connect,
    Send(SendKind),
    /// The kernel copies bytes to a descriptor, so they are never in the caller's memory.
    Transfer {
        to: usize,
    },
}

/// The system calls that can put bytes on a socket.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SendKind {
    /// `write(fd, buffer, size)`
    Write,
    /// `writev(fd, buffers, count)`
    WriteVector,
    /// `pwritev2(fd, buffers, count, offset, _, flags)`, which a socket takes with an offset of -1
    WriteVectorAt,
    /// `sendto(fd, buffer, size, flags, address, address_size)`
    SendTo,
    /// `sendmsg(fd, message, flags)`
    SendMessage,
    /// `sendmmsg(fd, messages, count, flags)`
    SendMessages,
}

impl SendKind {
    /// Whether the call can say where its bytes go.
    pub(super) fn takes_address(self) -> bool {
        matches!(self, Self::SendTo | Self::SendMessage | Self::SendMessages)
    }
}

/// The arguments that name a file.
#[derive(Clone, Copy)]
pub(super) struct FileArgs {
    /// The descriptor that a relative path starts from. If the path is missing or empty, this is
    /// the file itself.
    pub(super) descriptor: Option<usize>,
    pub(super) path: Option<usize>,
    pub(super) link: Link,
}

/// What a call does if the last part of its path is a symbolic link.
#[derive(Clone, Copy)]
pub(super) enum Link {
    Follow,
    NoFollow,
    /// The call follows the link unless this argument has `AT_SYMLINK_NOFOLLOW`.
    FollowUnlessFlag(usize),
}

/// Looks a system call up by its number.
pub(super) fn by_number(number: c_long) -> Option<Syscall> {
    all()
        .find(|&(known, _)| known == number)
        .map(|(_, syscall)| syscall)
}

/// Lists the system calls that an interest covers, with their numbers.
pub(super) fn covered_by(interest: Interest) -> impl Iterator<Item = (c_long, Syscall)> {
    all().filter(move |(_, syscall)| syscall.is_covered_by(interest))
}

pub(super) fn all() -> impl Iterator<Item = (c_long, Syscall)> {
    COMMON.iter().chain(LEGACY).copied()
}

impl Syscall {
    pub(super) fn is_covered_by(self, interest: Interest) -> bool {
        match self {
            Self::Open { .. }
            | Self::OpenAt2
            | Self::OpenByHandle
            | Self::Ioctl
            | Self::File(..)
            | Self::Rename { .. }
            | Self::HardLink { .. }
            | Self::Bind => interest.files,
            Self::Run { .. } => interest.programs,
            Self::Connect => interest.addresses,
            Self::Send(kind) if kind.takes_address() => interest.addresses,
            Self::Send(_) | Self::Transfer { .. } => interest.data,
        }
    }
}

/// A file that is named by a path alone.
pub(super) const fn path(path: usize, link: Link) -> FileArgs {
    FileArgs {
        descriptor: None,
        path: Some(path),
        link,
    }
}

/// A file that is named by a folder's descriptor and by the path in the next argument.
pub(super) const fn at(descriptor: usize, link: Link) -> FileArgs {
    FileArgs {
        descriptor: Some(descriptor),
        path: Some(descriptor + 1),
        link,
    }
}

/// A file that is named by the descriptor in the first argument.
pub(super) const DESCRIPTOR: FileArgs = FileArgs {
    descriptor: Some(0),
    path: None,
    link: Follow,
};

// These constructors keep each row of the tables on one line.

const fn open(file: FileArgs, flags: usize) -> Syscall {
    Syscall::Open { file, flags }
}

const fn rename(from: FileArgs, to: FileArgs) -> Syscall {
    Syscall::Rename { from, to }
}

const fn hard_link(original: FileArgs, name: FileArgs) -> Syscall {
    Syscall::HardLink { original, name }
}

const fn run(program: FileArgs, argv: usize) -> Syscall {
    Syscall::Run { program, argv }
}

// The `libc` crate lacks these numbers on some targets. The first four are the same everywhere.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;
#[cfg(target_arch = "x86_64")]
const SENDFILE: c_long = libc::SYS_sendfile;
#[cfg(target_arch = "aarch64")]
const SENDFILE: c_long = 71;
#[cfg(target_arch = "x86_64")]
const RENAMEAT: c_long = libc::SYS_renameat;
#[cfg(target_arch = "aarch64")]
const RENAMEAT: c_long = 38;

/// The calls that every architecture has.
const COMMON: &[(c_long, Syscall)] = &[
    (libc::SYS_openat, open(at(0, Follow), 2)),
    (libc::SYS_write, Syscall::Send(SendKind::Write)),
    (libc::SYS_writev, Syscall::Send(SendKind::WriteVector)),
    (libc::SYS_openat2, OpenAt2),
    (libc::SYS_open_by_handle_at, Syscall::OpenByHandle),
    (libc::SYS_ioctl, Syscall::Ioctl),
    (FILE_SETATTR, File(Change, at(0, FollowUnlessFlag(4)))),
    (libc::SYS_mkdirat, File(CreateFolder, at(0, NoFollow))),
    (libc::SYS_mknodat, File(CreateNew, at(0, NoFollow))),
    (libc::SYS_symlinkat, File(Create, at(1, NoFollow))),
    (libc::SYS_unlinkat, File(Remove, at(0, NoFollow))),
    (libc::SYS_truncate, File(Change, path(0, Follow))),
    (libc::SYS_fchmod, File(Change, DESCRIPTOR)),
    (libc::SYS_fchmodat, File(Change, at(0, Follow))),
    (FCHMODAT2, File(Change, at(0, FollowUnlessFlag(3)))),
    (libc::SYS_fchown, File(Change, DESCRIPTOR)),
    (libc::SYS_fchownat, File(Change, at(0, FollowUnlessFlag(4)))),
    (
        libc::SYS_utimensat,
        File(Change, at(0, FollowUnlessFlag(3))),
    ),
    (libc::SYS_setxattr, File(Change, path(0, Follow))),
    (libc::SYS_lsetxattr, File(Change, path(0, NoFollow))),
    (libc::SYS_fsetxattr, File(Change, DESCRIPTOR)),
    (SETXATTRAT, File(Change, at(0, FollowUnlessFlag(2)))),
    (libc::SYS_removexattr, File(Change, path(0, Follow))),
    (libc::SYS_lremovexattr, File(Change, path(0, NoFollow))),
    (libc::SYS_fremovexattr, File(Change, DESCRIPTOR)),
    (REMOVEXATTRAT, File(Change, at(0, FollowUnlessFlag(2)))),
    (RENAMEAT, rename(at(0, NoFollow), at(2, NoFollow))),
    (
        libc::SYS_renameat2,
        rename(at(0, NoFollow), at(2, NoFollow)),
    ),
    (libc::SYS_linkat, hard_link(at(0, Follow), at(2, NoFollow))),
    (libc::SYS_execve, run(path(0, NoFollow), 1)),
    (libc::SYS_execveat, run(at(0, NoFollow), 2)),
    (libc::SYS_bind, Bind),
    (libc::SYS_connect, Connect),
    (libc::SYS_sendto, Syscall::Send(SendKind::SendTo)),
    (libc::SYS_sendmsg, Syscall::Send(SendKind::SendMessage)),
    (libc::SYS_sendmmsg, Syscall::Send(SendKind::SendMessages)),
    (libc::SYS_pwritev2, Syscall::Send(SendKind::WriteVectorAt)),
    (SENDFILE, Transfer { to: 0 }),
    (libc::SYS_splice, Transfer { to: 2 }),
];

/// The calls that newer architectures lack, since they have only those that take a descriptor.
#[cfg(target_arch = "x86_64")]
const LEGACY: &[(c_long, Syscall)] = &[
    (libc::SYS_open, open(path(0, Follow), 1)),
    (libc::SYS_creat, File(Create, path(0, Follow))),
    (libc::SYS_mkdir, File(CreateFolder, path(0, NoFollow))),
    (libc::SYS_mknod, File(CreateNew, path(0, NoFollow))),
    (libc::SYS_symlink, File(Create, path(1, NoFollow))),
    (libc::SYS_unlink, File(Remove, path(0, NoFollow))),
    (libc::SYS_rmdir, File(Remove, path(0, NoFollow))),
    (libc::SYS_chmod, File(Change, path(0, Follow))),
    (libc::SYS_chown, File(Change, path(0, Follow))),
    (libc::SYS_lchown, File(Change, path(0, NoFollow))),
    (libc::SYS_utime, File(Change, path(0, Follow))),
    (libc::SYS_utimes, File(Change, path(0, Follow))),
    (libc::SYS_futimesat, File(Change, at(0, Follow))),
    (
        libc::SYS_rename,
        rename(path(0, NoFollow), path(1, NoFollow)),
    ),
    (
        libc::SYS_link,
        hard_link(path(0, Follow), path(1, NoFollow)),
    ),
];
#[cfg(not(target_arch = "x86_64"))]
const LEGACY: &[(c_long, Syscall)] = &[];
