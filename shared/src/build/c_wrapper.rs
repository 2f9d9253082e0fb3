//! The C compiler that build scripts get. It instruments what a measured package compiles.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::error::BuildError;
use super::plan::{Conditions, Plan};
use super::role::Role;
use super::target_system::TargetSystem;
use crate::llvm::{CONDITION_LIMIT, TEST_VECTOR_LIMIT};
use crate::source::is_c_unit;
use crate::system::{IoContext, Result, Stored, paths};

/// Runs clang with these arguments. `folder` is the build folder.
pub(super) fn compile(folder: &Path, role: Role, args: &[OsString]) -> Result<ExitStatus> {
    let plan = Plan::restore(&Plan::path(folder))?.ok_or(BuildError::NotStartedByCargo)?;
    let clang = plan.clang.as_ref().ok_or(BuildError::NotStartedByCargo)?;
    let words = if role == Role::Cxx {
        &clang.cxx
    } else {
        &clang.c
    };
    let (program, own_args) = words.split_first().ok_or(BuildError::NotStartedByCargo)?;

    // Nothing after a `--` is a flag, so ours go before that.
    let flags_end = args.iter().position(|arg| arg == "--");
    let (flags, files) = args.split_at(flags_end.unwrap_or(args.len()));
    let mut command = Command::new(program);
    command.args(own_args).args(flags);
    if is_for_measured_package(&plan) {
        command.args(added_flags(args, &plan));
    }
    command.args(files).status().during("start", program)
}

/// Tests get `CARGO_MANIFEST_DIR` too, but only a build script gets `NUM_JOBS`.
fn is_for_measured_package(plan: &Plan) -> bool {
    let package = std::env::var_os("CARGO_MANIFEST_DIR");
    std::env::var_os("NUM_JOBS").is_some()
        && package.is_some_and(|folder| plan.member_in(Path::new(&folder)).is_some())
}

/// The flags that instrument a call. A probe of the system, such as `configure` makes, gets none.
fn added_flags(args: &[OsString], plan: &Plan) -> Vec<OsString> {
    let has = |flag: &str| args.iter().any(|arg| arg == flag);
    let mut units = args.iter().map(Path::new).filter(|path| is_c_unit(path));
    let first_unit = units.next();
    let is_shared = has("-shared");
    let mut flags = Vec::new();
    if has("-E") || has("-S") {
        return flags;
    }

    // A shared library needs a profiler runtime of its own. Outside Linux, so does all that links.
    if !has("-c") && (is_shared || !plan.linux) {
        flags.push("-fprofile-instr-generate".into());
        if plan.linux {
            flags.push("-Wl,--build-id=sha1".into());
        }
    }
    let Some(unit) = first_unit.filter(|_| has("-c") || is_shared) else {
        return flags;
    };
    flags.extend(compiling_flags(plan).into_iter().map(OsString::from));
    // Clang tells `static` functions apart by the last part of their unit's path, and would give
    // those of `a/util.c` and `b/util.c` the same counters.
    if units.next().is_none()
        && let Ok(absolute) = std::path::absolute(unit)
    {
        flags.extend(["-Xclang", "-main-file-name", "-Xclang"].map(OsString::from));
        flags.push(paths::normalize(&absolute).into());
    }
    flags
}

fn compiling_flags(plan: &Plan) -> Vec<String> {
    let mut flags = vec![
        "-fprofile-instr-generate".to_owned(),
        "-fcoverage-mapping".to_owned(),
        "-fprofile-update=atomic".to_owned(),
    ];
    // The C code must reach its counters in the same way as the Rust code beside it.
    let system = TargetSystem::of(&std::env::var("TARGET").unwrap_or_default());
    if plan.maps_counters && system != TargetSystem::Apple {
        flags.push("-mllvm".to_owned());
        flags.push("-runtime-counter-relocation".to_owned());
    }
    if plan.conditions == Conditions::Mcdc {
        flags.extend([
            "-fcoverage-mcdc".to_owned(),
            "-Xclang".to_owned(),
            format!("-fmcdc-max-conditions={CONDITION_LIMIT}"),
            "-Xclang".to_owned(),
            format!("-fmcdc-max-test-vectors={TEST_VECTOR_LIMIT}"),
        ]);
    }
    flags
}
