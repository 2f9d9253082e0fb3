//! Codecov's own JSON: a count for each line, or `taken/all` for a line with branches.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::numbers::capped;
use crate::coverage::{FileReport, Report};

#[derive(Serialize)]
struct Export<'a> {
    /// The lines of each file, by its path and their numbers.
    coverage: BTreeMap<&'a str, BTreeMap<u32, Line>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Line {
    Count(u64),
    /// How many of the line's branch arms were taken, such as `1/2`.
    Branches(String),
}

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let coverage = report
        .files
        .iter()
        .map(|file| (file.path.as_str(), lines(file)))
        .collect();
    serde_json::to_writer(&mut *out, &Export { coverage })?;
    writeln!(out)
}

fn lines(file: &FileReport<'_>) -> BTreeMap<u32, Line> {
    file.lines
        .iter()
        .map(|&(number, count)| (number, line(file, number, count)))
        .collect()
}

fn line(file: &FileReport<'_>, number: u32, count: u64) -> Line {
    let arms = file.branch_arms_on(number);
    if arms.covered > 0 {
        Line::Branches(arms.fraction())
    } else {
        Line::Count(capped(count))
    }
}
