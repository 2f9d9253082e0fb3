//! Everything that differs between operating systems, behind one set of names.
//!
//! Each system takes one module of each pair: `unix` or `windows`, `linux` or `not_linux`, and
//! `observe` or `unobserved`. The two modules of a pair define the same names. Process trees are
//! in `linux`, in `windows`, and for any other system in `ps`.

#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "no call is observed there")
)]
mod call;
mod exit;
mod group;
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
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "no call is observed there")
)]
mod observer;
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
mod ps;
mod real_path;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use call::{Address, Call, FileChange, Transport};
pub(crate) use exit::Exit;
pub(crate) use group::{Descendant, GroupWitness};
#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use not_linux::*;
pub(crate) use observe::{can_divert, can_observe, spawn_observed};
pub(crate) use observer::{
    Access, Diversion, Diverter, FileUse, Interest, Observer, Observers, ReadObserver,
};
#[cfg(all(unix, not(target_os = "linux")))]
pub(crate) use ps::*;
pub(crate) use real_path::real_path;
#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;
