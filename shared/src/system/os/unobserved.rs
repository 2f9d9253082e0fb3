//! Where there is no seccomp, or we do not know the numbers of the calls.

use std::io;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

use crate::system::os::{Interest, Observer};

pub(crate) fn can_observe() -> Result<(), String> {
    Err("they need Linux on x86-64 or AArch64".to_owned())
}

pub(crate) fn spawn_observed(
    _: Command,
    _: Interest,
    _: Arc<Mutex<dyn Observer>>,
) -> io::Result<Child> {
    Err(io::ErrorKind::Unsupported.into())
}
