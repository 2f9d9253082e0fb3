//! What the table and the Markdown summary both say about changed lines.

use crate::coverage::{FileReport, Report};
use crate::system::text::counted;

/// A changed line that no test ran.
pub(super) struct MissedLine<'a> {
    pub(super) number: u32,
    pub(super) text: &'a str,
}

/// Says how many of the changed lines ran, and how many more were not measured.
pub(super) fn summary(report: &Report<'_>) -> String {
    let changed = report.totals().changed;
    let measured = if changed.total == 0 {
        "no lines to cover".to_owned()
    } else {
        format!("{changed} ({} lines)", changed.fraction())
    };
    match report.changed_gaps().iter().map(|gap| gap.lines).sum() {
        0 => measured,
        lines => format!(
            "{measured}, but {} not measured",
            counted(lines, "changed line")
        ),
    }
}

pub(super) fn missed_lines<'a>(file: &FileReport<'a>) -> Vec<MissedLine<'a>> {
    if file.changed.is_empty() {
        return Vec::new();
    }
    (1..)
        .zip(file.source.unwrap_or_default().lines())
        .filter(|&(number, _)| file.changed.contains(&number) && file.count(number) == Some(0))
        .map(|(number, text)| MissedLine { number, text })
        .collect()
}
