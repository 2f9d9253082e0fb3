//! One file with its counts and with words for what was missed, for `--show`.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::line_notes::{LineNotes, Note, offset};
use super::numbers::{short_count, total_lines};
use super::text::shown;
use super::uncounted;
use crate::coverage::FileReport;
use crate::system::style::{BAD, BOLD, DIM, FAIR};
use crate::system::text::one_line;

/// The width of the longest count that [`short_count`] gives.
const COUNT_WIDTH: usize = 5;

pub(super) fn write(file: &FileReport<'_>, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let lines = total_lines(file.totals().lines);
    writeln!(out, "{BOLD}{}{BOLD:#}: {lines}", one_line(&file.path))?;

    let texts: Vec<_> = file.source.unwrap_or_default().lines().collect();
    let notes = LineNotes::new(file);
    let layout = Layout {
        number_width: texts.len().to_string().len(),
        width,
    };
    for (line, &text) in (1..).zip(&texts) {
        layout.write_line(file, line, text, out)?;
        for note in notes.on(line) {
            layout.write_note(note, text, out)?;
        }
        if let Some(words) = notes.unplaced_branches(line) {
            layout.write_below(0, &words, out)?;
        }
    }
    writeln!(out)
}

struct Layout {
    number_width: usize,
    /// The width of the terminal.
    width: usize,
}

impl Layout {
    /// The width of all that stands before the bar.
    fn margin(&self) -> usize {
        self.number_width + COUNT_WIDTH + 2 * " ".len()
    }

    fn write_line(
        &self,
        file: &FileReport<'_>,
        line: u32,
        text: &str,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        write!(out, "{DIM}{line:>0$}{DIM:#} ", self.number_width)?;
        let text = shown(text);
        let count = file.count(line);
        let figure = match count {
            Some(count) => short_count(count),
            None if file.is_uncounted(line) => uncounted::MARK.to_owned(),
            None => String::new(),
        };
        if count == Some(0) {
            writeln!(out, "{BAD}{figure:>COUNT_WIDTH$} ✗ {text}{BAD:#}")
        } else {
            let row = format!("{figure:>COUNT_WIDTH$} {DIM}│{DIM:#} {text}");
            writeln!(out, "{}", row.trim_end())
        }
    }

    /// Underlines a part of `text`. The words go beside the marks if they fit, and else below.
    fn write_note(&self, note: &Note, text: &str, out: &mut dyn Write) -> io::Result<()> {
        let line = note.span.start.line;
        let start = offset(note.span.start, line, text);
        let end = offset(note.span.end, line, text);
        let indent = shown(&text[..start]).width();
        let marks = "^".repeat(shown(&text[start..end]).width().max(1));
        let words = if note.miss.is_of_condition() {
            format!("`{}` {}", note.quote, note.miss.words())
        } else {
            note.miss.words().to_owned()
        };

        let room = self.width.saturating_sub(self.margin() + "│ ".width());
        let beside = format!("{marks} {words}");
        if indent + beside.width() <= room {
            return self.write_below(indent, &beside, out);
        }
        self.write_below(indent, &marks, out)?;
        let latest_start = room.saturating_sub(words.width());
        self.write_below(indent.min(latest_start), &words, out)
    }

    fn write_below(&self, indent: usize, words: &str, out: &mut dyn Write) -> io::Result<()> {
        let margin = " ".repeat(self.margin());
        let indent = " ".repeat(indent);
        writeln!(out, "{margin}{DIM}│{DIM:#} {indent}{FAIR}{words}{FAIR:#}")
    }
}
