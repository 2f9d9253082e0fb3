//! Turns a diff into lines of the screen: wrapped, numbered, and unified or side by side.

use covsnap::snapshot::Snapshot;
use covsnap::snapshot::diff::{self, Comparison, Replacement, Row};
use covsnap::text::counted;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::text::truncate_start;
use super::theme::Theme;
use super::wrap::wrap;
use crate::review::approvals::Approved;
use crate::review::state::View;

/// This many unchanged lines are shown around a change, unless the whole text is asked for.
const CONTEXT_LINES: usize = 3;
const MIN_NUMBER_WIDTH: usize = 2;
/// A space, the sign and another space follow each line number.
const SIGN_WIDTH: usize = 3;
const MIN_TEXT_WIDTH: usize = 4;
/// Side by side, a `│` stands between the two columns.
const DIVIDER_WIDTH: usize = 1;

/// The screen lines that one line of the diff takes once it is wrapped.
type Wrapped = Vec<Line<'static>>;

/// Returns the rows of a snapshot's diff. The approved replacements are already made on its old
/// side, unless the whole text is asked for.
pub(super) fn unexplained_rows(
    snapshot: &Snapshot,
    comparison: Option<&Comparison>,
    approved: &Approved,
    view: View,
) -> Vec<Row> {
    if view.whole_text {
        return snapshot.rows(usize::MAX);
    }
    let is_open = |replacement: &Replacement| !approved.contains(replacement);
    match comparison {
        Some(found) if found.replacements().any(is_open) => found.rows(CONTEXT_LINES, is_open),
        _ => snapshot.rows(CONTEXT_LINES),
    }
}

/// Returns rows of a snapshot's diff as screen lines for a panel of this width.
pub(super) fn lay_out(
    snapshot: &Snapshot,
    rows: &[Row],
    view: View,
    width: usize,
    theme: Theme,
) -> Vec<Line<'static>> {
    let headings = snapshot.enclosing_keys(rows);
    let highest_number = rows.iter().map(highest_line_number).max().unwrap_or(0);
    let column = Column {
        number_width: highest_number.to_string().len().max(MIN_NUMBER_WIDTH),
        width: if view.side_by_side {
            width.saturating_sub(DIVIDER_WIDTH) / 2
        } else {
            width
        },
        theme,
    };

    let mut lines = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        match row {
            Row::Skipped(count) => lines.push(column.skipped(*count, headings.get(&index), width)),
            Row::Same(old_number, line) if view.side_by_side => {
                let left = column.unchanged(*old_number, line);
                let right = column.unchanged(line.number, line);
                lines.extend(column.side_by_side(left, right));
            }
            Row::Same(_, line) => lines.extend(column.unchanged(line.number, line)),
            Row::Changed { old, new } => {
                let removed = old.iter().map(|line| column.removed(line)).collect();
                let added = new.iter().map(|line| column.added(line)).collect();
                if view.side_by_side {
                    for (left, right) in zip_padded(removed, added) {
                        lines.extend(column.side_by_side(left, right));
                    }
                } else {
                    lines.extend(removed.into_iter().flatten());
                    lines.extend(added.into_iter().flatten());
                }
            }
        }
    }
    lines
}

fn highest_line_number(row: &Row) -> usize {
    let last_number = |lines: &[diff::Line]| lines.last().map_or(0, |line| line.number);
    match row {
        Row::Same(old_number, line) => line.number.max(*old_number),
        Row::Changed { old, new } => last_number(old).max(last_number(new)),
        Row::Skipped(_) => 0,
    }
}

/// Zips two lists, after filling up the shorter one with empty items.
fn zip_padded<T: Default>(mut left: Vec<T>, mut right: Vec<T>) -> impl Iterator<Item = (T, T)> {
    let length = left.len().max(right.len());
    left.resize_with(length, T::default);
    right.resize_with(length, T::default);
    left.into_iter().zip(right)
}

/// The measurements of a column of the diff. Side by side, both columns have the same.
struct Column {
    number_width: usize,
    width: usize,
    theme: Theme,
}

impl Column {
    /// Stands for unchanged lines, and names the keys that enclose the next change.
    fn skipped(&self, count: usize, keys: Option<&String>, width: usize) -> Line<'static> {
        let indent = " ".repeat(self.number_width);
        if let Some(keys) = keys {
            let keys = truncate_start(keys, width.saturating_sub(self.number_width + SIGN_WIDTH));
            return Line::from(vec![
                Span::styled(format!("{indent} ⋯ "), self.theme.dim),
                Span::styled(keys, self.theme.accent),
            ]);
        }
        let text = format!("{indent} ⋯ {}", counted(count, "unchanged line"));
        Line::styled(text, self.theme.dim)
    }

    fn unchanged(&self, number: usize, line: &diff::Line) -> Wrapped {
        self.wrap(number, ' ', line, Style::new())
    }

    fn removed(&self, line: &diff::Line) -> Wrapped {
        self.wrap(line.number, '-', line, self.theme.removed)
    }

    fn added(&self, line: &diff::Line) -> Wrapped {
        self.wrap(line.number, '+', line, self.theme.added)
    }

    /// Breaks a line to fit the column. Changed words are reversed.
    fn wrap(&self, number: usize, sign: char, line: &diff::Line, style: Style) -> Wrapped {
        let gutter_width = self.number_width + SIGN_WIDTH;
        let text_width = self.width.saturating_sub(gutter_width).max(MIN_TEXT_WIDTH);

        let mut pieces = Vec::new();
        for (is_changed, text) in &line.pieces {
            let piece_style = if *is_changed { style.reversed() } else { style };
            pieces.push((piece_style, text.as_str()));
        }
        let mut wrapped = Vec::new();
        for row in wrap(&pieces, text_width) {
            let mut line = match wrapped.is_empty() {
                true => self.gutter(&number.to_string(), sign, style),
                false => self.gutter("↪", sign, style),
            };
            line.extend(row);
            wrapped.push(line);
        }
        wrapped
    }

    /// Starts a screen line with its number and its sign.
    fn gutter(&self, number: &str, sign: char, style: Style) -> Line<'static> {
        let number_width = self.number_width;
        Line::from(vec![
            Span::styled(format!("{number:>number_width$} "), self.theme.dim),
            Span::styled(format!("{sign} "), style.bold()),
        ])
    }

    fn side_by_side(&self, left: Wrapped, right: Wrapped) -> Vec<Line<'static>> {
        let mut lines = Vec::new();
        for (mut line, right_half) in zip_padded(left, right) {
            line.push_span(" ".repeat(self.width.saturating_sub(line.width())));
            line.push_span(Span::styled("│", self.theme.dim));
            line.extend(right_half);
            lines.push(line);
        }
        lines
    }
}
