//! Rustdoc's runner, which keeps each doctest's binary so that its counters can be read later.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::error::BuildError;
use crate::system::{Digest, IoContext, Result};

/// This variable names the folder in which the binaries are kept.
pub(crate) const KEEP_DOCTESTS: &str = "COVSNAP_KEEP_DOCTESTS";

/// This variable says how many of the arguments are the user's own runner.
pub(super) const RUNNER_WORDS: &str = "COVSNAP_RUNNER_WORDS";

/// `args` is the user's runner, if there is one, and then the binary and its arguments.
pub(super) fn keep_and_run(args: &[OsString]) -> Result<ExitStatus> {
    let runner_words: usize = std::env::var(RUNNER_WORDS)
        .ok()
        .and_then(|count| count.parse().ok())
        .unwrap_or(0);
    let binary = args
        .get(runner_words)
        .ok_or(BuildError::NotStartedByRustdoc)?;
    let folder = std::env::var_os(KEEP_DOCTESTS).ok_or(BuildError::NotStartedByRustdoc)?;

    let kept = Path::new(&folder).join(Digest::of(binary.as_encoded_bytes()).to_string());
    if std::fs::hard_link(binary, &kept).is_err() {
        std::fs::copy(binary, &kept).during("keep", binary)?;
    }

    let program = &args[0];
    Command::new(program)
        .args(&args[1..])
        .status()
        .during("start", program)
}
