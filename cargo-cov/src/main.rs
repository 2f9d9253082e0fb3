//! `cargo cov`: arguments in, printing out. The work is in the `covsnap` library.

mod args;
mod commands;
mod outputs;
mod reporting;

fn main() -> std::process::ExitCode {
    covsnap_cli::main("cov", commands::run)
}
