//! The command-line code that `cargo cov` and `cargo snap` share: cargo's options, the console and
//! the exit codes.
//!
//! This crate is a part of those two programs, and is of no use to others.

mod affected;
mod argument_files;
mod cargo_args;
mod completions;
mod console;
mod entry;
mod exit;
mod progress;
mod reporters;
mod subcommand;
mod test_args;
mod tool;
mod watching;

pub use affected::print_affected;
pub use argument_files::expand_argument_files;
pub use cargo_args::{CargoArgs, CommonArgs, PackageArgs};
pub use completions::Completions;
pub use console::{Console, Stream, means_stdout};
pub use entry::main;
pub use exit::Exit;
pub use progress::progress_bar;
pub use reporters::{open_reporters, reporter_paths, result_stream};
pub use subcommand::{move_subcommand_first, subcommand_position};
pub use test_args::TestArgs;
pub use tool::Tool;
pub use watching::watch;
