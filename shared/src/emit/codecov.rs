//! Codecov's own JSON: a count for each line, or `taken/all` for a line with branches.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::Value;

use super::capped;
use crate::coverage::{FileReport, Report};

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let files: BTreeMap<_, _> = report
        .files
        .iter()
        .map(|file| (&file.path, lines(file)))
        .collect();
    serde_json::to_writer(&mut *out, &BTreeMap::from([("coverage", files)]))?;
    writeln!(out)
}

fn lines(file: &FileReport<'_>) -> BTreeMap<u32, Value> {
    let value = |line, count| match file.branch_arms_on(line) {
        ways if ways.covered > 0 => format!("{}/{}", ways.covered, ways.total).into(),
        _ => capped(count).into(),
    };
    file.lines
        .iter()
        .map(|&(line, count)| (line, value(line, count)))
        .collect()
}
