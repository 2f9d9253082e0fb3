//! Shows how a pending snapshot differs, as rows or as coloured text.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{self, Write};

use anstyle::Style;
use bytesize::ByteSize;

use super::lines::{Line, Row, rows};
use crate::snapshot::{Content, Snapshot};
use crate::system::Digest;
use crate::system::style::{BAD, BOLD, DIM, FAIR, GOOD};
use crate::system::text::{counted, one_line};

/// How many unchanged lines a unified difference shows around a change.
const CONTEXT_LINES: usize = 3;

/// How many causes of a change a unified difference asks for.
const CAUSE_LIMIT: usize = 8;

impl Content {
    /// Returns the text, or for binary data a description with its type, size and digest.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Binary { extension, bytes } => Cow::Owned(describe_binary(extension, bytes)),
        }
    }
}

fn describe_binary(extension: &str, bytes: &[u8]) -> String {
    let kind = infer::get(bytes).map_or("unknown", |kind| kind.mime_type());
    let size = ByteSize(bytes.len() as u64);
    let exact_size = counted(bytes.len(), "byte");
    let digest = Digest::of(bytes);
    format!("binary: .{extension}\ntype: {kind}\nsize: {size} ({exact_size})\ndigest: {digest}")
}

impl Snapshot {
    /// Compares the old value with the new. `context` is how many unchanged lines are shown around
    /// a change, and `usize::MAX` shows everything.
    pub fn rows(&self, context: usize) -> Vec<Row> {
        let old = self.old.as_ref().map(Content::text).unwrap_or_default();
        rows(&old, &self.new.text(), context)
    }

    /// Returns the whole difference for a terminal or a log, with colours.
    pub fn unified(&self) -> String {
        self.unified_with(&self.rows(CONTEXT_LINES), usize::MAX)
    }

    /// Like [`unified`](Self::unified), but for these rows, and with at most `most_lines` lines of
    /// each fact, such as the `info`.
    pub fn unified_with(&self, rows: &[Row], most_lines: usize) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        _ = write_heading(&mut text, self, most_lines);
        if !self.is_only_renamed() {
            _ = write_rows(&mut text, rows, &self.enclosing_keys(rows));
        }
        text
    }
}

fn write_heading(out: &mut String, snapshot: &Snapshot, most_lines: usize) -> fmt::Result {
    let label = one_line(&snapshot.label);
    let state = snapshot.difference();
    writeln!(out, "{BOLD}{label}{BOLD:#} {DIM}({state}){DIM:#}")?;
    if let Some(expression) = &snapshot.expression {
        let expression = single_spaced(expression);
        writeln!(out, "{DIM}expression:{DIM:#} {}", one_line(&expression))?;
    }
    for fact in snapshot.facts(CAUSE_LIMIT) {
        let style = if fact.is_warning { FAIR } else { DIM };
        let all = fact.text.lines();
        let lines: Vec<_> = all.clone().take(most_lines).map(one_line).collect();
        let rest = if all.count() > most_lines { " …" } else { "" };
        let next_line = format!("\n{}", " ".repeat(fact.name.len() + ": ".len()));
        let text = lines.join(&next_line);
        writeln!(out, "{style}{}:{style:#} {text}{rest}", fact.name)?;
    }
    Ok(())
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn write_rows(out: &mut String, rows: &[Row], headings: &HashMap<usize, String>) -> fmt::Result {
    for (index, row) in rows.iter().enumerate() {
        match row {
            Row::Same(_, line) => write_line(out, ' ', Style::new(), line)?,
            Row::Skipped(_) => {
                write_margin(out, "", '…', DIM)?;
                let keys = headings.get(&index).map_or("", String::as_str);
                writeln!(out, "{DIM}{keys}{DIM:#}")?;
            }
            Row::Changed { old, new } => {
                for line in old {
                    write_line(out, '-', BAD, line)?;
                }
                for line in new {
                    write_line(out, '+', GOOD, line)?;
                }
            }
        }
    }
    Ok(())
}

fn write_line(out: &mut String, sign: char, style: Style, line: &Line) -> fmt::Result {
    write_margin(out, line.number, sign, style)?;
    for (is_changed, piece) in &line.pieces {
        let style = if *is_changed {
            style.bold().underline()
        } else {
            style
        };
        write!(out, "{style}{piece}{style:#}")?;
    }
    writeln!(out)
}

fn write_margin(
    out: &mut String,
    number: impl fmt::Display,
    sign: char,
    style: Style,
) -> fmt::Result {
    write!(out, "{DIM}{number:>5}{DIM:#} {style}{sign} {style:#}")
}
