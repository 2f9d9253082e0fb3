//! Files and child processes on Windows.

mod files;
mod job;
mod processes;

pub(crate) use files::*;
pub(crate) use processes::*;
