//! Turns a diff into lines of the screen: wrapped, numbered, and unified or side by side.

use std::mem;

use covsnap::snapshot::Snapshot;
use covsnap::snapshot::diff::{self, Row};
use covsnap::text::counted;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

use super::theme::Theme;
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

/// Returns the diff of a snapshot as screen lines for a panel of this width.
pub(super) fn lay_out(
    snapshot: &Snapshot,
    view: View,
    width: usize,
    theme: Theme,
) -> Vec<Line<'static>> {
    let context = if view.whole_text {
        usize::MAX
    } else {
        CONTEXT_LINES
    };
    let rows = snapshot.rows(context);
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
    for row in &rows {
        match row {
            Row::Skipped(count) => lines.push(column.skipped(*count)),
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
    fn skipped(&self, count: usize) -> Line<'static> {
        let indent = " ".repeat(self.number_width);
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

    /// Breaks a line wherever it reaches the edge of the column. Changed words are reversed.
    fn wrap(&self, number: usize, sign: char, line: &diff::Line, style: Style) -> Wrapped {
        let gutter_width = self.number_width + SIGN_WIDTH;
        let text_width = self.width.saturating_sub(gutter_width).max(MIN_TEXT_WIDTH);

        let mut wrapped = Vec::new();
        let mut current = self.gutter(&number.to_string(), sign, style);
        let mut used = 0;
        for (is_changed, text) in &line.pieces {
            let piece_style = if *is_changed { style.reversed() } else { style };
            let mut start = 0;
            for (offset, character) in text.char_indices() {
                let character_width = character.width().unwrap_or(0);
                if used + character_width > text_width {
                    current.push_span(Span::styled(text[start..offset].to_owned(), piece_style));
                    let continuation = self.gutter("↪", sign, style);
                    wrapped.push(mem::replace(&mut current, continuation));
                    start = offset;
                    used = 0;
                }
                used += character_width;
            }
            current.push_span(Span::styled(text[start..].to_owned(), piece_style));
        }
        wrapped.push(current);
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
