//! A diff as lines of the screen: wrapped, numbered, and unified or side by side.

use covsnap::snapshot::Snapshot;
use covsnap::snapshot::diff::{self, Row};
use covsnap::text::counted;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

use super::state::View;
use super::theme::Theme;

pub(super) fn lay_out(
    snapshot: &Snapshot,
    view: View,
    width: usize,
    theme: Theme,
) -> Vec<Line<'static>> {
    let rows = snapshot.rows(if view.whole_text { usize::MAX } else { 3 });
    let last = |row: &Row| match row {
        Row::Same(old, line) => line.number.max(*old),
        Row::Changed { old, new } => old
            .last()
            .into_iter()
            .chain(new.last())
            .map(|line| line.number)
            .fold(0, usize::max),
        Row::Skipped(_) => 0,
    };
    let digits = rows.iter().map(last).fold(10, usize::max).to_string().len();
    let column = Column {
        digits,
        width: if view.side_by_side {
            width.saturating_sub(1) / 2
        } else {
            width
        },
        theme,
    };
    let mut lines = Vec::new();
    for row in &rows {
        let (left, right): (Vec<_>, Vec<_>) = match row {
            Row::Skipped(count) => {
                lines.push(Line::styled(
                    format!("{:digits$} ⋯ {}", "", counted(*count, "unchanged line")),
                    theme.dim,
                ));
                continue;
            }
            Row::Same(old, line) => {
                let side = |number| column.wrap(number, ' ', line, Style::new());
                (
                    view.side_by_side.then(|| side(*old)).into_iter().collect(),
                    vec![side(line.number)],
                )
            }
            Row::Changed { old, new } => (
                old.iter()
                    .map(|line| column.wrap(line.number, '-', line, theme.removed))
                    .collect(),
                new.iter()
                    .map(|line| column.wrap(line.number, '+', line, theme.added))
                    .collect(),
            ),
        };
        if view.side_by_side {
            lines.extend(
                in_pairs(left, right)
                    .flat_map(|(left, right)| in_pairs(left, right))
                    .map(|(left, right)| column.beside(left, right)),
            );
        } else {
            lines.extend(left.into_iter().chain(right).flatten());
        }
    }
    lines
}

/// The shorter list is filled up with empty items.
fn in_pairs<T: Default>(left: Vec<T>, right: Vec<T>) -> impl Iterator<Item = (T, T)> {
    let count = left.len().max(right.len());
    let endless = |items: Vec<T>| items.into_iter().chain(std::iter::repeat_with(T::default));
    endless(left).zip(endless(right)).take(count)
}

struct Column {
    digits: usize,
    width: usize,
    theme: Theme,
}

impl Column {
    fn wrap(
        &self,
        number: usize,
        sign: char,
        line: &diff::Line,
        style: Style,
    ) -> Vec<Line<'static>> {
        let room = self.width.saturating_sub(self.digits + 3).max(4);
        let gutter = |number: String, sign: char| {
            Line::from(vec![
                Span::styled(format!("{number:>0$} ", self.digits), self.theme.dim),
                Span::styled(format!("{sign} "), style.bold()),
            ])
        };
        let (mut lines, mut current, mut used) = (Vec::new(), gutter(number.to_string(), sign), 0);
        for (changed, text) in &line.pieces {
            let style = if *changed { style.reversed() } else { style };
            let mut start = 0;
            for (at, c) in text.char_indices() {
                let width = c.width().unwrap_or(0);
                if used + width > room {
                    current.push_span(Span::styled(text[start..at].to_owned(), style));
                    lines.push(std::mem::replace(
                        &mut current,
                        gutter("↪".to_owned(), sign),
                    ));
                    (start, used) = (at, 0);
                }
                used += width;
            }
            current.push_span(Span::styled(text[start..].to_owned(), style));
        }
        lines.push(current);
        lines
    }

    fn beside(&self, mut left: Line<'static>, right: Line<'static>) -> Line<'static> {
        left.push_span(" ".repeat(self.width.saturating_sub(left.width())));
        left.push_span(Span::styled("│", self.theme.dim));
        left.extend(right);
        left
    }
}
