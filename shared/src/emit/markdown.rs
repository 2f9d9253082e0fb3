//! A summary for a pull request or a job's page.

use std::io::{self, Write};

use super::{changed, line_ranges};
use crate::coverage::{Report, Totals};
use crate::system::text::{one_line, printable};

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let totals = report.totals();
    writeln!(
        out,
        "## Coverage: {} ({}/{} lines)\n",
        totals.lines, totals.lines.covered, totals.lines.total
    )?;
    if let Some(summary) = changed::summary(report) {
        writeln!(
            out,
            "Changed since {}: **{summary}**\n",
            escape(report.diff_base.as_deref().unwrap_or_default())
        )?;
    }
    for file in &report.files {
        let missed: String = changed::missed(file)
            .iter()
            .map(|(line, text)| format!("{line:>5} | {}\n", printable(text)))
            .collect();
        if !missed.is_empty() {
            let fence =
                "`".repeat(missed.split(|c| c != '`').map(str::len).fold(2, usize::max) + 1);
            writeln!(
                out,
                "Changed lines that did not run in {}:\n\n{fence}rust\n{missed}{fence}\n",
                escape(&file.path)
            )?;
        }
    }

    let [title, rule] = if report.run.branches {
        [" Branches |", "--:|"]
    } else {
        ["", ""]
    };
    writeln!(
        out,
        "| File | Lines | Functions | Regions |{title} Missed lines |\n|:--|--:|--:|--:|{rule}:--|"
    )?;
    let figures = |Totals {
                       lines,
                       functions,
                       regions,
                       branches,
                       ..
                   }| {
        let branches = if report.run.branches {
            format!(" {} |", branches.or_dash())
        } else {
            String::new()
        };
        format!(
            "{} ({}/{}) | {} | {} |{branches}",
            lines.or_dash(),
            lines.covered,
            lines.total,
            functions.or_dash(),
            regions.or_dash()
        )
    };
    for file in &report.files {
        writeln!(
            out,
            "| {} | {} {} |",
            escape(&file.path),
            figures(file.totals()),
            line_ranges(&file.missed_ranges(|_| true), 60)
        )?;
    }
    writeln!(out, "| **Total** | {}  |", figures(totals))
}

/// An underscore within a word is no emphasis, and most paths have one.
fn escape(text: &str) -> String {
    let chars: Vec<char> = one_line(text).chars().collect();
    let in_word = |at: usize| {
        [at.wrapping_sub(1), at + 1]
            .iter()
            .all(|&side| chars.get(side).is_some_and(|c| c.is_alphanumeric()))
    };
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        if c.is_ascii_punctuation() && !matches!(c, '/' | '.' | '-') && !(c == '_' && in_word(at)) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
