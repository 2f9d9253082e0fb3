//! The `main` function of both programs.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::console::Console;
use crate::exit::Exit;
use crate::tool::Tool;

/// A shell reports a program that a signal ended as this plus the signal's number.
const SIGNAL_EXIT_BASE: u8 = 128;

/// Runs a program from start to end. `run` gets the command line without the `cov` or `snap` that
/// cargo puts after the program's path.
pub fn main(tool: Tool, run: fn(Vec<OsString>, &Console) -> Result<Exit>) -> ExitCode {
    let console = Console::default();

    // A build also starts this executable under other names, for example as its rustc wrapper.
    if let Some(result) = covsnap::play_role() {
        let code = match result {
            Ok(code) => code,
            Err(error) => Exit::after_error(&error.into(), &console) as u8,
        };
        return code.into();
    }

    console.enable_colors();
    let result = match console.catch_signals() {
        Ok(()) => run(arguments(tool), &console),
        Err(error) => Err(error.into()),
    };
    let code = match result {
        Ok(exit) => exit as u8,
        Err(error) => report_error(error, &console),
    };
    match console.signal() {
        Some(signal) => (SIGNAL_EXIT_BASE + signal).into(),
        None => code.into(),
    }
}

fn arguments(tool: Tool) -> Vec<OsString> {
    let mut args: Vec<_> = std::env::args_os().collect();
    if args.get(1).is_some_and(|first| first == tool.name()) {
        args.remove(1);
    }
    args
}

/// Prints an error and returns the exit code. Clap hands back `--help` and `--version` as errors
/// too, with a code of zero.
fn report_error(error: anyhow::Error, console: &Console) -> u8 {
    match error.downcast::<clap::Error>() {
        Ok(usage) => {
            _ = usage.print();
            usage.exit_code() as u8
        }
        Err(error) => Exit::after_error(&error, console) as u8,
    }
}
