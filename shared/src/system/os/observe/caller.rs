//! A thread that is stopped in a call: its memory, its descriptors, and what its arguments name.

use std::ffi::OsStr;
use std::io::{self, IoSliceMut};
use std::net::{Ipv6Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use rustix::process::{PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::calls::{Link, Name};
use crate::system::os::{Address, Transport, real_path};

/// No system has smaller pages, and a read that crosses into a missing one fails whole.
const PAGE: u64 = 4096;
/// How much of one argument of a program is read, and how many of them.
const ARGUMENT_LIMIT: usize = 8 << 10;
const ARGUMENTS: u64 = 256;

pub(super) struct Caller {
    pub(super) thread: u32,
    pub(super) process: u32,
    pub(super) args: [u64; 6],
}

impl Caller {
    pub(super) fn bytes(&self, address: u64, size: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; size];
        let (thread, remote) = (
            nix::unistd::Pid::from_raw(self.thread as i32),
            [RemoteIoVec {
                base: address as usize,
                len: size,
            }],
        );
        let read = process_vm_readv(thread, &mut [IoSliceMut::new(&mut bytes)], &remote)?;
        if read == size {
            Ok(bytes)
        } else {
            Err(io::Error::from_raw_os_error(libc::EFAULT))
        }
    }

    pub(super) fn words<const N: usize>(&self, address: u64) -> io::Result<[u64; N]> {
        let bytes = self.bytes(address, 8 * N)?;
        Ok(std::array::from_fn(|index| {
            u64::from_ne_bytes(bytes.as_chunks().0[index])
        }))
    }

    fn string(&self, mut address: u64) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < ARGUMENT_LIMIT {
            let piece = self.bytes(address, (PAGE - address % PAGE).min(512) as usize)?;
            let end = memchr::memchr(0, &piece);
            text.extend_from_slice(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                break;
            }
            address += piece.len() as u64;
        }
        text.truncate(ARGUMENT_LIMIT);
        Ok(text)
    }

    /// A program's arguments, less its name.
    pub(super) fn arguments(&self, list: u64) -> io::Result<Vec<String>> {
        let mut arguments = Vec::new();
        for index in (0..=ARGUMENTS).take_while(|_| list != 0) {
            match self.words(list.wrapping_add(8 * index))? {
                [0] => break,
                [_] if index == 0 => {}
                [_] if index == ARGUMENTS => arguments.push("…".to_owned()),
                [pointer] => {
                    arguments.push(String::from_utf8_lossy(&self.string(pointer)?).into_owned())
                }
            }
        }
        Ok(arguments)
    }

    fn descriptor_path(&self, index: usize) -> PathBuf {
        match self.args[index] as i32 {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread).into(),
            descriptor => format!("/proc/{}/fd/{descriptor}", self.thread).into(),
        }
    }

    pub(super) fn path(&self, name: Name) -> io::Result<PathBuf> {
        let pointer = name
            .path
            .map(|index| self.args[index])
            .filter(|&pointer| pointer != 0);
        let given = pointer
            .map(|pointer| self.string(pointer))
            .transpose()?
            .unwrap_or_default();
        let follows = match name.link {
            Link::Follows => true,
            Link::Stays => false,
            Link::FollowsUnless(flags) => self.args[flags] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0,
        };
        let folder = name
            .folder
            .filter(|&index| self.args[index] as i32 != libc::AT_FDCWD);
        if given.is_empty() && folder.is_none() {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(self.resolve(
            &given,
            folder,
            if follows || given.is_empty() {
                Link::Follows
            } else {
                Link::Stays
            },
        ))
    }

    pub(super) fn resolve(&self, given: &[u8], folder: Option<usize>, link: Link) -> PathBuf {
        let start = folder.map_or_else(
            || format!("/proc/{}/cwd", self.thread).into(),
            |index| self.descriptor_path(index),
        );
        let path = start.join(Path::new(OsStr::from_bytes(given)));
        match (link, path.parent(), path.file_name()) {
            (Link::Stays, Some(parent), Some(last)) => {
                real_path(parent, Some(self.thread)).join(last)
            }
            _ => real_path(&path, Some(self.thread)),
        }
    }

    /// `None` for one that leads nowhere, or only to the kernel.
    pub(super) fn address(&self, pointer: u64, size: u64) -> io::Result<Option<Address>> {
        let bytes = self.bytes(
            pointer,
            if pointer == 0 {
                0
            } else {
                (size as u32).min(128) as usize
            },
        )?;
        let Some((&family, rest)) = bytes.split_first_chunk() else {
            return Ok(None);
        };
        let port = rest
            .first_chunk()
            .map_or(0, |&port| u16::from_be_bytes(port));
        let ip = |ip: std::net::IpAddr| Address::Ip(SocketAddr::new(ip, port));
        Ok(match (i32::from(u16::from_ne_bytes(family)), rest) {
            (libc::AF_UNSPEC | libc::AF_NETLINK, _) | (libc::AF_UNIX, []) => None,
            (libc::AF_INET, _) => rest
                .get(2..)
                .and_then(<[u8]>::first_chunk::<4>)
                .map(|&v4| ip(v4.into())),
            (libc::AF_INET6, _) => rest
                .get(6..)
                .and_then(<[u8]>::first_chunk::<16>)
                .map(|&v6| ip(Ipv6Addr::from(v6).to_canonical())),
            (libc::AF_UNIX, [0, name @ ..]) => Some(Address::Unix(
                format!("@{}", String::from_utf8_lossy(name)).into(),
            )),
            (libc::AF_UNIX, path) => {
                let path = &path[..memchr::memchr(0, path).unwrap_or(path.len())];
                Some(Address::Unix(self.resolve(path, None, Link::Follows)))
            }
            (other, _) => Some(Address::Other(other as u16)),
        })
    }

    /// What the first argument's socket is known by in every process that has it. `None` for any other file.
    pub(super) fn socket(&self) -> io::Result<Option<u64>> {
        let found = self.descriptor_path(0).metadata()?;
        Ok((found.mode() & libc::S_IFMT == libc::S_IFSOCK).then(|| found.ino()))
    }

    pub(super) fn transport(&self) -> Transport {
        let mut name = [0u8; 32];
        _ = rustix::fs::getxattr(
            self.descriptor_path(0),
            "system.sockprotoname",
            &mut name[..],
        );
        if name.starts_with(b"UDP") || name.starts_with(b"PING") {
            Transport::Datagrams
        } else {
            Transport::Stream
        }
    }

    /// Our own descriptor for the first argument's socket. Some containers forbid this.
    pub(super) fn borrow_socket(&self) -> Option<OwnedFd> {
        let process = pidfd_open(
            rustix::process::Pid::from_raw(self.process as i32)?,
            PidfdFlags::empty(),
        )
        .ok()?;
        pidfd_getfd(process, self.args[0] as i32, PidfdGetfdFlags::empty()).ok()
    }
}
