//! `cargo snap`: arguments in, printing and the review screen out. The work is in the `covsnap` library.

mod commands;
mod review;

fn main() -> std::process::ExitCode {
    covsnap_cli::main("snap", commands::run)
}
