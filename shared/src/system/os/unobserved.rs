//! Replaces `observe` on systems that have no seccomp, or whose call numbers we do not know.

use std::io;
use std::process::{Child, Command};

use super::observer::Observers;

/// Always fails, with the reason why calls cannot be observed.
pub(crate) fn can_observe() -> Result<(), String> {
    Err("they need Linux on x86-64 or AArch64".to_owned())
}

/// Always fails, with the reason why files cannot be diverted.
pub(crate) fn can_divert() -> Result<(), String> {
    Err("that needs Linux on x86-64 or AArch64".to_owned())
}

/// Always fails, and starts no process.
pub(crate) fn spawn_observed(_: Command, _: Observers) -> io::Result<Child> {
    Err(io::ErrorKind::Unsupported.into())
}
