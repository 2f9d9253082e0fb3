//! Shows the source code around a snapshot's assertion.

use std::fs;

use covsnap::snapshot::Snapshot;
use covsnap::snapshot::diff::visible;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::text::{single_line, truncate_start};
use super::theme::Theme;
use crate::review::state::Review;

/// A panel of at least this height shows more lines before the assertion.
const TALL_PANEL: u16 = 30;
const LINES_BEFORE_IF_TALL: u32 = 4;
const LINES_BEFORE_IF_SHORT: u32 = 1;
const LINES_AFTER: u32 = 1;

/// A longer source line is cut off.
const MAX_LINE_BYTES: usize = 500;
const MIN_NUMBER_WIDTH: usize = 2;

/// One line of the file that holds the assertion.
pub(super) struct SourceLine {
    number: u32,
    text: String,
}

/// Reads the lines around the assertion. There are none if its file cannot be read.
pub(super) fn read_source(snapshot: &Snapshot) -> Vec<SourceLine> {
    let Some((path, assertion_line)) = &snapshot.assertion else {
        return Vec::new();
    };
    if !path.is_file() {
        return Vec::new();
    }
    let source = fs::read_to_string(path).unwrap_or_default();
    let first = assertion_line.saturating_sub(LINES_BEFORE_IF_TALL);
    let last = assertion_line.saturating_add(LINES_AFTER);

    let mut lines = Vec::new();
    for (number, line) in (1..=last).zip(source.lines()) {
        if number >= first {
            let text = visible(&line[..line.floor_char_boundary(MAX_LINE_BYTES)]);
            lines.push(SourceLine { number, text });
        }
    }
    lines
}

/// Returns the assertion in its source, or only its expression if the source could not be read.
pub(super) fn assertion_lines(
    snapshot: &Snapshot,
    source: &[SourceLine],
    review: &Review<'_>,
    panel: Rect,
    theme: Theme,
) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if let Some((path, assertion_line)) = &snapshot.assertion
        && !source.is_empty()
    {
        // The panel's title already gives the place of an inline snapshot.
        if !snapshot.is_inline {
            let place = format!("{}:{assertion_line}", review.display_path(path));
            let place = truncate_start(&place, panel.width.into());
            lines.push(Line::styled(place, theme.accent));
        }
        lines.extend(numbered_source(
            source,
            *assertion_line,
            panel.height,
            theme,
        ));
    } else if let Some(expression) = &snapshot.expression {
        lines.push(Line::styled(single_line(expression), theme.dim));
    }
    lines
}

/// Returns the source lines that suit the panel's height, without their common indentation.
fn numbered_source(
    source: &[SourceLine],
    assertion_line: u32,
    panel_height: u16,
    theme: Theme,
) -> Vec<Line<'static>> {
    let lines_before = if panel_height >= TALL_PANEL {
        LINES_BEFORE_IF_TALL
    } else {
        LINES_BEFORE_IF_SHORT
    };
    let shown: Vec<_> = source
        .iter()
        .filter(|line| line.number + lines_before >= assertion_line)
        .collect();
    let indent = common_indent(&shown);
    let last_number = assertion_line + LINES_AFTER;
    let number_width = last_number.to_string().len().max(MIN_NUMBER_WIDTH);

    let mut lines = Vec::new();
    for SourceLine { number, text } in shown {
        let is_assertion = *number == assertion_line;
        let marker = if is_assertion { "▸ " } else { "  " };
        let style = if is_assertion {
            Style::new()
        } else {
            theme.dim
        };
        let code = text.get(indent..).unwrap_or_default();
        lines.push(Line::from(vec![
            Span::styled(format!("{number:>number_width$} "), theme.dim),
            Span::styled(marker, theme.accent),
            Span::styled(code.to_owned(), style),
        ]));
    }
    lines
}

fn common_indent(lines: &[&SourceLine]) -> usize {
    lines
        .iter()
        .filter(|line| !line.text.trim().is_empty())
        .map(|line| line.text.len() - line.text.trim_start_matches(' ').len())
        .min()
        .unwrap_or(0)
}
