//! The summary for a terminal. Its last line is a promise to log patterns.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::{Grade, changed, line_ranges};
use crate::coverage::{Ratio, Report, Totals};
use crate::system::style::{BAD, BOLD, DIM, FAIR, GOOD};
use crate::system::text::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table {
    /// Missed lines that do not fit are counted and not listed.
    pub width: usize,
}

impl Table {
    pub(super) fn write(self, report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
        let totals = report.totals();
        let names: Vec<_> = report
            .files
            .iter()
            .map(|file| one_line(&file.path))
            .collect();
        let name_width = names
            .iter()
            .map(|name| name.width())
            .fold("Total".len(), usize::max);
        let fraction = |share: Ratio| format!("{}/{}", share.covered, share.total);
        let fraction_width = fraction(totals.lines).len();
        let columns = |totals: Totals| {
            [totals.functions, totals.regions]
                .into_iter()
                .chain(report.run.branches.then_some(totals.branches))
        };
        let row = |name: &str, totals: Totals| {
            let others: String = columns(totals)
                .map(|share| format!("  {}", graded(share, 9)))
                .collect();
            let padding = " ".repeat(name_width - name.width());
            format!(
                "{name}{padding}  {} {DIM}{:>fraction_width$}{DIM:#}{others}",
                graded(totals.lines, 7),
                fraction(totals.lines)
            )
        };

        let titles: String = ["Functions", "Regions", "Branches"]
            .iter()
            .zip(columns(totals))
            .map(|(title, _)| format!("  {title:>9}"))
            .collect();
        let head = format!(
            "{:name_width$}  {:>7} {:fraction_width$}{titles}  ",
            "File", "Lines", ""
        );
        if !report.files.is_empty() {
            writeln!(out, "{BOLD}{head}Missed lines{BOLD:#}")?;
            for (file, name) in report.files.iter().zip(&names) {
                let missed = line_ranges(
                    &file.missed_ranges(|_| true),
                    self.width.saturating_sub(head.len()),
                );
                writeln!(
                    out,
                    "{}{}{missed}",
                    row(name, file.totals()),
                    if missed.is_empty() { "" } else { "  " }
                )?;
            }
            writeln!(
                out,
                "{DIM}{}{DIM:#}\n{}\n",
                "─".repeat(head.len() - 2),
                row("Total", totals)
            )?;
        }
        changed::write(report, out)?;
        writeln!(
            out,
            "coverage: {} ({} lines)",
            totals.lines,
            fraction(totals.lines)
        )
    }
}

fn graded(share: Ratio, width: usize) -> String {
    let style = if share.total == 0 {
        DIM
    } else {
        [BAD, FAIR, GOOD][Grade::of(share) as usize]
    };
    format!("{style}{:>width$}{style:#}", share.or_dash())
}
