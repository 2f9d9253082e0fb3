//! How a snapshot differs, as rows that are safe to draw.

mod grouping;
mod visible;
mod words;

use std::fmt::Write;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

pub use grouping::Change;
pub use visible::visible;

use super::{Content, Snapshot};
use crate::system::Digest;
use crate::system::style::{BAD, BOLD, DIM, FAIR, GOOD};
use crate::system::text::{counted, one_line};

/// After this, what is not yet compared is shown as wholly replaced.
const DEADLINE: Duration = Duration::from_secs(1);

/// One side of a row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub number: usize,
    /// The text, with nothing invisible left in it. The flag marks the words that changed.
    pub pieces: Vec<(bool, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Row {
    /// With its number in the old text.
    Same(usize, Line),
    /// Lines that replace others. Either list may be empty.
    Changed { old: Vec<Line>, new: Vec<Line> },
    /// This many lines that are the same.
    Skipped(usize),
}

impl Content {
    /// The text, or for a binary what there is to say of it.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        let (extension, bytes) = match self {
            Self::Text(text) => return text.into(),
            Self::Binary { extension, bytes } => (extension, bytes),
        };
        let kind = infer::get(bytes).map_or("unknown", |kind| kind.mime_type());
        let size = format!(
            "{} ({})",
            bytesize::ByteSize(bytes.len() as u64),
            counted(bytes.len(), "byte")
        );
        format!(
            "binary: .{extension}\ntype: {kind}\nsize: {size}\ndigest: {}",
            Digest::of(bytes)
        )
        .into()
    }
}

impl Snapshot {
    /// `context` is how many unchanged lines are shown around a change.
    pub fn rows(&self, context: usize) -> Vec<Row> {
        rows(
            &self.old.as_ref().map(Content::text).unwrap_or_default(),
            &self.new.text(),
            context,
        )
    }

    /// The whole difference for a terminal or a log, with colours.
    pub fn unified(&self) -> String {
        let state = if self.old.is_some() { "changed" } else { "new" };
        let mut text = format!(
            "{BOLD}{}{BOLD:#} {DIM}({state}){DIM:#}\n",
            one_line(&self.label)
        );
        let facts = [
            ("expression", &self.expression),
            ("description", &self.description),
        ];
        for (name, fact) in facts
            .into_iter()
            .filter_map(|(name, fact)| Some((name, fact.as_ref()?)))
        {
            _ = writeln!(
                text,
                "{DIM}{name}:{DIM:#} {}",
                one_line(&fact.split_whitespace().collect::<Vec<_>>().join(" "))
            );
        }
        for cause in self.why(8) {
            _ = writeln!(text, "{DIM}why:{DIM:#} {}", one_line(&cause));
        }
        if let Some(obstacle) = &self.obstacle {
            _ = writeln!(
                text,
                "{FAIR}cannot be accepted:{FAIR:#} {}",
                one_line(obstacle)
            );
        }
        let mut put = |sign: char, style: anstyle::Style, line: &Line| {
            let number = if line.number == 0 {
                String::new()
            } else {
                line.number.to_string()
            };
            _ = write!(text, "{DIM}{number:>5}{DIM:#} {style}{sign} {style:#}");
            for (changed, piece) in &line.pieces {
                let style = if *changed {
                    style.bold().underline()
                } else {
                    style
                };
                _ = write!(text, "{style}{piece}{style:#}");
            }
            text.push('\n');
        };
        for row in self.rows(3) {
            match row {
                Row::Same(_, line) => put(' ', anstyle::Style::new(), &line),
                Row::Skipped(_) => put(
                    '…',
                    DIM,
                    &Line {
                        number: 0,
                        pieces: Vec::new(),
                    },
                ),
                Row::Changed { old, new } => {
                    old.iter().for_each(|line| put('-', BAD, line));
                    new.iter().for_each(|line| put('+', GOOD, line));
                }
            }
        }
        text
    }
}

/// A carriage return stays in its line, to be seen.
fn lines_of(text: &str) -> Vec<&str> {
    text.split_terminator('\n').collect()
}

pub(crate) fn rows(old: &str, new: &str, context: usize) -> Vec<Row> {
    let deadline = Instant::now() + DEADLINE;
    let (old, new) = (lines_of(old), lines_of(new));
    let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let mut rows = Vec::new();
    for (index, op) in ops.iter().enumerate() {
        let (tag, olds, news) = op.as_tag_tuple();
        if tag != DiffTag::Equal {
            let (old, new) = words::marked(
                &old[olds.clone()],
                &new[news.clone()],
                deadline + DEADLINE / 2,
            );
            let numbered = |first: usize, lines: Vec<_>| {
                (first + 1..)
                    .zip(lines)
                    .map(|(number, pieces)| Line { number, pieces })
                    .collect()
            };
            rows.push(Row::Changed {
                old: numbered(olds.start, old),
                new: numbered(news.start, new),
            });
            continue;
        }
        let same = |at: usize| {
            let pieces = vec![(false, visible::unchanged(new[news.start + at], context))];
            Row::Same(
                olds.start + at + 1,
                Line {
                    number: news.start + at + 1,
                    pieces,
                },
            )
        };
        let shown = |is_edge: bool| {
            if is_edge && context < usize::MAX {
                0
            } else {
                context
            }
        };
        let (head, tail) = (shown(index == 0), shown(index + 1 == ops.len()));
        match news
            .len()
            .checked_sub(head.saturating_add(tail))
            .filter(|&hidden| hidden > 1)
        {
            Some(hidden) => rows.extend(
                (0..head)
                    .map(same)
                    .chain([Row::Skipped(hidden)])
                    .chain((head + hidden..news.len()).map(same)),
            ),
            None => rows.extend((0..news.len()).map(same)),
        }
    }
    rows
}
