//! `cargo snap` reads the arguments, prints the results and draws the review screen. The `covsnap`
//! library does the work.

mod args;
mod commands;
mod printing;
mod review;
mod unused;

use std::process::ExitCode;

use covsnap_cli::Tool;

fn main() -> ExitCode {
    covsnap_cli::main(Tool::Snap, commands::run)
}
