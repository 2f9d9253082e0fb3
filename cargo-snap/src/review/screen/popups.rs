//! The boxes that are drawn over the rest of the screen.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Padding, Paragraph, Wrap};

use super::text::single_line;
use super::theme::Theme;
use crate::review::keys::HELP;

const HELP_WIDTH: u16 = 64;
/// The help has a border and one row of padding, above and below.
const HELP_FRAME_HEIGHT: u16 = 4;
const PROBLEM_HEIGHT: u16 = 5;

/// Draws the list of keys in the middle of `over`.
pub(super) fn draw_help(frame: &mut Frame<'_>, over: Rect, theme: Theme) {
    let mut lines = Vec::new();
    for (keys, action) in HELP {
        lines.push(Line::from(vec![
            Span::styled(format!("{keys:>10}  "), theme.accent.bold()),
            Span::raw(action),
        ]));
    }
    let area = over.centered(
        Constraint::Length(HELP_WIDTH),
        Constraint::Length(HELP.len() as u16 + HELP_FRAME_HEIGHT),
    );
    let block = theme.panel().title(" Keys ").padding(Padding::uniform(1));
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

/// Draws an error message at the bottom of `over`.
pub(super) fn draw_problem(frame: &mut Frame<'_>, over: Rect, text: &str, theme: Theme) {
    let [_, area] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(PROBLEM_HEIGHT)]).areas(over);
    let block = theme.text_panel().border_style(theme.warning);
    let message = Paragraph::new(single_line(text)).wrap(Wrap { trim: true });
    frame.render_widget(Clear, area);
    frame.render_widget(message.block(block), area);
}
