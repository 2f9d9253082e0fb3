//! The entry point for a process that a build started under one of our other names.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;

use super::recorded_call::RecordedCall;
use super::role::Role;
use super::{c_wrapper, doctest_runner, linker, shell_rustdoc, wrapper};
use crate::system::Result;

/// The exit code of a Rust program that panicked, which stands in where a child has none.
const ABNORMAL_EXIT: u8 = 101;

/// If a build started this process under one of our other names, does that job and returns its
/// exit code.
///
/// Every program that builds through this library must call this first, and exit if it returns
/// `Some`.
pub fn play_role() -> Option<Result<u8>> {
    let mut args = std::env::args_os();
    let program = PathBuf::from(args.next()?);
    let role = Role::of(&program)?;
    let folder = program.parent()?;
    let args: Vec<OsString> = args.collect();
    Some(match role {
        Role::Compiler => wrapper::compile(folder, args).map(exit_code),
        Role::Runner | Role::Rustdoc => RecordedCall::record(folder, role, args).map(|()| 0),
        Role::C | Role::Cxx => c_wrapper::compile(folder, role, &args).map(exit_code),
        Role::Linker | Role::NamedLinker => linker::link(folder, &args).map(exit_code),
        Role::Doctest => doctest_runner::keep_and_run(&args).map(exit_code),
        Role::ShellRustdoc => shell_rustdoc::run(folder, args).map(exit_code),
    })
}

fn exit_code(status: ExitStatus) -> u8 {
    status
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .unwrap_or(ABNORMAL_EXIT)
}
