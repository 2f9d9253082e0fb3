//! The functions with the most untested lines, for `--next`.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::sync::LazyLock;

use regex::Regex;
use unicode_width::UnicodeWidthStr;

use crate::coverage::{Ratio, Report};
use crate::system::style::{BAD, BOLD, DIM};
use crate::system::text::{counted, one_line};

const NEVER_CALLED: &str = "never called";

/// Matches the modules in front of a name.
static MODULES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(^|[<&*(\[ ])(?:[a-z_][a-z0-9_]*::)+").expect("the pattern is a constant")
});

/// Matches the brackets around the type of a method that belongs to no trait.
static OWN_TYPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^<(\w+)>").expect("the pattern is a constant"));

/// A function that has untested lines.
struct Gap {
    name: String,
    place: String,
    lines: Ratio,
    is_never_called: bool,
}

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

/// Gaps of one size stay in the order of their files and lines.
fn largest_first(report: &Report<'_>) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for file in &report.files {
        for function in file.lines_by_function() {
            let lines = function.ratio();
            if lines.missed() == 0 {
                continue;
            }
            let name = function.name.as_deref();
            gaps.push(Gap {
                name: one_line(name.unwrap_or("(no function is recorded)")).into_owned(),
                place: format!("{}:{}", one_line(&file.path), function.line),
                lines,
                is_never_called: name.is_some() && !function.was_called,
            });
        }
    }
    gaps.sort_by_key(|gap| Reverse(gap.lines.missed()));
    gaps
}

fn write_rows(gaps: &[Gap], width: usize, out: &mut dyn Write) -> io::Result<()> {
    let largest = gaps.first().map_or(0, |gap| gap.lines.missed());
    let count_width = largest.to_string().len();
    let share_width = NEVER_CALLED.len();
    let first_width = count_width + " ".len() + share_width;
    let place_widths = gaps.iter().map(|gap| gap.place.width());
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
        let padding = " ".repeat(place_width - gap.place.width());
        writeln!(out, "  {}{padding}  {name}", gap.place)?;
    }
    Ok(())
}

/// A name without its modules, which its place tells. If that is too long, its type goes too.
fn short_name(name: &str, room: usize) -> String {
    let short = MODULES.replace_all(name, "$1");
    let short = OWN_TYPE.replace(&short, "$1").into_owned();
    match short.rsplit_once("::") {
        Some((_, last)) if short.width() > room => last.to_owned(),
        _ => short,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_has_no_modules() {
        assert_eq!(short_name("a::b::parse", 80), "parse");
        assert_eq!(short_name("<a::Map>::get", 80), "Map::get");
        assert_eq!(short_name("<a::Map as b::Show>::f", 80), "<Map as Show>::f");
    }

    #[test]
    fn a_name_that_is_still_too_long_loses_its_type() {
        assert_eq!(short_name("<a::Map as b::Show>::show", 10), "show");
    }
}
