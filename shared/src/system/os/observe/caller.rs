//! Reading the memory and the descriptors of a thread that is stopped at a call.

use std::ffi::OsStr;
use std::io::{self, IoSliceMut};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use rustix::fs::getxattr;
use rustix::process::{PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::sockaddr;
use super::syscalls::{FileArgs, Link};
use crate::system::os::call::{Address, Transport};
use crate::system::os::real_path::real_path;

/// The size of a pointer or a `size_t` in the caller.
const WORD_SIZE: usize = size_of::<u64>();
/// No system has smaller pages than this.
const PAGE_SIZE: u64 = 4096;
/// How many bytes of a string are read at a time.
const STRING_PIECE_SIZE: u64 = 512;
/// How many bytes of a path or of a program's argument are kept.
const MAX_STRING_SIZE: usize = 8 << 10;
/// How many entries of `argv` are read. An ellipsis stands for the rest.
const MAX_ARGUMENTS: usize = 256;
/// No socket address is larger than this.
const MAX_ADDRESS_SIZE: usize = size_of::<libc::sockaddr_storage>();

/// A thread that is stopped at a system call.
pub(super) struct Caller {
    pub(super) thread: u32,
    pub(super) process: u32,
    /// The arguments of the system call.
    pub(super) args: [u64; 6],
}

impl Caller {
    /// Reads exactly `size` bytes of the caller's memory.
    pub(super) fn read_bytes(&self, pointer: u64, size: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; size];
        let thread = nix::unistd::Pid::from_raw(self.thread as i32);
        let remote = RemoteIoVec {
            base: pointer as usize,
            len: size,
        };
        let read = process_vm_readv(thread, &mut [IoSliceMut::new(&mut bytes)], &[remote])?;
        if read != size {
            return Err(io::Error::from_raw_os_error(libc::EFAULT));
        }
        Ok(bytes)
    }

    /// Reads `N` consecutive 64-bit words of the caller's memory.
    pub(super) fn read_words<const N: usize>(&self, pointer: u64) -> io::Result<[u64; N]> {
        let bytes = self.read_bytes(pointer, WORD_SIZE * N)?;
        let (words, _) = bytes.as_chunks();
        Ok(std::array::from_fn(|index| {
            u64::from_ne_bytes(words[index])
        }))
    }

    /// Reads a C string, without its final zero.
    fn read_string(&self, mut pointer: u64) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < MAX_STRING_SIZE {
            // A read that crosses into a missing page fails as a whole, so none crosses a page.
            let left_in_page = PAGE_SIZE - pointer % PAGE_SIZE;
            let piece = self.read_bytes(pointer, left_in_page.min(STRING_PIECE_SIZE) as usize)?;
            if let Some(end) = memchr::memchr(0, &piece) {
                text.extend_from_slice(&piece[..end]);
                break;
            }
            text.extend_from_slice(&piece);
            pointer += piece.len() as u64;
        }
        text.truncate(MAX_STRING_SIZE);
        Ok(text)
    }

    /// Reads the `argv` of a program that is being started, without the program's name.
    pub(super) fn program_arguments(&self, argv: u64) -> io::Result<Vec<String>> {
        let mut arguments = Vec::new();
        if argv == 0 {
            return Ok(arguments);
        }
        for index in 0..=MAX_ARGUMENTS {
            let [pointer] = self.read_words(argv.wrapping_add((WORD_SIZE * index) as u64))?;
            if pointer == 0 {
                break;
            }
            if index == MAX_ARGUMENTS {
                arguments.push("…".to_owned());
            } else if index > 0 {
                let argument = self.read_string(pointer)?;
                arguments.push(String::from_utf8_lossy(&argument).into_owned());
            }
        }
        Ok(arguments)
    }

    /// Returns the path among the arguments, which is empty if they have none.
    pub(super) fn given_path(&self, file: FileArgs) -> io::Result<Vec<u8>> {
        match file.path {
            Some(index) if self.args[index] != 0 => self.read_string(self.args[index]),
            _ => Ok(Vec::new()),
        }
    }

    fn descriptor_of(&self, file: FileArgs) -> i32 {
        match file.descriptor {
            Some(index) => self.args[index] as i32,
            None => libc::AT_FDCWD,
        }
    }

    /// Makes the [`given_path`](Self::given_path) absolute, and leaves its links as they are.
    pub(super) fn absolute_path(&self, file: FileArgs, given: &[u8]) -> io::Result<PathBuf> {
        let path = Path::new(OsStr::from_bytes(given));
        if path.has_root() {
            return Ok(path.to_owned());
        }
        let mut absolute = self.descriptor_link(self.descriptor_of(file)).read_link()?;
        absolute.extend(path.iter().filter(|&part| part != "."));
        Ok(absolute)
    }

    /// Returns the real path of the file that the arguments name.
    pub(super) fn path(&self, file: FileArgs) -> io::Result<PathBuf> {
        let given = self.given_path(file)?;
        let descriptor = self.descriptor_of(file);
        if given.is_empty() && descriptor == libc::AT_FDCWD {
            return Err(io::ErrorKind::NotFound.into());
        }
        let path = self.path_from(descriptor, &given);
        // With an empty path, the last part is the descriptor's own link in `/proc`.
        let follows_last_part = given.is_empty() || self.follows(file.link);
        if !follows_last_part
            && let Some(parent) = path.parent()
            && let Some(last_part) = path.file_name()
        {
            return Ok(self.resolve(parent).join(last_part));
        }
        Ok(self.resolve(&path))
    }

    fn follows(&self, link: Link) -> bool {
        match link {
            Link::Follow => true,
            Link::NoFollow => false,
            Link::FollowUnlessFlag(flags) => {
                self.args[flags] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0
            }
        }
    }

    /// Returns the link in `/proc` through which we reach a descriptor of the caller.
    fn descriptor_link(&self, descriptor: i32) -> PathBuf {
        if descriptor == libc::AT_FDCWD {
            format!("/proc/{}/cwd", self.thread).into()
        } else {
            format!("/proc/{}/fd/{descriptor}", self.thread).into()
        }
    }

    /// Makes a path absolute. A relative one starts from a descriptor of the caller.
    fn path_from(&self, descriptor: i32, given: &[u8]) -> PathBuf {
        self.descriptor_link(descriptor)
            .join(OsStr::from_bytes(given))
    }

    /// Resolves links and `..` as the caller would.
    fn resolve(&self, path: &Path) -> PathBuf {
        real_path(path, Some(self.thread))
    }

    /// Reads a socket address. Returns `None` if it leads nowhere, or only to the kernel.
    pub(super) fn socket_address(&self, pointer: u64, size: u64) -> io::Result<Option<Address>> {
        let size = if pointer == 0 {
            0
        } else {
            // The size is a 32-bit `socklen_t`, so the upper half of the word means nothing.
            (size as u32 as usize).min(MAX_ADDRESS_SIZE)
        };
        let bytes = self.read_bytes(pointer, size)?;
        Ok(sockaddr::parse(&bytes, |path| {
            self.resolve(&self.path_from(libc::AT_FDCWD, path))
        }))
    }

    /// Every call on a socket takes the socket's descriptor as its first argument.
    fn socket_descriptor(&self) -> i32 {
        self.args[0] as i32
    }

    /// Returns the inode of the call's socket, which is the same in every process that has the
    /// socket. Returns `None` if the descriptor is some other kind of file.
    pub(super) fn socket_id(&self) -> io::Result<Option<u64>> {
        self.socket_id_of(self.socket_descriptor())
    }

    /// Like [`Self::socket_id`], for any descriptor of the caller.
    pub(super) fn socket_id_of(&self, descriptor: i32) -> io::Result<Option<u64>> {
        let metadata = self.descriptor_link(descriptor).metadata()?;
        Ok(metadata.file_type().is_socket().then(|| metadata.ino()))
    }

    /// Returns how the call's socket carries its bytes, going by the name of its protocol.
    pub(super) fn transport(&self) -> Transport {
        const MAX_PROTOCOL_NAME: usize = 32;
        let mut protocol = [0u8; MAX_PROTOCOL_NAME];
        let link = self.descriptor_link(self.socket_descriptor());
        _ = getxattr(link, "system.sockprotoname", &mut protocol[..]);
        if protocol.starts_with(b"UDP") || protocol.starts_with(b"PING") {
            Transport::Datagrams
        } else {
            Transport::Stream
        }
    }

    /// Returns a descriptor of our own for the call's socket. Some containers forbid this.
    pub(super) fn duplicate_socket(&self) -> Option<OwnedFd> {
        let pid = rustix::process::Pid::from_raw(self.process as i32)?;
        let process = pidfd_open(pid, PidfdFlags::empty()).ok()?;
        pidfd_getfd(process, self.socket_descriptor(), PidfdGetfdFlags::empty()).ok()
    }
}
