//! Shows how a pending snapshot differs, as rows or as coloured text.

use std::borrow::Cow;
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
        let mut text = String::new();
        // Writing to a string cannot fail.
        _ = write_heading(&mut text, self);
        _ = write_rows(&mut text, &self.rows(CONTEXT_LINES));
        text
    }
}

fn write_heading(out: &mut String, snapshot: &Snapshot) -> fmt::Result {
    let label = one_line(&snapshot.label);
    let state = snapshot.difference();
    writeln!(out, "{BOLD}{label}{BOLD:#} {DIM}({state}){DIM:#}")?;
    if let Some(expression) = &snapshot.expression {
        write_fact(out, DIM, "expression", &single_spaced(expression))?;
    }
    if let Some(description) = &snapshot.description {
        write_fact(out, DIM, "description", &single_spaced(description))?;
    }
    for cause in snapshot.why(CAUSE_LIMIT) {
        write_fact(out, DIM, "why", &cause)?;
    }
    if let Some(obstacle) = &snapshot.obstacle {
        write_fact(out, FAIR, "cannot be accepted", obstacle)?;
    }
    Ok(())
}

fn write_fact(out: &mut String, style: Style, name: &str, fact: &str) -> fmt::Result {
    writeln!(out, "{style}{name}:{style:#} {}", one_line(fact))
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn write_rows(out: &mut String, rows: &[Row]) -> fmt::Result {
    for row in rows {
        match row {
            Row::Same(_, line) => write_line(out, ' ', Style::new(), line)?,
            Row::Skipped(_) => {
                write_margin(out, "", '…', DIM)?;
                writeln!(out)?;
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
