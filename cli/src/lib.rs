//! What `cargo cov` and `cargo snap` share at their edge: cargo's options, the console and the exit codes.
//!
//! This crate is a part of those two programs, and is of no use to others.

mod cargo_args;
mod console;
mod reporters;
mod test_args;
mod watching;

use std::ffi::OsString;
use std::process::ExitCode;

pub use cargo_args::{CargoArgs, CommonArgs, PackageArgs};
pub use console::Console;
pub use reporters::{progress, reporter_takes_stdout, reporters};
pub use test_args::TestArgs;
pub use watching::watch;

/// From best to worst. Of several that apply, the worst is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success = 0,
    /// A gate failed, or snapshots differ.
    Unmet = 1,
    BadInput = 2,
    NoTestMatched = 4,
    TestFailed = 100,
    BuildFailed = 101,
}

impl Exit {
    /// Says so where a filter matched nothing, which no reporter has shown.
    pub fn after_tests(verdict: covsnap::Verdict, console: &Console) -> Self {
        match verdict {
            covsnap::Verdict::Passed => Self::Success,
            covsnap::Verdict::NoMatch => {
                console.error("the filter matched no test");
                Self::NoTestMatched
            }
            covsnap::Verdict::Failed => Self::TestFailed,
        }
    }

    /// Shows an error, and gives the code for it.
    pub fn after_error(error: &anyhow::Error, console: &Console) -> Self {
        console.error(&format!("{error:#}"));
        if matches!(error.downcast_ref(), Some(covsnap::Error::Build)) {
            Self::BuildFailed
        } else {
            Self::BadInput
        }
    }
}

/// The whole of `main`. `name` is the word after `cargo`, and `run` gets the arguments after that.
pub fn main(name: &str, run: fn(Vec<OsString>, &Console) -> anyhow::Result<Exit>) -> ExitCode {
    let console = Console::default();
    if let Some(played) = covsnap::play_role() {
        return played
            .unwrap_or_else(|error| Exit::after_error(&error.into(), &console) as u8)
            .into();
    }
    let mut args: Vec<_> = std::env::args_os().collect();
    if args.get(1).is_some_and(|first| first == name) {
        args.remove(1);
    }
    let exit = console
        .catch_signals()
        .map_err(Into::into)
        .and_then(|()| run(args, &console));
    let code = match exit {
        Ok(exit) => exit as u8,
        Err(error) => match error.downcast::<clap::Error>() {
            Ok(usage) => usage.print().map_or(0, |()| 0).max(usage.exit_code() as u8),
            Err(error) => Exit::after_error(&error, &console) as u8,
        },
    };
    // As a shell reports a program that a signal ended.
    console.signal().map_or(code, |signal| 128 + signal).into()
}

/// The arguments of the `completions` subcommand.
#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    /// They are for the program's own name, which is what cargo's completions hand over to.
    pub fn print(&self, mut command: clap::Command, console: &Console) -> anyhow::Result<Exit> {
        let (name, mut script) = (command.get_name().to_owned(), Vec::new());
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        console.print_bytes(&script)?;
        Ok(Exit::Success)
    }
}
