//! The `RUSTDOC` under `exec` and `show-env`, where the user's own `cargo test` runs the doctests.
//!
//! A doctest links instrumented code, so it writes a profile, and rustdoc then deletes its binary.
//! Either that binary is kept, or the profile must not get among those that are counted.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use super::block_counters;
use super::doctest_runner::{KEEP_DOCTESTS, RUNNER_WORDS, runner_flags};
use super::plan::{DebugInfo, Plan};
use super::profile_variable::direct_profiles;
use super::role::Role;
use super::rustc_call::RustcCall;
use super::user_flags::Unwanted;
use crate::system::{IoContext, Result, Stored, files};

/// This variable names the user's own rustdoc.
pub(super) const USER_RUSTDOC: &str = "COVSNAP_USER_RUSTDOC";

/// This variable names the folder for the binaries of doctests. It is empty if they do not count.
const DOCTEST_BINARIES: &str = "COVSNAP_DOCTEST_BINARIES";

/// Installs the role in a build folder, and returns the variables that make cargo use it.
///
/// Doctests count if there is a folder for their `binaries`.
pub(crate) fn rustdoc_env(
    folder: &Path,
    users_rustdoc: &Path,
    binaries: Option<PathBuf>,
) -> Result<[(&'static str, OsString); 3]> {
    Role::Doctest.install(folder)?;
    Ok([
        ("RUSTDOC", Role::ShellRustdoc.install(folder)?.into()),
        (USER_RUSTDOC, users_rustdoc.into()),
        (DOCTEST_BINARIES, binaries.unwrap_or_default().into()),
    ])
}

/// Runs the user's rustdoc with `args`. `folder` is the build folder.
pub(super) fn run(folder: &Path, args: Vec<OsString>) -> Result<ExitStatus> {
    let rustdoc = std::env::var_os(USER_RUSTDOC).unwrap_or_else(|| "rustdoc".into());
    let mut command = Command::new(&rustdoc);
    let binaries = std::env::var_os(DOCTEST_BINARIES).filter(|folder| !folder.is_empty());
    let runs_doctests = args.iter().any(|arg| arg == "--test");
    let plan = Plan::restore(&Plan::path(folder))?.filter(|_| runs_doctests);
    let Some(plan) = plan else {
        return command.args(args).status().during("start", &rustdoc);
    };

    let call = RustcCall::of_rustdoc(&args);
    let discarded = plan.profiles.join("discarded");
    if let Some(binaries) = binaries.filter(|_| plan.measures(call.target())) {
        let args = Unwanted::Instrumentation.remove(&args, Path::new("."), folder)?;
        command.args(plan.rustc_flags(folder, call.target(), DebugInfo::Absent));
        command.args(block_counters::rustdoc_flags(&args, &plan, folder));
        let (args, mut runner) = take_runner(args);
        command.env(RUNNER_WORDS, runner.len().to_string());
        runner.insert(0, Role::Doctest.path(folder).into());
        command.args(args).args(runner_flags(runner));
        files::create_folder(Path::new(&binaries))?;
        command.env(KEEP_DOCTESTS, binaries);
    } else {
        direct_profiles(command.args(args), &discarded.join(plan.profile_name()));
    }
    let status = command.status().during("start", &rustdoc);
    // Another rustdoc may be writing there, and will remove what is left.
    _ = files::remove(&discarded);
    status
}

/// Splits rustdoc's arguments into the others and the words of the user's runner.
fn take_runner(args: Vec<OsString>) -> (Vec<OsString>, Vec<OsString>) {
    let mut others = Vec::new();
    let mut runner = Vec::new();
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        if arg == "--test-runtool" || arg == "--test-runtool-arg" {
            runner.extend(args.next());
        } else {
            others.push(arg);
        }
    }
    (others, runner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_runner_is_taken_out_with_its_arguments() {
        let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        let given = words("--test --test-runtool qemu --test-runtool-arg -L a.rs");
        assert_eq!(take_runner(given), (words("--test a.rs"), words("qemu -L")));
    }
}
