//! `cargo snap` reads the arguments, prints the results and draws the review screen. The `covsnap`
//! library does the work.
//!
//! This crate is a library only so that two packages can hold the program. It is no API.

mod args;
mod commands;
mod printing;
mod reports;
mod review;
mod summary;
mod unused;

use std::process::ExitCode;

use covsnap_cli::Tool;

/// Runs `cargo snap` with this process's arguments.
pub fn main() -> ExitCode {
    covsnap_cli::main(Tool::Snap, commands::run)
}
