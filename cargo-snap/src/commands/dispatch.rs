//! Parses the command line and runs the subcommand that it names.

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};
use covsnap::snapshot::Decision;
use covsnap_cli::{Completions, Console, Exit, move_subcommand_first};

use super::decide::Decide;
use super::diff::Diff;
use super::import_run::ImportRun;
use super::list::List;
use super::prune::Prune;
use super::review::Review;
use super::show::Show;
use super::test::{EXAMPLES, Test};
use super::undo::Undo;
use crate::args::join_fallback_value;

/// Collect, review and update insta snapshots. With no subcommand, it is `cargo snap test`.
#[derive(Parser)]
#[command(name = "cargo-snap", bin_name = "cargo snap", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    test: Test,
}

#[derive(Subcommand)]
enum Command {
    /// Run the tests, collect every mismatch, and print the diffs
    #[command(after_help = EXAMPLES)]
    Test(Test),
    /// Run the tests, and accept what this run produced
    #[command(after_help = "Examples:\n  cargo snap update\n  cargo snap update -p parser errors")]
    Update(Test),
    /// Go through what is pending, on a full screen
    #[command(
        alias = "verify",
        after_help = "Examples:\n  cargo snap review\n  cargo snap review 'parser__*'\n  cargo snap review --since main"
    )]
    Review(Review),
    /// Print the paths of what is pending
    #[command(
        alias = "pending-snapshots",
        after_help = "Examples:\n  cargo snap list\n  cargo snap list --json"
    )]
    List(List),
    /// Print how what is pending differs, or what a branch has changed
    #[command(
        after_help = "Examples:\n  cargo snap diff\n  cargo snap diff src/lexer.rs\n  cargo snap diff --since main --html"
    )]
    Diff(Diff),
    /// Accept all that is pending, or what matches
    #[command(
        alias = "approve",
        after_help = "Examples:\n  cargo snap accept\n  cargo snap accept src/lexer.rs:42 'errors__*'"
    )]
    Accept(Decide),
    /// Reject all that is pending, or what matches
    #[command(after_help = "Examples:\n  cargo snap reject\n  cargo snap reject tests/snapshots")]
    Reject(Decide),
    /// Make the mismatches that another machine saved pending here
    #[command(
        after_help = "Examples:\n  cargo snap test --check --save=ci.snaps\n  cargo snap import-run ci.snaps"
    )]
    ImportRun(ImportRun),
    /// Take back the last accept, reject or prune
    #[command(after_help = "Examples:\n  cargo snap undo")]
    Undo(Undo),
    /// Run the tests, and delete the snapshots that are proven unused
    #[command(
        after_help = "Examples:\n  cargo snap prune --dry-run\n  cargo snap prune --unproven 'parser__*'\n  cargo snap prune --all-features -- --include-ignored"
    )]
    Prune(Prune),
    /// On each save, run the tests and print the diffs
    #[command(after_help = "Examples:\n  cargo snap watch\n  cargo snap watch -p parser --why")]
    Watch(Test),
    /// Print a snapshot file, with nothing in it hidden
    #[command(after_help = "Examples:\n  cargo snap show src/snapshots/demo__report.snap")]
    Show(Show),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Examples:\n  cargo snap completions zsh > ~/.zfunc/_cargo-snap")]
    Completions(Completions),
}

/// Runs the subcommand that `args` names. The first argument is the program's path.
pub(crate) fn run(mut args: Vec<OsString>, console: &Console) -> anyhow::Result<Exit> {
    join_fallback_value(&mut args);
    move_subcommand_first(&mut args, &Cli::command());
    let cli = Cli::try_parse_from(args)?;
    match cli.command.unwrap_or(Command::Test(cli.test)) {
        Command::Test(command) => command.run(console),
        Command::Update(command) => command.update(console),
        Command::Review(command) => command.run(console),
        Command::List(command) => command.print_paths(console),
        Command::Diff(command) => command.run(console),
        Command::Accept(command) => command.run(Decision::Accept, console),
        Command::Reject(command) => command.run(Decision::Reject, console),
        Command::ImportRun(command) => command.run(console),
        Command::Undo(command) => command.run(console),
        Command::Prune(command) => command.run(console),
        Command::Watch(command) => command.watch(console),
        Command::Show(command) => command.run(console),
        Command::Completions(command) => command.print(Cli::command(), console),
    }
}
