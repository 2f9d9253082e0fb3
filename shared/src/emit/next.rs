//! The functions with the most untested lines, for `--next`.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::function_gaps::{FunctionGap, largest_first, short_name};
use crate::coverage::{Ratio, Report};
use crate::system::style::{BAD, BOLD, DIM};
use crate::system::text::counted;

const NEVER_CALLED: &str = "never called";

/// Lists the `limit` largest gaps, and counts the others.
pub(super) fn write(
    report: &Report<'_>,
    limit: usize,
    width: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let gaps = largest_first(report);
    if gaps.is_empty() {
        return write_no_gap(report, out);
    }
    let (shown, others) = gaps.split_at(limit.min(gaps.len()));
    write_rows(shown, width, out)?;
    if !others.is_empty() {
        let lines: Ratio = others.iter().map(|gap| gap.lines).sum();
        writeln!(
            out,
            "{DIM}and {} in {}; --next={} lists all{DIM:#}",
            counted(lines.missed() as usize, "line"),
            counted(others.len(), "more function"),
            gaps.len()
        )?;
    }
    writeln!(out)
}

fn write_no_gap(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let totals = report.totals();
    if totals.regions.missed() + totals.branches.missed() > 0 {
        writeln!(
            out,
            "Every line ran, but some only in part; --show FILE marks those.\n"
        )?;
    } else if totals.lines.total > 0 {
        writeln!(out, "Every line ran.\n")?;
    }
    Ok(())
}

fn write_rows(gaps: &[FunctionGap<'_>], width: usize, out: &mut dyn Write) -> io::Result<()> {
    let largest = gaps.first().map_or(0, |gap| gap.lines.missed());
    let count_width = largest.to_string().len();
    let share_width = NEVER_CALLED.len();
    let first_width = count_width + " ".len() + share_width;
    let place_widths = gaps.iter().map(|gap| gap.place().width());
    let place_width = place_widths.max().unwrap_or_default();
    let room = width.saturating_sub(first_width + place_width + 2 * "  ".len());
    let full_names_fit = gaps.iter().all(|gap| gap.name.width() <= room);

    writeln!(
        out,
        "{BOLD}{:first_width$}  {:place_width$}  Function{BOLD:#}",
        "Untested lines", "Place"
    )?;
    for gap in gaps {
        write!(out, "{:>count_width$} ", gap.lines.missed())?;
        if gap.is_never_called {
            write!(out, "{BAD}{NEVER_CALLED}{BAD:#}")?;
        } else {
            let share = format!("of {}", gap.lines.total);
            write!(out, "{DIM}{share:share_width$}{DIM:#}")?;
        }
        let name = if full_names_fit {
            gap.name.clone()
        } else {
            short_name(&gap.name, room)
        };
        let place = gap.place();
        let padding = " ".repeat(place_width - place.width());
        writeln!(out, "  {place}{padding}  {name}")?;
    }
    Ok(())
}
