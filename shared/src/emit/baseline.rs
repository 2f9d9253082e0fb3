//! What a report has lost and gained against its baseline, for a terminal.

use std::cmp::Ordering;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::numbers::{line_ranges, total_lines};
use crate::coverage::{Comparison, Drift, FileComparison, FileReport, Ratio, Report};
use crate::system::style::{BAD, BOLD, DIM, FAIR, GOOD};
use crate::system::text::{counted, one_line, printable};

/// Lists the files that differ, and then the lines that were gained and lost.
pub(super) fn write(report: &Report<'_>, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let Some(comparison) = &report.comparison else {
        return Ok(());
    };
    let files = report.compared_files();
    write_files(comparison, &files, out)?;
    for &(file, compared) in &files {
        write_gained(file, compared, width, out)?;
    }
    for &(file, compared) in &files {
        write_lost(file, compared, out)?;
    }
    if comparison.gained_lines() + comparison.lost_lines() + comparison.varying_lines() > 0 {
        writeln!(out)?;
    }
    Ok(())
}

/// Says how the total has moved, as in `down 25.00 points from 100.00% (4/4 lines)`.
pub(super) fn movement(comparison: &Comparison, now: Ratio) -> String {
    let before = total_lines(comparison.before);
    let Some(drift) = Drift::between(comparison.before, now) else {
        return format!("it had {before}");
    };
    match drift.direction {
        Ordering::Less => format!("down {} points from {before}", drift.points()),
        Ordering::Equal => format!("level with {before}"),
        Ordering::Greater => format!("up {} points from {before}", drift.points()),
    }
}

/// Counts the lines, as in `2 lines lost, 1 gained`.
pub(super) fn tally(comparison: &Comparison) -> String {
    let mut text = format!("{} lost", counted(comparison.lost_lines(), "line"));
    if let varying @ 1.. = comparison.varying_lines() {
        text += &format!(" (and {varying} known to vary)");
    }
    text += &format!(", {} gained", comparison.gained_lines());
    if let files @ 1.. = comparison.unfollowed_files() {
        text += &format!(", {} not compared", counted(files, "file"));
    }
    text
}

fn write_files(
    comparison: &Comparison,
    files: &[(&FileReport<'_>, &FileComparison)],
    out: &mut dyn Write,
) -> io::Result<()> {
    let figure = |lines: Ratio| format!("{} ({})", lines.or_dash(), lines.fraction());
    let title = format!("Against {}", comparison.name);
    let mut rows = vec![[title.as_str(), "Before", "Now", "Points"].map(str::to_owned)];
    for (file, compared) in files {
        let now = file.totals().lines;
        let name = match &compared.old_key {
            Some(old) => format!("{} (was {old})", file.path),
            None => file.path.clone(),
        };
        let before = compared.before.map(figure).unwrap_or_default();
        rows.push([name, before, figure(now), compared.drift(now)]);
    }
    for (key, &before) in &comparison.gone {
        rows.push([key.clone(), figure(before), String::new(), "gone".into()]);
    }
    if rows.len() == 1 {
        return Ok(());
    }

    let [names, befores, nows, points] = [0, 1, 2, 3].map(|column| {
        let widths = rows.iter().map(|row| one_line(&row[column]).width());
        widths.max().unwrap_or(0)
    });
    for (index, [name, before, now, drift]) in rows.iter().enumerate() {
        let name = one_line(name);
        let padding = " ".repeat(names - name.width());
        let row = format!("{name}{padding}  {before:>befores$}  {now:>nows$}  {drift:>points$}");
        if index == 0 {
            writeln!(out, "{BOLD}{row}{BOLD:#}")?;
        } else {
            writeln!(out, "{row}")?;
        }
    }
    writeln!(out)
}

fn write_gained(
    file: &FileReport<'_>,
    compared: &FileComparison,
    width: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    if compared.gained.is_empty() {
        return Ok(());
    }
    let place = format!(" in {}: ", one_line(&file.path));
    let room = width.saturating_sub("gained".len() + place.width());
    let ranges = file.ranges_where(|line, _| compared.gained.contains(&line));
    let ranges = line_ranges(&ranges, room);
    writeln!(out, "{GOOD}gained{GOOD:#}{place}{ranges}")
}

/// Each line has its own `path:line`, which an editor can open and a script can find.
fn write_lost(
    file: &FileReport<'_>,
    compared: &FileComparison,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some((last, _)) = compared.lost.last_key_value() else {
        return Ok(());
    };
    let digits = last.to_string().len();
    let path = one_line(&file.path);
    let texts = Vec::from_iter(file.source.unwrap_or_default().lines());
    let mut lines = compared.lost.iter().peekable();
    while let Some((&line, lost)) = lines.next() {
        let text = texts.get(line.saturating_sub(1) as usize);
        let text = printable(text.copied().unwrap_or_default());
        let (style, word) = if lost.varies {
            (FAIR, "varies")
        } else {
            (BAD, "lost  ")
        };
        writeln!(
            out,
            "{style}{word}{style:#} {path}:{line:<digits$} │ {text}"
        )?;
        // Lines that the same tests ran share one note.
        if let Some(tests) = &lost.tests
            && lines
                .peek()
                .is_none_or(|(_, next)| next.tests != lost.tests)
        {
            writeln!(out, "{DIM}       was run by {}{DIM:#}", one_line(tests))?;
        }
    }
    Ok(())
}
