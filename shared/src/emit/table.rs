//! The summary for a terminal. CI systems match its last line, so that line must keep its form.

use std::collections::BTreeMap;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::changed::{self, MissedLine};
use super::grade::Grade;
use super::numbers::{line_ranges, total_lines};
use super::view::View;
use super::{baseline, explain, next, progress, show, uncounted, unmeasured};
use crate::coverage::{FileReport, Ratio, Report, Totals};
use crate::system::style::{BAD, BOLD, DIM, FAIR, GOOD};
use crate::system::text::{counted, one_line, printable};

/// The name of the last row.
const TOTAL: &str = "Total";
/// This stands below a table that could not list all the missed lines.
const WHERE_TO_SEE_MORE: &str =
    "For more: `cargo cov report --next` ranks the gaps; `--show FILE` marks them.";
/// The space between two columns.
const GAP: &str = "  ";
/// The width of the percentage of lines, which is that of `100.00%`.
const LINES_WIDTH: usize = 7;
/// The width of each later percentage, which is that of the title `Functions`.
const FIGURE_WIDTH: usize = 9;

/// The options of the summary for a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table {
    /// The width of the terminal. Missed lines that do not fit are counted and not listed.
    pub width: usize,
}

impl Table {
    pub(super) fn write(self, report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
        self.write_views(report, &[View::Files], out)
    }

    /// Writes the summary with these views in place of its rows. Its last lines stay the same.
    pub fn write_views(
        self,
        report: &Report<'_>,
        views: &[View<'_>],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let totals = report.totals();
        for &view in views {
            match view {
                View::Files if report.files.is_empty() => {}
                View::Files => self.write_rows(report, totals, out)?,
                View::Next(limit) => next::write(report, limit, self.width, out)?,
                View::Source(key) => {
                    for file in report.files.iter().filter(|file| file.key == key) {
                        show::write(file, self.width, out)?;
                    }
                }
                View::ChangesSince(earlier) => progress::write(report, earlier, self.width, out)?,
            }
        }
        // The list of `--unmeasured` has these too.
        if !report.lists_unmeasured {
            for note in report.files.iter().flat_map(uncounted::notes) {
                writeln!(out, "{FAIR}{}{FAIR:#}", one_line(&note))?;
            }
        }
        unmeasured::write(report, out)?;
        explain::write(report, out)?;
        baseline::write(report, self.width, out)?;
        if let Some(base) = &report.diff_base {
            for file in &report.files {
                write_missed_changes(file, out)?;
            }
            let summary = changed::summary(report);
            writeln!(out, "changed since {}: {summary}", one_line(base))?;
        }
        if let Some(comparison) = &report.comparison {
            writeln!(
                out,
                "against {}: {}, {}",
                one_line(&comparison.name),
                baseline::tally(comparison),
                baseline::movement(comparison, totals.lines)
            )?;
        }
        writeln!(out, "coverage: {}", total_lines(totals.lines))
    }

    fn write_rows(
        self,
        report: &Report<'_>,
        totals: Totals,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let subtotals = subtotals(report);
        let columns = Columns::fit(report, &subtotals, totals);
        let titles = columns.titles();
        let room = self.width.saturating_sub(titles.len() + GAP.len());
        let last_title = shorter_if_needed("Missed lines".to_owned(), "Missed".to_owned(), room);
        writeln!(out, "{BOLD}{titles}{GAP}{last_title}{BOLD:#}")?;
        let mut is_cut_off = false;
        for file in &report.files {
            let row = columns.row(&one_line(&file.path), file.totals());
            let ranges = file.missed_ranges();
            let number = counted(ranges.len(), "gap");
            let missed = shorter_if_needed(line_ranges(&ranges, room), number, room);
            is_cut_off |= missed != line_ranges(&ranges, usize::MAX);
            if missed.is_empty() {
                writeln!(out, "{row}")?;
            } else {
                writeln!(out, "{row}{GAP}{missed}")?;
            }
        }
        let rule = format!("{DIM}{}{DIM:#}", "─".repeat(titles.len()));
        writeln!(out, "{rule}")?;
        for (name, subtotal) in &subtotals {
            writeln!(out, "{}", columns.row(name, *subtotal))?;
        }
        if !subtotals.is_empty() {
            writeln!(out, "{rule}")?;
        }
        writeln!(out, "{}\n", columns.row(TOTAL, totals))?;
        if is_cut_off {
            writeln!(out, "{DIM}{WHERE_TO_SEE_MORE}{DIM:#}")?;
        }
        Ok(())
    }
}

/// Takes the short text where that keeps a row from running over the terminal's edge.
fn shorter_if_needed(long: String, short: String, room: usize) -> String {
    if long.len() > room && short.len() <= room {
        short
    } else {
        long
    }
}

/// The name and the figures of a row for each package. There is none unless there are several.
fn subtotals(report: &Report<'_>) -> Vec<(String, Totals)> {
    let mut by_package: BTreeMap<Option<&str>, Vec<Totals>> = BTreeMap::new();
    for file in &report.files {
        by_package
            .entry(file.package)
            .or_default()
            .push(file.totals());
    }
    if by_package.keys().flatten().count() < 2 {
        return Vec::new();
    }
    let mut rows = Vec::new();
    for (package, files) in by_package {
        let name = match package {
            Some(package) => format!("package {}", one_line(package)),
            None => "in no package".to_owned(),
        };
        rows.push((name, files.into_iter().sum()));
    }
    rows
}

/// The layout of all the columns before the missed lines.
struct Columns {
    name_width: usize,
    /// The width of the covered and total lines, as in `30/40`.
    fraction_width: usize,
    has_branches: bool,
    has_mcdc: bool,
}

impl Columns {
    fn fit(report: &Report<'_>, subtotals: &[(String, Totals)], totals: Totals) -> Self {
        let name_widths = report.files.iter().map(|file| one_line(&file.path).width());
        let name_widths = name_widths.chain(subtotals.iter().map(|(name, _)| name.width()));
        Self {
            name_width: name_widths.fold(TOTAL.len(), usize::max),
            fraction_width: totals.lines.fraction().len(),
            has_branches: report.run.branches,
            has_mcdc: totals.mcdc.total > 0,
        }
    }

