//! `cargo cov who` names the tests that ran a line.

use std::path::PathBuf;

use anyhow::{Context, Result};
use covsnap::coverage::Index;
use covsnap::text::one_line;
use covsnap::{Host, Workspace};
use covsnap_cli::{CommonArgs, Console, Exit};
use serde_json::json;

/// The arguments of `cargo cov who`.
#[derive(clap::Args)]
pub(super) struct Who {
    #[arg(value_name = "FILE:LINE", value_parser = Place::parse)]
    place: Place,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: CommonArgs,
}

impl Who {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let Place { path, line } = &self.place;
        let workspace = Workspace::load(&self.common.options())?;
        let index = Index::load(&workspace)?
            .context("no run has recorded each test\n  help: run `cargo cov --per-test` first")?;
        let who = index.who(&workspace, path, *line)?;

        if who.has_changed {
            console.warn(&format!(
                "{} has changed since the run, and this is line {line} as it was; `cargo cov --affected` catches up",
                who.file
            ));
        }
        if who.ran_in_compiler {
            console.note("a proc macro ran this line while the workspace was compiled");
        } else if who.tests.is_empty() {
            console.note(&format!("no test ran {}:{line}", who.file));
        }

        let mut text = String::new();
        for &(binary, name) in &who.tests {
            if self.json {
                text += &format!("{}\n", json!({ "binary": binary, "name": name }));
            } else {
                text += &format!("{} {}\n", one_line(binary), one_line(name));
            }
        }
        console.print(&text)?;
        Ok(Exit::Success)
    }
}

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    path: PathBuf,
    line: u32,
}

impl Place {
    /// Parses `FILE:LINE`, or `FILE:LINE:COLUMN` as the compiler prints it.
    fn parse(text: &str) -> Result<Self, &'static str> {
        let Some((rest, last_number)) = split_off_number(text) else {
            return Err("expected a file and a line, such as src/lib.rs:12");
        };
        // If another number comes before it, the last number was a column.
        let (path, line) = split_off_number(rest).unwrap_or((rest, last_number));
        Ok(Self {
            path: path.into(),
            line,
        })
    }
}

/// Splits `TEXT:NUMBER` at its last colon.
fn split_off_number(text: &str) -> Option<(&str, u32)> {
    let (rest, number) = text.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, path: &str, line: u32) {
        let path = path.into();
        assert_eq!(Place::parse(text), Ok(Place { path, line }));
    }

    #[test]
    fn a_place_is_a_file_and_a_line() {
        check("src/lib.rs:12", "src/lib.rs", 12);
    }

    #[test]
    fn a_column_is_ignored() {
        check("src/lib.rs:12:5", "src/lib.rs", 12);
    }

    #[test]
    fn a_path_may_hold_a_colon() {
        check(r"C:\demo\lib.rs:12", r"C:\demo\lib.rs", 12);
    }

    #[test]
    fn a_place_without_a_line_is_refused() {
        for text in [
            "",
            "src/lib.rs",
            "src/lib.rs:",
            "src/lib.rs:x",
            "src/lib.rs:-1",
        ] {
            assert!(Place::parse(text).is_err(), "{text}");
        }
    }
}
