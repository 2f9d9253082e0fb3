//! Replaces `@FILE` on a command line with the file's lines, one argument for each.

use std::ffi::OsString;

use anyhow::{Context, Result};
use clap::Command;

use crate::subcommand::{subcommand_position, takes_next_word};

/// These subcommands give their plain words to the user's program.
const STARTING_A_PROGRAM: [&str; 2] = ["run", "exec"];

/// Expands each `@FILE` that is no option's value and is not meant for another program. The first
/// argument is the program's path.
pub fn expand_argument_files(mut args: Vec<OsString>, program: &Command) -> Result<Vec<OsString>> {
    let mut position = 1;
    // The lines of a file are taken as they are, so that no file can name itself.
    let mut first_unread = 1;
    while let Some(word) = args.get(position).and_then(|word| word.to_str()) {
        let starts_program = STARTING_A_PROGRAM.contains(&word)
            && subcommand_position(&args, program) == Some(position);
        if word == "--" || starts_program {
            break;
        }
        if let Some(path) = word.strip_prefix('@')
            && position >= first_unread
        {
            let lines = read_lines(path)?;
            first_unread = position + lines.len();
            args.splice(position..=position, lines);
        } else if word.starts_with('-') && takes_next_word(word, program) {
            position += 2;
        } else {
            position += 1;
        }
    }
    Ok(args)
}

fn read_lines(path: &str) -> Result<Vec<OsString>> {
    let text = std::fs::read_to_string(path)
        .with_context(|| format!("cannot read the arguments in {path}"))?;
    let lines = text.trim_start_matches('\u{feff}').lines();
    Ok(lines.map(OsString::from).collect())
}
