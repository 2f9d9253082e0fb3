//! `cargo cov` reads the arguments and prints the results. The `covsnap` library does the work.
//!
//! This crate is a library only so that two packages can hold the program. It is no API.

mod args;
mod ci_job;
mod commands;
mod comment;
mod github;
mod html;
mod idle_args;
mod output_args;
mod outputs;
mod reporting;
mod scope_args;
mod shell_syntax;
mod view_args;

use std::process::ExitCode;

use covsnap_cli::Tool;

/// Runs `cargo cov` with this process's arguments.
pub fn main() -> ExitCode {
    covsnap_cli::main(Tool::Cov, commands::run)
}
