//! A summary for a pull request or a job's page.

use std::io::{self, Write};

use super::changed::{self, MissedLine};
use super::numbers::{line_ranges, total_lines};
use super::uncounted;
use crate::coverage::{FileReport, Gap, Report, Totals};
use crate::system::text::{one_line, printable};

/// How many characters the missed lines of one file may take.
const MISSED_LINES_WIDTH: usize = 60;

/// The fewest backticks that open a code block.
const SHORTEST_FENCE: usize = 3;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let totals = report.totals();
    writeln!(out, "## Coverage: {}\n", total_lines(totals.lines))?;
    for caveat in report.caveats() {
        writeln!(out, "> **Note:** {}\n", escape(&caveat))?;
    }
    if let Some(base) = &report.diff_base {
        let summary = changed::summary(report);
        writeln!(out, "Changed since {}: **{summary}**\n", escape(base))?;
    }
    write_unmeasured_changes(&report.changed_gaps(), out)?;
    for file in &report.files {
        write_missed_changes(file, out)?;
    }
    write_table(report, out)?;
    for note in report.files.iter().flat_map(uncounted::notes) {
        writeln!(out, "\n{}", escape(&note))?;
    }
    Ok(())
}

/// Lists the changed code that was not measured, if there is any.
fn write_unmeasured_changes(gaps: &[Gap<'_>], out: &mut dyn Write) -> io::Result<()> {
    if gaps.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        "| Changed and not measured | Lines | Why |\n|:--|:--|:--|"
    )?;
    for gap in gaps {
        let path = escape(&gap.file.path);
        let lines = line_ranges(&gap.ranges, MISSED_LINES_WIDTH);
        writeln!(
            out,
            "| {path} | {lines} | {} |",
            escape_reason(&gap.reason.to_string())
        )?;
    }
    writeln!(out)
}

/// Keeps the code spans of a reason, and escapes the words between them.
fn escape_reason(reason: &str) -> String {
    let mut pieces = Vec::new();
    for (index, piece) in reason.split('`').enumerate() {
        // These could end the cell, or act as markup after a backtick of the user's.
        let is_safe_span = index % 2 == 1 && !piece.contains(['|', '<', '[', '\\']);
        if is_safe_span && !piece.is_empty() {
            pieces.push(format!("`{}`", one_line(piece)));
        } else {
            pieces.push(escape(piece));
        }
    }
    pieces.concat()
}

/// Quotes the changed lines of a file that did not run, if there are any.
fn write_missed_changes(file: &FileReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    let code: String = changed::missed_lines(file)
        .iter()
        .map(|MissedLine { number, text }| format!("{number:>5} | {}\n", printable(text)))
        .collect();
    if code.is_empty() {
        return Ok(());
    }
    let path = escape(&file.path);
    let fence = fence_around(&code);
    writeln!(out, "Changed lines that did not run in {path}:\n")?;
    writeln!(out, "{fence}rust\n{code}{fence}\n")
}

/// A fence that is longer than any run of backticks in the code.
fn fence_around(code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(SHORTEST_FENCE.max(longest_run + 1))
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

/// Puts a backslash before the punctuation that Markdown could act on.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let text = one_line(text);
    let mut chars = text.chars().peekable();
    let mut follows_word = false;
    while let Some(c) = chars.next() {
        let is_plain = match c {
            '/' | '.' | '-' => true,
            // An underscore within a word is no emphasis, and most paths have one.
            '_' => follows_word && chars.peek().is_some_and(|next| next.is_alphanumeric()),
            _ => !c.is_ascii_punctuation(),
        };
        if !is_plain {
            escaped.push('\\');
        }
        escaped.push(c);
        follows_word = c.is_alphanumeric();
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordinary_path_is_not_escaped() {
        assert_eq!(escape("my-crate/src/a_b.rs"), "my-crate/src/a_b.rs");
    }

    #[test]
    fn punctuation_that_markdown_acts_on_is_escaped() {
        assert_eq!(escape("_a_|*"), r"\_a\_\|\*");
    }

    #[test]
    fn a_fence_is_longer_than_the_backticks_in_its_code() {
        assert_eq!(fence_around("plain"), "```");
        assert_eq!(fence_around("a ```` b"), "`````");
    }
}
