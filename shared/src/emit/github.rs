//! GitHub Actions' workflow commands, which show as notes on a pull request's lines.

use std::collections::BTreeSet;
use std::io::{self, Write};

use crate::coverage::Report;
use crate::system::text::one_line;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    for file in &report.files {
        let path = escape_property(file.key);
        for range in file.missed_changed_ranges() {
            let (first, last) = range.into_inner();
            let lines = if first == last {
                format!("line {first}")
            } else {
                format!("lines {first} to {last}")
            };
            writeln!(
                out,
                "::warning file={path},line={first},endLine={last},title=Not covered\
                 ::No test ran {lines}."
            )?;
        }
    }
    for (file, compared) in report.compared_files() {
        let path = escape_property(file.key);
        let lost = BTreeSet::from_iter(compared.surely_lost());
        for range in file.ranges_where(|line, _| lost.contains(&line)) {
            writeln!(
                out,
                "::warning file={path},line={},endLine={},title=Coverage lost\
                 ::This ran in the baseline, and no longer does.",
                range.start(),
                range.end()
            )?;
        }
    }
    for gap in report.changed_gaps() {
        let path = escape_property(gap.file.key);
        let reason = one_line(&gap.reason.to_string()).replace('%', "%25");
        for range in &gap.ranges {
            writeln!(
                out,
                "::warning file={path},line={},endLine={},title=Not measured\
                 ::This code was not measured: {reason}",
                range.start(),
                range.end()
            )?;
        }
    }
    Ok(())
}

/// Escapes the characters that would end the value of a command's property.
pub(super) fn escape_property(value: &str) -> String {
    value
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace(':', "%3A")
        .replace(',', "%2C")
}
