//! The command line, and one file for each subcommand.

mod audit;
mod clean;
mod exec;
mod nextest;
mod report;
mod run;
mod show_env;
mod test;
mod who;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};
use covsnap_cli::{Completions, Console, Exit};

/// Code coverage on stable Rust, with no set-up. With no subcommand, it is `cargo cov test`.
#[derive(Parser)]
#[command(name = "cargo-cov", bin_name = "cargo cov", version, args_conflicts_with_subcommands = true, after_help = test::EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    test: test::Test,
}

#[derive(Subcommand)]
enum Command {
    /// Build, run the tests, and report
    #[command(after_help = test::EXAMPLES)]
    Test(test::Test),
    /// Measure a program, as `cargo run` starts it
    #[command(
        after_help = "Examples:\n  cargo cov run -- input.txt\n  cargo cov run --example demo --html"
    )]
    Run(run::Run),
    /// Measure `cargo nextest run`, which gets the arguments not listed here
    #[command(
        after_help = "Examples:\n  cargo cov nextest --lcov=lcov.info\n  cargo cov nextest --profile ci -E 'not test(slow)'"
    )]
    Nextest(nextest::Nextest),
    /// Measure any command that builds with cargo and runs the result
    #[command(
        after_help = "Examples:\n  cargo cov exec --lcov=lcov.info -- ./scripts/end-to-end.sh"
    )]
    Exec(exec::Exec),
    /// Print the `export` lines under which a shell is measured, for `report` to gather
    #[command(
        after_help = "Examples:\n  eval \"$(cargo cov show-env)\"\n  cargo run -- input.txt\n  cargo cov report"
    )]
    ShowEnv(show_env::ShowEnv),
    /// Report again with no build: the last run, or the sum of saved runs and lcov files
    #[command(
        after_help = "Examples:\n  cargo cov report --open\n  cargo cov report linux.cov macos.cov other.info --fail-under-lines 80"
    )]
    Report(report::Report),
    /// Name the tests that ran a line, after a run with --per-test
    #[command(after_help = "Examples:\n  cargo cov --per-test\n  cargo cov who src/parser.rs:120")]
    Who(who::Who),
    /// On each save, rerun the affected tests and report
    #[command(
        after_help = "Examples:\n  cargo cov watch --lcov=lcov.info   keeps an editor's coverage gutters live"
    )]
    Watch(test::Test),
    /// Find tests that assert nothing, flaky tests, and lines whose coverage varies
    #[command(after_help = "Examples:\n  cargo cov audit\n  cargo cov audit --repeat 10 --json")]
    Audit(audit::Audit),
    /// Remove what `cargo cov` made, and nothing else
    #[command(after_help = "Examples:\n  cargo cov clean")]
    Clean(clean::Clean),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Examples:\n  cargo cov completions zsh > ~/.zfunc/_cargo-cov")]
    Completions(Completions),
}

pub(crate) fn run(mut args: Vec<OsString>, console: &Console) -> anyhow::Result<Exit> {
    if args.get(1).is_some_and(|word| word == "nextest") {
        let given = args.split_off(2);
        args.extend(nextest::own_arguments_first(given));
    }
    let cli = Cli::try_parse_from(args)?;
    match cli.command.unwrap_or(Command::Test(cli.test)) {
        Command::Test(command) => command.run(console),
        Command::Run(command) => command.run(console),
        Command::Nextest(command) => command.run(console),
        Command::Exec(command) => command.run(console),
        Command::ShowEnv(command) => command.run(console),
        Command::Report(command) => command.run(console),
        Command::Who(command) => command.run(console),
        Command::Watch(command) => command.watch(console),
        Command::Audit(command) => command.run(console),
        Command::Clean(command) => command.run(console),
        Command::Completions(command) => command.print(Cli::command(), console),
    }
}
