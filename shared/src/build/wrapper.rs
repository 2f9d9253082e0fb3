//! The `RUSTC_WRAPPER` that instruments the workspace's members and nothing else.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::error::BuildError;
use super::plan::{Member, Plan};
use super::profile_variable::direct_profiles;
use super::receipt::Receipt;
use super::rustc_call::RustcCall;
use super::user_flags::Unwanted;
use super::{block_counters, bootstrap, ledger, linker, long_command, steady_symbols};
use crate::system::{IoContext, Result, Stored, files};

/// This variable names the user's own wrapper, such as sccache, which ours calls in turn.
pub(super) const USER_WRAPPER: &str = "COVSNAP_USER_WRAPPER";

/// Runs rustc. `args` is rustc and its arguments, and `folder` is the build folder.
pub(super) fn compile(folder: &Path, mut args: Vec<OsString>) -> Result<ExitStatus> {
    let Some(call) = RustcCall::read(&args)? else {
        return run(&mut rustc_command(&args)?);
    };
    let Some(plan) = Plan::restore(&Plan::path(folder))? else {
        // `cargo cov clean` has run since `show-env`.
        return run(&mut rustc_command(&args)?);
    };

    if call.is_trybuild_case() {
        let mut command = instrumenting_command(&args, &call, &plan, folder)?;
        command.args(block_counters::rustc_flags(&args, &call, &plan, folder)?);
        return compile_trybuild_case(&mut command, &call);
    }
    let Some(member) = measured_member(&call, &plan) else {
        let args = Unwanted::Instrumentation.remove(&args, Path::new("."), folder)?;
        return compile_keeping_profiles(&mut rustc_command(&args)?, &call, &plan);
    };
    let plan = Plan {
        cfg_coverage: plan.cfg_coverage && !member.is_dependency,
        ..plan.clone()
    };
    // Only Linux has fingerprints. Two versions of a dependency may be in one program.
    if plan.linux && !member.is_dependency {
        steady_symbols::replace_metadata(&mut args, &call, &member.name);
    }
    let mut command = instrumenting_command(&args, &call, &plan, folder)?;
    linker::intercept(&mut command, &call, &plan, folder);
    Receipt::of(folder, &member.name, &call.crate_name).write()?;
    let block_flags = block_counters::rustc_flags(&args, &call, &plan, folder)?;
    let status = compile_keeping_profiles(command.args(&block_flags), &call, &plan)?;
    if status.success() && !block_flags.is_empty() {
        block_counters::remove_needless_counting(&call, &plan)?;
    }
    Ok(status)
}

/// The member that a call compiles a part of, unless that is a build script that is not measured.
fn measured_member<'a>(call: &RustcCall, plan: &'a Plan) -> Option<&'a Member> {
    if (call.is_build_script() && !plan.build_scripts) || !plan.measures(call.target()) {
        return None;
    }
    plan.member_in(Path::new(&std::env::var_os("CARGO_MANIFEST_DIR")?))
}

fn instrumenting_command(
    args: &[OsString],
    call: &RustcCall,
    plan: &Plan,
    folder: &Path,
) -> Result<Command> {
    let args = Unwanted::InstrumentationAndRemapping.remove(args, Path::new("."), folder)?;
    let mut command = rustc_command(&args)?;
    let flags = plan.rustc_flags(folder, call.target(), call.debug_info());
    command.args(call.suit_linker(flags));
    if plan.branches {
        bootstrap::unlock_flags(&mut command, &call.crate_name, plan);
        command.arg(plan.branch_flag());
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
    let status = long_command::status(command).during("start", command.get_program())?;
    if status.code().is_none() {
        let program = command.get_program().into();
        return Err(BuildError::CompilerKilled { program, status }.into());
    }
    Ok(status)
}
