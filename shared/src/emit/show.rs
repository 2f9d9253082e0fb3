//! One file with its counts and with words for what was missed, for `--show`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::numbers::{short_count, total_lines};
use super::text::shown;
use super::uncounted;
use crate::coverage::{BranchCounts, FileReport};
use crate::source::{Position, Span};
use crate::system::style::{BAD, BOLD, DIM, FAIR};
use crate::system::text::one_line;

/// The width of the longest count that [`short_count`] gives.
const COUNT_WIDTH: usize = 5;
/// A quoted condition is cut off after this many characters.
const LONGEST_QUOTE: usize = 120;

/// Words about a part of a line.
struct Note {
    span: Span,
    words: String,
}

/// The notes of a file, by the line on which each starts.
type Notes = BTreeMap<u32, Vec<Note>>;

pub(super) fn write(file: &FileReport<'_>, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let lines = total_lines(file.totals().lines);
    writeln!(out, "{BOLD}{}{BOLD:#}: {lines}", one_line(&file.path))?;

    let texts: Vec<_> = file.source.unwrap_or_default().lines().collect();
    let conditions = conditions(file);
    let notes = notes(file, &conditions, &texts);
    let layout = Layout {
        number_width: texts.len().to_string().len(),
        width,
    };
    for (line, &text) in (1..).zip(&texts) {
        let count = file.count(line);
        layout.write_line(file, line, text, out)?;
        // Nothing more can be said of a line that did not run, or that does not count.
        if count.is_none_or(|count| count == 0) {
            continue;
        }
        for note in notes.get(&line).into_iter().flatten() {
            layout.write_note(note, text, out)?;
        }
        // An lcov file counts branches, and does not say where they are.
        let arms = file.branch_arms_on(line);
        if arms.missed() > 0 && !has_missed_condition(&conditions, line) {
            let words = format!("{} of {} branches taken", arms.covered, arms.total);
            layout.write_below(0, &words, out)?;
        }
    }
    writeln!(out)
}

/// How often each condition came out each way, in all the functions that have it.
fn conditions(file: &FileReport<'_>) -> BTreeMap<Span, BranchCounts> {
    let mut conditions: BTreeMap<Span, BranchCounts> = BTreeMap::new();
    for function in &file.functions {
        for (&span, &counts) in &function.branches {
            conditions.entry(span).or_default().add(counts);
        }
    }
    conditions
}

fn has_missed_condition(conditions: &BTreeMap<Span, BranchCounts>, line: u32) -> bool {
    let mut on_line = conditions.iter().filter(|(at, _)| at.start.line == line);
    on_line.any(|(_, &counts)| verdict(counts).is_some())
}

fn verdict(counts: BranchCounts) -> Option<&'static str> {
    match (counts.when_true, counts.when_false) {
        (0, 0) => Some("was never evaluated"),
        (0, _) => Some("was never true"),
        (_, 0) => Some("was never false"),
        _ => None,
    }
}

fn notes(
    file: &FileReport<'_>,
    conditions: &BTreeMap<Span, BranchCounts>,
    texts: &[&str],
) -> Notes {
    let mut notes = Notes::new();
    for (&span, &counts) in conditions {
        if let Some(verdict) = verdict(counts) {
            let words = format!("`{}` {verdict}", quote(span, texts));
            let of_line = notes.entry(span.start.line).or_default();
            of_line.push(Note { span, words });
        }
    }
    for condition in file.decisions().flat_map(|decision| &decision.conditions) {
        let span = condition.span;
        let of_line = notes.entry(span.start.line).or_default();
        if !condition.is_independent && of_line.iter().all(|note| note.span != span) {
            let words = format!(
                "`{}` never changed the outcome on its own",
                quote(span, texts)
            );
            of_line.push(Note { span, words });
        }
    }
    for span in missed_parts(file) {
        let of_line = notes.entry(span.start.line).or_default();
        if of_line.iter().any(|note| note.span.contains(span)) {
            continue;
        }
        let words = match part_on_line(span, span.start.line, texts).trim() {
            // The lines of the block say it themselves.
            "" | "{" => continue,
            "}" => "did not run; for an `if`, this is its unwritten `else`",
            "?" => "never returned early",
            _ => "did not run",
        };
        let words = words.to_owned();
        of_line.push(Note { span, words });
    }
    for of_line in notes.values_mut() {
        of_line.sort_by_key(|note| note.span);
    }
    notes
}

/// The spans that did not run. Those of one line are joined unless something between them ran.
fn missed_parts(file: &FileReport<'_>) -> Vec<Span> {
    let mut parts: Vec<Span> = Vec::new();
    let mut may_join = false;
    for (segment, next) in file.segments.iter().zip(file.segments.iter().skip(1)) {
        match segment.count {
            _ if segment.is_gap => {}
            None => {}
            Some(1..) => may_join = false,
            Some(0) => {
                match parts.last_mut() {
                    Some(part) if may_join && part.start.line == segment.at.line => {
                        part.end = next.at;
                    }
                    _ => parts.push(Span {
                        start: segment.at,
                        end: next.at,
                    }),
                }
                may_join = true;
            }
        }
    }
    parts
}

/// The text of a span, on one line.
fn quote(span: Span, texts: &[&str]) -> String {
    let lines = span.lines().take(LONGEST_QUOTE);
    let parts: Vec<_> = lines
        .map(|line| part_on_line(span, line, texts).trim())
        .collect();
    let whole = shown(&parts.join(" "));
    match whole.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{}…", &whole[..end]),
        None => whole,
    }
}

fn part_on_line<'a>(span: Span, line: u32, texts: &[&'a str]) -> &'a str {
    let text = texts.get(line.saturating_sub(1) as usize);
    let text = text.copied().unwrap_or_default();
    &text[offset(span.start, line, text)..offset(span.end, line, text)]
}

/// The byte of a line's text that is nearest to a position.
fn offset(position: Position, line: u32, text: &str) -> usize {
    if position.line < line {
        0
    } else if position.line > line {
        text.len()
    } else {
        text.floor_char_boundary(position.column.saturating_sub(1) as usize)
    }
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

        let room = self.width.saturating_sub(self.margin() + "│ ".width());
        let beside = format!("{marks} {}", note.words);
        if indent + beside.width() <= room {
            return self.write_below(indent, &beside, out);
        }
        self.write_below(indent, &marks, out)?;
        let latest_start = room.saturating_sub(note.words.width());
        self.write_below(indent.min(latest_start), &note.words, out)
    }

    fn write_below(&self, indent: usize, words: &str, out: &mut dyn Write) -> io::Result<()> {
        let margin = " ".repeat(self.margin());
        let indent = " ".repeat(indent);
        writeln!(out, "{margin}{DIM}│{DIM:#} {indent}{FAIR}{words}{FAIR:#}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::span;

    #[test]
    fn a_condition_of_several_lines_is_quoted_on_one() {
        let texts = ["if a", "    > b {"];
        assert_eq!(quote(span(1, 4, 2, 8), &texts), "a > b");
    }

    #[test]
    fn a_span_that_does_not_fit_the_text_is_kept_within_it() {
        assert_eq!(quote(span(1, 2, 2, 99), &["éa"]).trim(), "éa");
    }
}
