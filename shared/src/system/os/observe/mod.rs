//! Stops a process and its descendants at the calls that read, write, run and send. This uses seccomp's
//! user notification, and needs no privilege.
//!
//! `filter` tells the kernel which of the calls in `syscalls` to stop at. `supervisor` receives
//! each stopped call through `seccomp`. `decode` and `sending` read its arguments through `caller`,
//! and ask the observer whether it may go on. `reading` finds the files that it depends on, and
//! `diverting` gives it other files than it asks for.

mod caller;
mod decode;
mod diverting;
mod filter;
mod messages;
mod reading;
mod seccomp;
mod sending;
mod sockaddr;
mod supervisor;
mod support;
mod syscalls;

pub(crate) use supervisor::spawn_observed;
pub(crate) use support::{can_divert, can_observe};
