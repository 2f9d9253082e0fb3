//! The `RUSTC_WRAPPER` that instruments the workspace's members and nothing else.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::error::BuildError;
use super::ledger;
use super::plan::Plan;
use super::profile_variable::direct_profiles;
use super::rustc_call::RustcCall;
use crate::system::{IoContext, Result, Stored, files};

/// This variable names the user's own wrapper, such as sccache, which ours calls in turn.
pub(super) const USER_WRAPPER: &str = "COVSNAP_USER_WRAPPER";

/// Runs rustc. `args` is rustc and its arguments, and `folder` is the build folder.
pub(super) fn compile(folder: &Path, args: Vec<OsString>) -> Result<ExitStatus> {
    let Some(call) = RustcCall::read(&args)? else {
        return run(&mut rustc_command(&args)?);
    };
    let Some(plan) = Plan::restore(&Plan::path(folder))? else {
        // `cargo cov clean` has run since `show-env`.
        return run(&mut rustc_command(&args)?);
    };

    let mut command = if is_measured(&call, &plan) {
        instrumenting_command(args, &call, &plan, folder)?
    } else {
        rustc_command(&args)?
    };
    if call.is_trybuild_case() {
        compile_trybuild_case(&mut command, &call)
    } else {
        compile_keeping_profiles(&mut command, &call, &plan)
    }
}

fn is_measured(call: &RustcCall, plan: &Plan) -> bool {
    let in_member = std::env::var_os("CARGO_MANIFEST_DIR")
        .is_some_and(|folder| plan.members.contains(&folder.into()));
    (in_member && !call.is_build_script()) || call.is_trybuild_case()
}

fn instrumenting_command(
    args: Vec<OsString>,
    call: &RustcCall,
    plan: &Plan,
    folder: &Path,
) -> Result<Command> {
    let mut command = rustc_command(&without_remapping(args))?;
    command.args(plan.rustc_flags(folder, call.target(), call.debug_info()));
    if plan.branches {
        let is_unlocked = plan.nightly || std::env::var("RUSTC_BOOTSTRAP").as_deref() == Ok("1");
        if !is_unlocked {
            // Branch regions are unstable. Allowing no feature keeps the user's code on stable Rust.
            command.env("RUSTC_BOOTSTRAP", "1").arg("-Zallow-features=");
        }
        command.arg("-Zcoverage-options=branch");
    }
    Ok(command)
}

/// The proc macros that run here count for the test that started this build, so they must run each
/// time. Without its dep-info file, cargo never finds the unit fresh.
fn compile_trybuild_case(command: &mut Command, call: &RustcCall) -> Result<ExitStatus> {
    let status = run(command)?;
    for output in call.outputs() {
        if output.extension().is_some_and(|extension| extension == "d") {
            files::remove(&output)?;
        }
    }
    Ok(status)
}

/// Keeps the profiles of the proc macros that run inside rustc.
fn compile_keeping_profiles(
    command: &mut Command,
    call: &RustcCall,
    plan: &Plan,
) -> Result<ExitStatus> {
    let entry = ledger::Entry::begin(&plan.profiles, &call.identity())?;
    direct_profiles(command, &entry.folder().join(plan.profile_name()));
    let status = run(command)?;
    if status.success() && entry.has_profiles() {
        entry.finish(&call.outputs())?;
    }
    Ok(status)
}

/// Rustc with these arguments, behind the user's own wrapper if there is one.
fn rustc_command(args: &[OsString]) -> Result<Command> {
    let users_wrapper = std::env::var_os(USER_WRAPPER).filter(|wrapper| !wrapper.is_empty());
    let mut words = users_wrapper.iter().chain(args);
    let program = words.next().ok_or(BuildError::NotStartedByCargo)?;
    let mut command = Command::new(program);
    command.args(words);
    Ok(command)
}

fn run(command: &mut Command) -> Result<ExitStatus> {
    let status = command.status().during("start", command.get_program())?;
    if status.code().is_none() {
        let program = command.get_program().into();
        return Err(BuildError::CompilerKilled { program, status }.into());
    }
    Ok(status)
}

/// Remapped paths in the coverage mapping would name no file.
fn without_remapping(args: Vec<OsString>) -> Vec<OsString> {
    const FLAG: &str = "--remap-path-prefix";
    let mut kept = Vec::new();
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        if arg == FLAG {
            // The next argument is its value.
            args.next();
        } else if !arg.as_encoded_bytes().starts_with(FLAG.as_bytes()) {
            kept.push(arg);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(line: &str, expected: &str) {
        let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        assert_eq!(without_remapping(words(line)), words(expected));
    }

    #[test]
    fn remapping_is_dropped_in_both_spellings() {
        check("rustc --remap-path-prefix /a=b a.rs", "rustc a.rs");
        check("rustc --remap-path-prefix=/a=b a.rs", "rustc a.rs");
    }
}
