//! Everything that differs between operating systems, behind one set of names.

#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "no call is observed there")
)]
mod call;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "unobserved.rs"
)]
mod observe;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use call::{Address, Call, FileChange, Interest, Observer, Transport, real_path};
#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use not_linux::*;
pub(crate) use observe::{can_observe, spawn_observed};
#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

pub(crate) struct Exit {
    pub(crate) status: std::process::ExitStatus,
    /// The largest resident size of the process or of a child that it waited for, in bytes.
    pub(crate) peak_memory: Option<u64>,
}
