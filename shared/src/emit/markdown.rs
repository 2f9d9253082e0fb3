//! A summary for a job's page. With `--diff` or `--baseline`, it is the comment on a change.

use std::io::{self, Write};

use super::markdown_text::escape;
use super::numbers::{line_ranges, total_lines};
use super::{comment, uncounted};
use crate::coverage::{Report, Totals};

/// How many characters the missed lines of one file may take.
const MISSED_LINES_WIDTH: usize = 60;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    if report.diff_base.is_some() || report.comparison.is_some() {
        return comment::write(report, out);
    }
    let totals = report.totals();
    writeln!(out, "## Coverage: {}\n", total_lines(totals.lines))?;
    for caveat in report.caveats() {
        writeln!(out, "> **Note:** {}\n", escape(&caveat))?;
    }
    write_table(report, out)?;
    for note in report.files.iter().flat_map(uncounted::notes) {
        writeln!(out, "\n{}", escape(&note))?;
    }
    Ok(())
}

fn write_table(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    if report.run.branches {
        writeln!(
            out,
            "| File | Lines | Functions | Regions | Branches | Missed lines |"
        )?;
        writeln!(out, "|:--|--:|--:|--:|--:|:--|")?;
    } else {
        writeln!(out, "| File | Lines | Functions | Regions | Missed lines |")?;
        writeln!(out, "|:--|--:|--:|--:|:--|")?;
    }
    for file in &report.files {
        let figures = figure_cells(report, file.totals());
        let missed = line_ranges(&file.missed_ranges(), MISSED_LINES_WIDTH);
        writeln!(out, "| {} | {figures} | {missed} |", escape(&file.path))?;
    }
    let figures = figure_cells(report, report.totals());
    writeln!(out, "| **Total** | {figures} |  |")
}

/// The cells of a row between its name and its missed lines.
fn figure_cells(report: &Report<'_>, totals: Totals) -> String {
    let mut cells = vec![
        format!("{} ({})", totals.lines.or_dash(), totals.lines.fraction()),
        totals.functions.or_dash(),
        totals.regions.or_dash(),
    ];
    if report.run.branches {
        cells.push(totals.branches.or_dash());
    }
    cells.join(" | ")
}
