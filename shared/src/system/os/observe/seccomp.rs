//! Seccomp's user notification. All the `unsafe` that guards need is here.
//!
//! The crates that offer this link to the C library libseccomp, which users would have to install first.

#![expect(
    unsafe_code,
    reason = "seccomp and its two ioctls have no safe wrapper"
)]

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use nix::errno::Errno;
use rustix::event::{PollFd, PollFlags, poll};

/// Notifications come from every process that descends from the thread that made this.
pub(super) struct Listener(OwnedFd);

pub(super) enum Answer {
    /// The kernel makes the call.
    Proceed,
    /// The call is not made, and this is its result.
    Return(Result<usize, i32>),
}

impl Listener {
    /// Puts a filter on the calling thread for good, and on no other.
    pub(super) fn install(filter: &[libc::sock_filter]) -> io::Result<Self> {
        rustix::thread::set_no_new_privs(true)?;
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_ptr().cast_mut(),
        };
        let install = |more: libc::c_ulong| {
            let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
                | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW
                | more;
            // SAFETY: `program` and the instructions that it points to outlive the call, which only reads them.
            Errno::result(unsafe {
                libc::syscall(
                    libc::SYS_seccomp,
                    libc::SECCOMP_SET_MODE_FILTER,
                    flags,
                    &raw const program,
                )
            })
        };
        // From Linux 5.19, a signal need not make a call that we have seen start again.
        let descriptor =
            install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))?;
        // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
        let listener = Self(unsafe { OwnedFd::from_raw_fd(descriptor as i32) });
        // From Linux 6.6, we and the caller can hand one processor back and forth, which is several times faster.
        const SYNC_WAKE_UP: libc::c_ulong = 1;
        // SAFETY: this request takes its argument by value.
        unsafe {
            libc::ioctl(
                listener.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
                SYNC_WAKE_UP,
            )
        };
        Ok(listener)
    }

    /// `None` once no process has the filter.
    pub(super) fn next(&self) -> Option<libc::seccomp_notif> {
        loop {
            let mut ready = [PollFd::new(&self.0, PollFlags::IN)];
            match poll(&mut ready, None) {
                Err(rustix::io::Errno::INTR) => continue,
                Ok(_) if ready[0].revents().contains(PollFlags::IN) => {}
                _ => return None,
            }
            let data = libc::seccomp_data {
                nr: 0,
                arch: 0,
                instruction_pointer: 0,
                args: [0; 6],
            };
            let mut notification = libc::seccomp_notif {
                id: 0,
                pid: 0,
                flags: 0,
                data,
            };
            // SAFETY: the request's number encodes the size of this very type, which is all that the kernel writes.
            match Errno::result(unsafe {
                libc::ioctl(
                    self.0.as_raw_fd(),
                    libc::SECCOMP_IOCTL_NOTIF_RECV,
                    &raw mut notification,
                )
            }) {
                Ok(_) => return Some(notification),
                // The caller was ended meanwhile.
                Err(Errno::ENOENT | Errno::EINTR) => {}
                Err(_) => return None,
            }
        }
    }

    /// It is no error that the caller is gone.
    pub(super) fn answer(&self, id: u64, answer: Answer) {
        let (val, error, flags) = match answer {
            Answer::Proceed => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Return(Ok(value)) => (value as i64, 0, 0),
            Answer::Return(Err(errno)) => (0, -errno, 0),
        };
        let mut response = libc::seccomp_notif_resp {
            id,
            val,
            error,
            flags,
        };
        // SAFETY: the request's number encodes the size of this very type, which is all that the kernel reads.
        unsafe {
            libc::ioctl(
                self.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SEND,
                &raw mut response,
            )
        };
    }
}
