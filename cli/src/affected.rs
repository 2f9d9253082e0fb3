//! What `--affected --dry-run` prints.

use anyhow::Result;
use covsnap::text::{counted, one_line};
use covsnap::{AffectedTest, Host};

use crate::console::Console;
use crate::exit::Exit;

/// Prints each test that would run, with its reason.
pub fn print_affected(tests: &[AffectedTest], console: &Console) -> Result<Exit> {
    let mut text = String::new();
    for test in tests {
        let line = format!("{} {}: {}", test.binary, test.name, test.reason);
        text.push_str(&one_line(&line));
        text.push('\n');
    }
    console.print(&text)?;
    console.note(&format!("{} would run", counted(tests.len(), "test")));
    Ok(Exit::Success)
}
