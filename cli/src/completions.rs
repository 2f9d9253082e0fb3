//! The `completions` subcommand of both programs.

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

use crate::console::Console;
use crate::exit::Exit;

/// The arguments of the `completions` subcommand.
#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    /// Prints the completion script. It completes the program's own name, such as `cargo-cov`,
    /// because cargo's completions hand over to that name.
    pub fn print(&self, mut command: Command, console: &Console) -> Result<Exit> {
        let name = command.get_name().to_owned();
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        console.print_bytes(&script)?;
        Ok(Exit::Success)
    }
}
