//! Rustdoc's runner, which starts each doctest as `cargo test` would, and keeps its binary so that
//! its counters can be read later.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::doctest_folder::{kept_name, set_apart};
use super::error::BuildError;
use crate::system::{IoContext, Result};

/// This variable names the folder in which the binaries are kept, if they are.
pub(crate) const KEEP_DOCTESTS: &str = "COVSNAP_KEEP_DOCTESTS";

/// This variable says how many of the arguments are the user's own runner.
pub(super) const RUNNER_WORDS: &str = "COVSNAP_RUNNER_WORDS";

/// Libtest prints JSON only if this variable is set.
pub(crate) const BOOTSTRAP: &str = "RUSTC_BOOTSTRAP";

/// The value that we give [`BOOTSTRAP`] if the user gave it none. It unlocks no crate.
pub(crate) const OUR_BOOTSTRAP: &str = "libtest-json";

/// A binary of merged doctests starts the program in this variable once for each of them. Rustdoc
/// sets it only if it has no runner, and without it they all share one process.
const PROGRAM_FOR_EACH: &str = "RUSTDOC_DOCTEST_BIN_PATH";

/// This variable names the binary of merged doctests, when that starts us for one of them.
const MERGED_BINARY: &str = "COVSNAP_MERGED_DOCTESTS";

/// `args` is the user's runner, if there is one, and then the binary and its arguments.
pub(super) fn keep_and_run(args: &[OsString]) -> Result<ExitStatus> {
    if let Some(binary) = std::env::var_os(MERGED_BINARY) {
        return run_doctest(Command::new(&binary).args(args), Path::new(&binary));
    }
    let runner_words: usize = std::env::var(RUNNER_WORDS)
        .ok()
        .and_then(|count| count.parse().ok())
        .unwrap_or(0);
    let binary = args
        .get(runner_words)
        .ok_or(BuildError::NotStartedByRustdoc)?;

    if let Some(folder) = std::env::var_os(KEEP_DOCTESTS) {
        let kept = Path::new(&folder).join(kept_name(Path::new(binary)));
        if std::fs::hard_link(binary, &kept).is_err() {
            std::fs::copy(binary, &kept).during("keep", binary)?;
        }
    }

    let mut command = Command::new(&args[0]);
    command.args(&args[1..]);
    if !is_merged(Path::new(binary)) {
        return run_doctest(&mut command, Path::new(binary));
    }
    // Under the user's runner, a binary may be unable to start a program of this machine.
    if runner_words == 0
        && let Some(ourselves) = std::env::args_os().next()
    {
        command.env(PROGRAM_FOR_EACH, ourselves);
        command.env(MERGED_BINARY, binary);
    }
    command.status().during("start", &args[0])
}

/// Runs one doctest, without the variables that were set only to get this far.
fn run_doctest(command: &mut Command, binary: &Path) -> Result<ExitStatus> {
    set_apart(command, binary)?;
    if std::env::var_os(BOOTSTRAP).is_some_and(|value| value == OUR_BOOTSTRAP) {
        command.env_remove(BOOTSTRAP);
    }
    for variable in [MERGED_BINARY, RUNNER_WORDS, KEEP_DOCTESTS] {
        command.env_remove(variable);
    }
    command.status().during("start", command.get_program())
}

/// Whether a binary holds merged doctests. Rustdoc writes the source of only those beside it.
fn is_merged(binary: &Path) -> bool {
    let Some(Ok(entries)) = binary.parent().map(std::fs::read_dir) else {
        return false;
    };
    entries.flatten().any(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        name.starts_with("doctest_") && name.ends_with(".rs")
    })
}

/// The arguments that make rustdoc start each doctest through a runner.
pub(super) fn runner_flags(runner: Vec<OsString>) -> Vec<OsString> {
    let mut flags = Vec::new();
    for word in runner {
        if flags.is_empty() {
            flags.push("--test-runtool".into());
        } else {
            flags.push("--test-runtool-arg".into());
        }
        flags.push(word);
    }
    flags
}
