//! The changed lines that no test ran, with their source.

use std::io::{self, Write};

use crate::coverage::{FileReport, Report};
use crate::system::style::{BAD, BOLD};
use crate::system::text::{one_line, printable};

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Some(summary) = summary(report) else {
        return Ok(());
    };
    for file in &report.files {
        let missed = missed(file);
        if let Some((first, _)) = missed.first() {
            writeln!(
                out,
                "{BOLD}{}:{first}{BOLD:#} has changed lines that did not run",
                one_line(&file.path)
            )?;
            missed.iter().try_for_each(|(line, text)| {
                writeln!(out, "{BAD}{line:>6} │{BAD:#} {}", printable(text))
            })?;
            writeln!(out)?;
        }
    }
    writeln!(
        out,
        "changed since {}: {summary}",
        one_line(report.diff_base.as_deref().unwrap_or_default())
    )
}

/// `None` without `--diff`.
pub(super) fn summary(report: &Report<'_>) -> Option<String> {
    let share = report.diff_base.as_ref().map(|_| report.totals().changed)?;
    Some(if share.total == 0 {
        "no lines to cover".to_owned()
    } else {
        format!("{share} ({}/{} lines)", share.covered, share.total)
    })
}

pub(super) fn missed<'a>(file: &FileReport<'a>) -> Vec<(u32, &'a str)> {
    let lines = (1..).zip(
        file.source
            .filter(|_| !file.changed.is_empty())
            .unwrap_or_default()
            .lines(),
    );
    lines
        .filter(|&(line, _)| file.changed.contains(&line) && file.count(line) == Some(0))
        .collect()
}
