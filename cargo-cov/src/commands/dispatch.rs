//! Parses the command line and runs the subcommand that it names.

use std::ffi::OsString;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use covsnap_cli::{Completions, Console, Exit, expand_argument_files, subcommand_position};

use super::audit::Audit;
use super::clean::Clean;
use super::exec::Exec;
use super::nextest::{Nextest, own_arguments_first};
use super::post_comment::PostComment;
use super::report::Report;
use super::run::Run;
use super::set_up::SetUp;
use super::show_env::ShowEnv;
use super::test::{EXAMPLES, Test};
use super::who::Who;

/// Code coverage on stable Rust, with no set-up. With no subcommand, it is `cargo cov test`.
#[derive(Parser)]
#[command(name = "cargo-cov", bin_name = "cargo cov", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    test: Test,
}

#[derive(Subcommand)]
enum Command {
    /// Build, run the tests, and report
    #[command(after_help = EXAMPLES)]
    Test(Test),
    /// Measure a program, as `cargo run` starts it
    #[command(
        after_help = "Examples:\n  cargo cov run -- input.txt\n  cargo cov run --example demo --html"
    )]
    Run(Run),
    /// Measure `cargo nextest run`, which gets the arguments not listed here
    #[command(
        after_help = "Examples:\n  cargo cov nextest --lcov=lcov.info\n  cargo cov nextest --profile ci -E 'not test(slow)'"
    )]
    Nextest(Nextest),
    /// Build the tests into an archive, which `nextest --archive-file` measures on any machine
    #[command(
        after_help = "Examples:\n  cargo cov nextest-archive --workspace --archive-file tests.tar.zst\n  cargo cov nextest --archive-file tests.tar.zst --partition hash:1/4 --save=1.cov\n  cargo cov report *.cov --lcov=lcov.info"
    )]
    NextestArchive(Nextest),
    /// Measure any command that builds with cargo and runs the result
    #[command(
        after_help = "Examples:\n  cargo cov exec --lcov=lcov.info -- ./scripts/end-to-end.sh"
    )]
    Exec(Exec),
    /// Print the variables under which a shell is measured, for `report` to gather
    #[command(
        after_help = "Examples:\n  eval \"$(cargo cov show-env)\"\n  cargo run -- input.txt\n  cargo cov report"
    )]
    ShowEnv(ShowEnv),
    /// Report again with no build: the last run, or the sum of saved runs and lcov files
    #[command(
        after_help = "Examples:\n  cargo cov report --open\n  cargo cov report linux.cov macos.cov other.info --fail-under-lines 80"
    )]
    Report(Report),
    /// Name the tests that ran some code, or what only one test ran, after --per-test
    #[command(
        after_help = "Examples:\n  cargo cov --per-test\n  cargo cov who src/parser.rs:120\n  cargo cov who src/parser.rs:100-140\n  cargo cov who --only parser::tests::empty_input"
    )]
    Who(Who),
    /// On each save, rerun the affected tests and say which lines were gained and lost
    #[command(
        after_help = "Examples:\n  cargo cov watch --lcov=lcov.info   keeps an editor's coverage gutters live"
    )]
    Watch(Test),
    /// Find tests that assert nothing, flaky tests, and lines whose coverage varies
    #[command(after_help = "Examples:\n  cargo cov audit\n  cargo cov audit --repeat 10 --json")]
    Audit(Audit),
    /// Measure the project, then write floors at today's figures and a CI job
    #[command(
        after_help = "Examples:\n  cargo cov set-up --github\n  cargo cov set-up --gitlab --features serde"
    )]
    SetUp(SetUp),
    /// In CI, keep a report as one comment on the pull request or merge request
    #[command(
        after_help = "The token is read from GITHUB_TOKEN or GITLAB_TOKEN.\n\nExamples:\n  cargo cov --diff origin/main --markdown=comment.md\n  cargo cov post-comment comment.md"
    )]
    PostComment(PostComment),
    /// Remove what `cargo cov` made, and nothing else
    #[command(after_help = "Examples:\n  cargo cov clean")]
    Clean(Clean),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Examples:\n  cargo cov completions zsh > ~/.zfunc/_cargo-cov")]
    Completions(Completions),
}

/// Runs the subcommand that `args` names. The first argument is the program's path.
pub(crate) fn run(args: Vec<OsString>, console: &Console) -> Result<Exit> {
    let cli = parse(args)?;
    match cli.command.unwrap_or(Command::Test(cli.test)) {
        Command::Test(command) => command.run(console),
        Command::Run(command) => command.run(console),
        Command::Nextest(command) => command.run(console),
        Command::NextestArchive(command) => command.archive(console),
        Command::Exec(command) => command.run(console),
        Command::ShowEnv(command) => command.run(console),
        Command::Report(command) => command.run(console),
        Command::Who(command) => command.run(console),
        Command::Watch(command) => command.watch(console),
        Command::Audit(command) => command.run(console),
        Command::SetUp(command) => command.run(console),
        Command::PostComment(command) => command.run(console),
        Command::Clean(command) => command.run(console),
        Command::Completions(command) => command.print(Cli::command(), console),
    }
}

fn parse(args: Vec<OsString>) -> Result<Cli> {
    let mut args = expand_argument_files(args, &Cli::command())?;
    move_subcommand_first(&mut args);
    if args
        .get(1)
        .is_some_and(|word| word == "nextest" || word == "nextest-archive")
    {
        let given = args.split_off(2);
        args.extend(own_arguments_first(given));
    }
    Ok(Cli::try_parse_from(args)?)
}

/// Moves the subcommand in front of any options. The two words of `nextest run` move together.
fn move_subcommand_first(args: &mut [OsString]) {
    let Some(position) = subcommand_position(args, &Cli::command()) else {
        return;
    };
    let words = match &args[position..] {
        [first, second, ..] if first == "nextest" && second == "run" => 2,
        _ => 1,
    };
    args[1..position + words].rotate_right(words);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_run_of_nextest_does_not_become_a_filter() {
        let mut args = ["cov", "--lcov", "nextest", "run", "parser"].map(OsString::from);
        move_subcommand_first(&mut args);
        assert_eq!(args, ["cov", "nextest", "run", "--lcov", "parser"]);
    }
}
