//! GitHub Actions' workflow commands, which show as notes on a pull request's lines.

use std::io::{self, Write};

use crate::coverage::Report;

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
    Ok(())
}

/// Escapes the characters that would end the value of a command's property.
fn escape_property(value: &str) -> String {
    value
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace(':', "%3A")
        .replace(',', "%2C")
}
