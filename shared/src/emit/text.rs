//! Source with each line's count, and marks under what was missed on a line that ran.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::coverage::{FileReport, Report};
use crate::system::text::{one_line, printable};

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    report
        .files
        .iter()
        .try_for_each(|file| write_file(file, out))
}

fn write_file(file: &FileReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}:", one_line(&file.path))?;
    let Some(source) = file.source else {
        return file
            .lines
            .iter()
            .try_for_each(|(line, count)| writeln!(out, "{line:>6}|{count:>8}|"))
            .and_then(|()| writeln!(out));
    };
    let shown = |text: &str| printable(text).replace('\t', "    ");
    let mut missed = file.missed_spans().peekable();
    for (line, text) in (1..).zip(source.lines()) {
        let count = file.count(line);
        writeln!(
            out,
            "{line:>6}|{:>8}|{}",
            count.map(|count| count.to_string()).unwrap_or_default(),
            shown(text)
        )?;
        let (mut marks, mut marked) = (String::new(), 0);
        while let Some(span) = missed.next_if(|span| span.start.line <= line) {
            let offset = |column: u32| {
                text.floor_char_boundary(column.saturating_sub(1) as usize)
                    .max(marked)
            };
            let (start, end) = (
                offset(span.start.column),
                if span.end.line > line {
                    text.len()
                } else {
                    offset(span.end.column)
                },
            );
            marks += &" ".repeat(shown(&text[marked..start]).width());
            marks += &"^".repeat(shown(&text[start..end]).width().max(1));
            marked = end;
        }
        if count > Some(0) && !marks.is_empty() {
            writeln!(out, "{:>6}|{:>8}|{marks} missed", "", "")?;
        }
        let ways = file.branch_arms_on(line);
        if ways.missed() > 0 {
            writeln!(
                out,
                "{:>6}|{:>8}|{} of {} branches taken",
                "", "", ways.covered, ways.total
            )?;
        }
    }
    writeln!(out)
}
