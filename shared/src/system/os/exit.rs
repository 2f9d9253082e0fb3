//! How a child process ended.

use std::process::ExitStatus;

/// The result of waiting for a child process.
pub(crate) struct Exit {
    pub(crate) status: ExitStatus,
    /// The largest resident size of the process or of a child that it waited for, in bytes.
    /// It is `None` on systems that do not report it.
    pub(crate) peak_memory: Option<u64>,
}
