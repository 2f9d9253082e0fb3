//! Source with each line's count, and marks under what was missed on a line that ran.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use unicode_width::UnicodeWidthStr;

use super::uncounted;
use crate::coverage::{FileReport, Report};
use crate::source::Span;
use crate::system::text::{one_line, printable};

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    for file in &report.files {
        write_file(file, out)?;
        writeln!(out)?;
    }
    Ok(())
}

/// Renders each file of a report by itself. Its name is the source's path with `.txt` added, and
/// never leads out of the folder that it is joined to.
pub fn text_pages(report: &Report<'_>) -> io::Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut pages = Vec::new();
    for file in &report.files {
        let mut text = Vec::new();
        write_file(file, &mut text)?;
        pages.push((page_name(file.key), text));
    }
    Ok(pages)
}

fn page_name(key: &str) -> PathBuf {
    let mut name = PathBuf::new();
    for part in Path::new(&format!("{key}.txt")).components() {
        match part {
            Component::Normal(part) => name.push(part),
            Component::ParentDir => name.push("^"),
            Component::Prefix(_) | Component::RootDir | Component::CurDir => {}
        }
    }
    name
}

fn write_file(file: &FileReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}:", one_line(&file.path))?;
    match file.source {
        Some(source) => write_source(file, source, out),
        None => write_counts(file, out),
    }
}

/// Writes the counts of a file whose source is not here.
fn write_counts(file: &FileReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    for (line, count) in &file.lines {
        write_row(line, count, "", out)?;
    }
    Ok(())
}

fn write_source(file: &FileReport<'_>, source: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut missed_spans = file.missed_spans().peekable();
    for (line, text) in (1..).zip(source.lines()) {
        let count = file.count(line);
        match count {
            Some(count) => write_row(line, count, &shown(text), out)?,
            None if file.is_uncounted(line) => write_row(line, uncounted::MARK, &shown(text), out)?,
            None => write_row(line, "", &shown(text), out)?,
        }

        let mut underline = Underline::new(line, text);
        while let Some(span) = missed_spans.next_if(|span| span.start.line <= line) {
            underline.mark(span);
        }
        let line_ran = count.is_some_and(|count| count > 0);
        if line_ran && !underline.marks.is_empty() {
            write_note(&format!("{} missed", underline.marks), out)?;
        }

        let arms = file.branch_arms_on(line);
        if arms.missed() > 0 {
            let note = format!("{} of {} branches taken", arms.covered, arms.total);
            write_note(&note, out)?;
        }
    }
    Ok(())
}

fn write_row(
    line: impl Display,
    count: impl Display,
    text: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{line:>6}|{count:>8}|{text}")
}

/// Writes a row that is about the line above it.
fn write_note(note: &str, out: &mut dyn Write) -> io::Result<()> {
    write_row("", "", note, out)
}

/// Makes source safe for a terminal, and gives its tabs a known width.
pub(super) fn shown(text: &str) -> String {
    printable(text).replace('\t', "    ")
}

/// The carets that go under the missed parts of one line.
struct Underline<'a> {
    line: u32,
    text: &'a str,
    marks: String,
    /// How many bytes of the text the marks reach across.
    marked: usize,
}

impl<'a> Underline<'a> {
    fn new(line: u32, text: &'a str) -> Self {
        Self {
            line,
            text,
            marks: String::new(),
            marked: 0,
        }
    }

    /// Marks a span that starts on this line, to the right of the marks so far.
    fn mark(&mut self, span: Span) {
        let start = self.offset(span.start.column);
        let end = if span.end.line > self.line {
            self.text.len()
        } else {
            self.offset(span.end.column)
        };
        let spaces = shown(&self.text[self.marked..start]).width();
        let carets = shown(&self.text[start..end]).width().max(1);
        self.marks += &" ".repeat(spaces);
        self.marks += &"^".repeat(carets);
        self.marked = end;
    }

    /// The byte of a column, kept within the part of the text that has no marks yet.
    fn offset(&self, column: u32) -> usize {
        let byte = column.saturating_sub(1) as usize;
        self.text.floor_char_boundary(byte).max(self.marked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_of_a_page_stays_within_its_folder() {
        assert_eq!(page_name("src/a.rs"), Path::new("src/a.rs.txt"));
        assert_eq!(page_name("/dep/a.rs"), Path::new("dep/a.rs.txt"));
        assert_eq!(page_name("../a.rs"), Path::new("^/a.rs.txt"));
    }
}
