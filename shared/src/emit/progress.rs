//! What a report has gained and lost since an earlier one, for `watch`.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::numbers::{line_ranges, total_lines};
use crate::coverage::{LineChange, LineRecord, Report};
use crate::system::style::{BAD, DIM, FAIR, GOOD};
use crate::system::text::{counted, one_line};

pub(super) fn write(
    report: &Report<'_>,
    earlier: &LineRecord,
    width: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let now = LineRecord::of(report);
    let changes = now.changes_since(earlier);
    if changes.is_empty() {
        writeln!(out, "no line gained or lost")?;
    }
    for (&(change, key), lines) in &changes {
        let Some(file) = report.files.iter().find(|file| file.key == key) else {
            continue;
        };
        let amount = counted(lines.len(), "line");
        let (style, words) = match change {
            LineChange::Gained => (GOOD, format!("gained {amount}")),
            LineChange::NewAndRun => (GOOD, format!("added {amount}, tested")),
            LineChange::Lost => (BAD, format!("lost {amount}")),
            LineChange::NewAndMissed => (FAIR, format!("added {amount}, untested")),
        };
        let path = one_line(&file.path);
        let room = width.saturating_sub(format!("{words}: {path}:").width());
        let ranges = file.ranges_where(|line, _| lines.contains(&line));
        let ranges = line_ranges(&ranges, room);
        writeln!(out, "{style}{words}{style:#}: {path}:{ranges}")?;
    }
    if now.total != earlier.total {
        writeln!(out, "{DIM}before:   {}{DIM:#}", total_lines(earlier.total))?;
    }
    Ok(())
}
