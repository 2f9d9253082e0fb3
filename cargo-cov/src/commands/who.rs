//! `cargo cov who` names the tests that ran some code, or the code that only one test ran.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result};
use covsnap::coverage::{Index, Settings};
use covsnap::emit::line_ranges;
use covsnap::text::{counted, one_line};
use covsnap::{Host, Workspace};
use covsnap_cli::{CommonArgs, Console, Exit};
use serde_json::json;

/// The arguments of `cargo cov who`.
#[derive(clap::Args)]
pub(super) struct Who {
    /// A file, one of its lines, or a range such as src/lib.rs:10-20
    #[arg(value_name = "FILE[:LINES]", value_parser = Place::parse, required_unless_present = "only")]
    place: Option<Place>,
    /// List the lines that this test ran and no other did
    #[arg(long, value_name = "TEST", conflicts_with = "place")]
    only: Option<String>,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: CommonArgs,
}

impl Who {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let workspace = Workspace::load(&self.common.options())?;
        let index = Index::load(&workspace)?
            .context("no run has recorded each test\n  help: run `cargo cov --per-test` first")?;
        if let Some(place) = &self.place {
            self.print_tests(place, &index, &workspace, console)?;
        }
        if let Some(test) = &self.only {
            self.print_lines(test, &index, &workspace, console)?;
        }
        Ok(Exit::Success)
    }

    fn print_tests(
        &self,
        place: &Place,
        index: &Index,
        workspace: &Workspace,
        console: &Console,
    ) -> Result<()> {
        let who = index.who_in(workspace, &place.path, place.lines.clone())?;
        let (suffix, these, as_it_was) = match &place.lines {
            None => (String::new(), "this file", "about its text then".to_owned()),
            Some(lines) if lines.start() == lines.end() => {
                let line = lines.start();
                let as_it_was = format!("line {line} as it was");
                (format!(":{line}"), "this line", as_it_was)
            }
            Some(lines) => {
                let range = range_text(lines);
                let as_it_was = format!("lines {range} as they were");
                (format!(":{range}"), "these lines", as_it_was)
            }
        };
        if who.has_changed {
            warn_of_change(who.file, &as_it_was, console);
        }
        if who.ran_in_compiler {
            console.note(&format!(
                "a proc macro ran {these} while the workspace was compiled"
            ));
        } else if who.tests.is_empty() {
            console.note(&format!("no test ran {}{suffix}", who.file));
        }

        let mut text = String::new();
        for &(binary, name) in &who.tests {
            if self.json {
                text += &format!("{}\n", json!({ "binary": binary, "name": name }));
            } else {
                text += &format!("{} {}\n", one_line(binary), one_line(name));
            }
        }
        Ok(console.print(&text)?)
    }

    fn print_lines(
        &self,
        test: &str,
        index: &Index,
        workspace: &Workspace,
        console: &Console,
    ) -> Result<()> {
        let only = index.only(workspace, &Settings::load(workspace)?, test, console)?;
        if only.is_partial {
            console.warn("the run left tests out, and those may cover the same lines");
        }
        let mut text = String::new();
        for file in &only.files {
            if file.has_changed {
                warn_of_change(file.file, "about its text then", console);
            }
            if self.json {
                text += &format!("{}\n", json!({ "file": file.file, "lines": file.lines }));
                continue;
            }
            for range in &file.ranges {
                text += &format!("{}:{}\n", one_line(file.file), range_text(range));
            }
        }
        console.print(&text)?;

        let (binary, name) = only.test;
        console.note(
            &match only.files.iter().map(|file| file.lines.len()).sum() {
                0 => format!("no line is covered by {binary} {name} alone"),
                lines => format!("only {binary} {name} covers {}", counted(lines, "line")),
            },
        );
        Ok(())
    }
}

fn range_text(lines: &RangeInclusive<u32>) -> String {
    line_ranges(std::slice::from_ref(lines), usize::MAX)
}

fn warn_of_change(file: &str, answer: &str, console: &Console) {
    console.warn(&format!(
        "{file} has changed since the run, and this is {answer}; `cargo cov --affected` catches up"
    ));
}

/// A source file, or some of its lines.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    path: PathBuf,
    lines: Option<RangeInclusive<u32>>,
}

impl Place {
    /// Parses `FILE`, `FILE:LINE`, `FILE:FIRST-LAST`, or `FILE:LINE:COLUMN` as the compiler prints it.
    fn parse(text: &str) -> Result<Self, &'static str> {
        const EXPECTED: &str = "expected a file, a line or a range, such as src/lib.rs, src/lib.rs:12 or src/lib.rs:10-20";
        if let Some((rest, last_number)) = split_off_number(text) {
            // If another number comes before it, the last number was a column.
            let (path, line) = split_off_number(rest).unwrap_or((rest, last_number));
            return Ok(Self::new(path, Some(line..=line)));
        }
        match text.rsplit_once(':') {
            // A colon that a folder or an extension follows is a part of the path.
            Some((path, range)) if !range.contains(['/', '\\', '.']) => {
                let lines = parse_range(range).ok_or(EXPECTED)?;
                if lines.is_empty() {
                    return Err("the range ends before it starts");
                }
                Ok(Self::new(path, Some(lines)))
            }
            _ if text.is_empty() => Err(EXPECTED),
            _ => Ok(Self::new(text, None)),
        }
    }

    fn new(path: &str, lines: Option<RangeInclusive<u32>>) -> Self {
        let path = path.into();
        Self { path, lines }
    }
}

/// Splits `TEXT:NUMBER` at its last colon.
fn split_off_number(text: &str) -> Option<(&str, u32)> {
    let (rest, number) = text.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}

fn parse_range(text: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-')?;
    Some(first.parse().ok()?..=last.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, path: &str, lines: Option<RangeInclusive<u32>>) {
        assert_eq!(Place::parse(text), Ok(Place::new(path, lines)));
    }

    #[test]
    fn a_place_is_a_file_a_line_or_a_range() {
        check("src/lib.rs", "src/lib.rs", None);
        check("src/lib.rs:12", "src/lib.rs", Some(12..=12));
        check("src/lib.rs:10-20", "src/lib.rs", Some(10..=20));
    }

    #[test]
    fn a_column_is_ignored() {
        check("src/lib.rs:12:5", "src/lib.rs", Some(12..=12));
    }

    #[test]
    fn a_path_may_hold_a_colon() {
        check(r"C:\demo\lib.rs:12", r"C:\demo\lib.rs", Some(12..=12));
        check(r"C:\demo\lib.rs", r"C:\demo\lib.rs", None);
    }

    #[test]
    fn malformed_lines_are_refused() {
        for text in ["", "a.rs:", "a.rs:x", "a.rs:-1", "a.rs:1-", "a.rs:9-2"] {
            assert!(Place::parse(text).is_err(), "{text}");
        }
    }
}
