//! GitHub Actions' workflow commands, which show as notes on a pull request's lines.

use std::io::{self, Write};

use crate::coverage::Report;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    for file in &report.files {
        let path = [
            ("%", "%25"),
            ("\r", "%0D"),
            ("\n", "%0A"),
            (":", "%3A"),
            (",", "%2C"),
        ]
        .iter()
        .fold(file.key.to_owned(), |path, (plain, escaped)| {
            path.replace(plain, escaped)
        });
        for range in file.missed_ranges(|line| file.changed.contains(&line)) {
            let (first, last) = range.into_inner();
            let message = if first == last {
                format!("line {first}")
            } else {
                format!("lines {first} to {last}")
            };
            writeln!(
                out,
                "::warning file={path},line={first},endLine={last},title=Not covered::No test ran {message}."
            )?;
        }
    }
    Ok(())
}
