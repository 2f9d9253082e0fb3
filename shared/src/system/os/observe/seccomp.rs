//! A safe wrapper for seccomp's user notification. It holds all the `unsafe` that observing needs.
//!
//! The crates that offer this link to the C library libseccomp, which users would have to install.

#![expect(unsafe_code, reason = "seccomp and its ioctls have no safe wrapper")]

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::{c_long, c_ulong};
use nix::errno::Errno;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::thread::set_no_new_privs;

/// Receives the stopped calls of every process that descends from the thread that installed it.
pub(super) struct Listener {
    descriptor: OwnedFd,
}

/// A call that a thread is stopped at until it gets an [`Answer`].
pub(super) struct Notification {
    /// Identifies the call in [`Listener::answer`].
    pub(super) id: u64,
    pub(super) thread: u32,
    /// The kernel's number for the kind of processor whose calls the thread makes.
    pub(super) architecture: u32,
    /// The number of the system call.
    pub(super) number: c_long,
    pub(super) args: [u64; 6],
}

/// What happens to a stopped call.
pub(super) enum Answer {
    /// The kernel makes the call.
    Proceed,
    /// The kernel skips the call, which returns this value.
    Return(usize),
    /// The kernel skips the call, which fails with this error number.
    Fail(i32),
    /// The kernel skips the call, which returns a new descriptor for this file.
    Give { file: OwnedFd, closes_on_exec: bool },
}

impl Answer {
    /// The answer to a call that is not allowed.
    pub(super) const REFUSED: Self = Self::Fail(libc::EPERM);
}

impl Listener {
    /// Puts a filter on the calling thread, and on no other. It can never be removed.
    pub(super) fn install(filter: &[libc::sock_filter]) -> io::Result<Self> {
        set_no_new_privs(true)?;
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // From Linux 5.19, this flag keeps a signal from restarting a call that we have received.
        // Older kernels refuse the flag.
        let no_restart = libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        let descriptor =
            set_filter(filter, flags | no_restart).or_else(|_| set_filter(filter, flags))?;
        // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
        let descriptor = unsafe { OwnedFd::from_raw_fd(descriptor as i32) };
        let listener = Self { descriptor };
        listener.ask_for_synchronous_wake_up();
        Ok(listener)
    }

    /// From Linux 6.6, we and the caller can hand one processor back and forth, which is several
    /// times faster. Older kernels refuse the request, and that does no harm.
    fn ask_for_synchronous_wake_up(&self) {
        const SYNC_WAKE_UP: c_ulong = 1;
        // SAFETY: this request takes its argument by value.
        unsafe {
            libc::ioctl(
                self.descriptor.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
                SYNC_WAKE_UP,
            )
        };
    }

    /// Waits for the next stopped call. Returns `None` once no process has the filter.
    pub(super) fn next(&self) -> Option<Notification> {
        loop {
            let mut polled = [PollFd::new(&self.descriptor, PollFlags::IN)];
            match poll(&mut polled, None) {
                Err(rustix::io::Errno::INTR) => continue,
                Ok(_) if polled[0].revents().contains(PollFlags::IN) => {}
                _ => return None,
            }
            match self.receive() {
                Ok(notification) => return Some(notification),
                // The caller was killed meanwhile, or a signal interrupted us.
                Err(Errno::ENOENT | Errno::EINTR) => {}
                Err(_) => return None,
            }
        }
    }

    fn receive(&self) -> nix::Result<Notification> {
        let mut received = libc::seccomp_notif {
            id: 0,
            pid: 0,
            flags: 0,
            data: libc::seccomp_data {
                nr: 0,
                arch: 0,
                instruction_pointer: 0,
                args: [0; 6],
            },
        };
        // SAFETY: the request's number encodes the size of this very type, and the kernel writes no
        // more than that.
        Errno::result(unsafe {
            libc::ioctl(
                self.descriptor.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_RECV,
                &raw mut received,
            )
        })?;
        Ok(Notification {
            id: received.id,
            thread: received.pid,
            architecture: received.data.arch,
            number: received.data.nr.into(),
            args: received.data.args,
        })
    }

    /// Adds a descriptor for a file to a stopped thread, and returns its number there.
    fn give(&self, id: u64, file: &OwnedFd, closes_on_exec: bool) -> nix::Result<i32> {
        let flags = if closes_on_exec { libc::O_CLOEXEC } else { 0 };
        let request = libc::seccomp_notif_addfd {
            id,
            flags: 0,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: flags as u32,
        };
        // SAFETY: the request's number encodes the size of this very type, and the kernel reads no
        // more than that.
        Errno::result(unsafe {
            libc::ioctl(
                self.descriptor.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_ADDFD,
                &raw const request,
            )
        })
    }

    /// Lets a stopped thread go on. Nothing happens if the thread is gone.
    pub(super) fn answer(&self, id: u64, answer: Answer) {
        let mut response = libc::seccomp_notif_resp {
            id,
            val: 0,
            error: 0,
            flags: 0,
        };
        match answer {
            Answer::Proceed => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Answer::Return(value) => response.val = value as i64,
            Answer::Fail(errno) => response.error = -errno,
            Answer::Give {
                file,
                closes_on_exec,
            } => match self.give(id, &file, closes_on_exec) {
                Ok(descriptor) => response.val = descriptor.into(),
                Err(errno) => response.error = -(errno as i32),
            },
        }
        // SAFETY: the request's number encodes the size of this very type, and the kernel reads no
        // more than that.
        unsafe {
            libc::ioctl(
                self.descriptor.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SEND,
                &raw mut response,
            )
        };
    }
}

/// Makes the `seccomp` system call, and returns its result.
fn set_filter(filter: &[libc::sock_filter], flags: c_ulong) -> nix::Result<c_long> {
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_ptr().cast_mut(),
    };
    // SAFETY: `program` and the instructions that it points to outlive the call, which only reads
    // them.
    Errno::result(unsafe {
        libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &raw const program,
        )
    })
}