    fn titles(&self) -> String {
        let mut cells = vec![
            format!("{:width$}", "File", width = self.name_width),
            format!(
                "{:>LINES_WIDTH$} {}",
                "Lines",
                " ".repeat(self.fraction_width)
            ),
            format!("{:>FIGURE_WIDTH$}", "Functions"),
            format!("{:>FIGURE_WIDTH$}", "Regions"),
        ];
        if self.has_branches {
            cells.push(format!("{:>FIGURE_WIDTH$}", "Branches"));
        }
        if self.has_mcdc {
            cells.push(format!("{:>LINES_WIDTH$}", "MC/DC"));
        }
        cells.join(GAP)
    }

    fn row(&self, name: &str, totals: Totals) -> String {
        // `format!` would pad by characters, and some of those are two columns wide.
        let padding = " ".repeat(self.name_width - name.width());
        let lines = colored(totals.lines, LINES_WIDTH);
        let fraction = totals.lines.fraction();
        let fraction_width = self.fraction_width;
        let mut cells = vec![
            format!("{name}{padding}"),
            format!("{lines} {DIM}{fraction:>fraction_width$}{DIM:#}"),
            colored(totals.functions, FIGURE_WIDTH),
            colored(totals.regions, FIGURE_WIDTH),
        ];
        if self.has_branches {
            cells.push(colored(totals.branches, FIGURE_WIDTH));
        }
        if self.has_mcdc {
            cells.push(colored(totals.mcdc, LINES_WIDTH));
        }
        cells.join(GAP)
    }
}

/// A percentage in the colour of its grade, aligned to the right.
fn colored(ratio: Ratio, width: usize) -> String {
    let style = match Grade::of(ratio) {
        Grade::Empty => DIM,
        Grade::Poor => BAD,
        Grade::Fair => FAIR,
        Grade::Good => GOOD,
    };
    format!("{style}{:>width$}{style:#}", ratio.or_dash())
}

/// Quotes the changed lines of a file that did not run, if there are any.
fn write_missed_changes(file: &FileReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    let missed = changed::missed_lines(file);
    let Some(first) = missed.first() else {
        return Ok(());
    };
    let place = format!("{}:{}", one_line(&file.path), first.number);
    writeln!(
        out,
        "{BOLD}{place}{BOLD:#} has changed lines that did not run"
    )?;
    for MissedLine { number, text } in missed {
        writeln!(out, "{BAD}{number:>6} │{BAD:#} {}", printable(text))?;
    }
    writeln!(out)
}
