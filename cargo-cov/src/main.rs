//! `cargo cov` reads the arguments and prints the results. The `covsnap` library does the work.

mod args;
mod commands;
mod github;
mod html;
mod output_args;
mod outputs;
mod reporting;
mod view_args;

use std::process::ExitCode;

use covsnap_cli::Tool;

fn main() -> ExitCode {
    covsnap_cli::main(Tool::Cov, commands::run)
}
