//! The header, which counts the decisions, and the footer, which hints at the keys.

use covsnap::snapshot::diff::visible;
use covsnap::text::counted;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::theme::Theme;
use crate::review::items::Status;
use crate::review::state::{Mode, Notice, Page, Review, Scope};

pub(super) fn draw_header(frame: &mut Frame<'_>, area: Rect, review: &Review<'_>, theme: Theme) {
    let mut title = Line::from(Span::styled(
        " snap review ",
        theme.accent.bold().reversed(),
    ));
    if let Some(Notice::Done(text)) = &review.notice {
        title.push_span(Span::styled(format!(" {}", visible(text)), theme.dim));
    } else if review.page == Page::Snapshots && shares_a_replacement(review) {
        let count = counted(review.approvals.entries.len(), "replacement");
        title.push_span(Span::styled(" Tab ", theme.accent.bold()));
        title.push_span(count);
    }
    let counts = counts_line(review, theme);
    let [left, right] = Layout::horizontal([
        Constraint::Fill(1),
        Constraint::Length(counts.width() as u16),
    ])
    .spacing(1)
    .areas(area);
    frame.render_widget(title, left);
    frame.render_widget(counts, right);
}

fn shares_a_replacement(review: &Review<'_>) -> bool {
    let most_common = review.approvals.entries.first();
    most_common.is_some_and(|entry| entry.items.len() > 1)
}

fn counts_line(review: &Review<'_>, theme: Theme) -> Line<'static> {
    let mut line = Line::default();
    line.push_span(format!("{} to review", review.count(Status::Open)).bold());
    for (status, word, style) in [
        (Status::Accepted, "accepted", theme.added),
        (Status::Rejected, "rejected", theme.removed),
        (Status::Skipped, "skipped", theme.warning),
    ] {
        let count = review.count(status);
        if count > 0 {
            line.push_span(Span::styled(" · ", theme.dim));
            line.push_span(Span::styled(format!("{count} {word}"), style));
        }
    }
    line.push_span(" ");
    line
}

/// Draws the first hint, and as many of the others as fit.
pub(super) fn draw_footer(frame: &mut Frame<'_>, area: Rect, review: &Review<'_>, theme: Theme) {
    let mut line = Line::default();
    for hint in hints(review) {
        let key = Span::styled(format!(" {}", hint.key), theme.accent.bold());
        let action = Span::raw(format!(" {} ", hint.action));
        let fits = line.width() + key.width() + action.width() <= usize::from(area.width);
        if fits || line.spans.is_empty() {
            line.push_span(key);
            line.push_span(action);
        }
    }
    frame.render_widget(line, area);
}

/// A key, and what it does.
struct Hint {
    key: &'static str,
    action: String,
}

fn hint(key: &'static str, action: impl Into<String>) -> Hint {
    Hint {
        key,
        action: action.into(),
    }
}

/// Returns the hints for the current mode, with the most useful first.
fn hints(review: &Review<'_>) -> Vec<Hint> {
    match review.mode {
        Mode::Searching => vec![
            hint("/", visible(&review.search) + "▏"),
            hint("Enter", "keep"),
            hint("Esc", "clear"),
        ],
        Mode::Help => vec![hint("any key", "closes the help")],
        Mode::Browsing if review.page == Page::Replacements => vec![
            hint("a", "approve"),
            hint("r", "reject these"),
            hint("s", "skip these"),
            hint("Tab", "snapshots"),
            hint("u", "undo"),
            hint("?", "help"),
            hint("q", "quit"),
        ],
        Mode::Browsing => browsing_hints(review),
    }
}

fn browsing_hints(review: &Review<'_>) -> Vec<Hint> {
    if review.count(Status::Open) == 0 && review.in_scope(Scope::Current).is_empty() {
        return vec![
            hint("All done.", ""),
            hint("q", "quit"),
            hint("u", "undo"),
            hint("?", "help"),
        ];
    }
    let mut hints = vec![hint("a", "accept"), hint("r", "reject"), hint("s", "skip")];
    let group_size = review.in_scope(Scope::Group).len();
    if group_size > 1 {
        hints.push(hint("g", format!("accept group ({group_size})")));
    }
    hints.extend([
        hint("u", "undo"),
        hint("?", "help"),
        hint("q", "quit"),
        hint("v", "view"),
        hint("/", "search"),
        hint("A", "accept all"),
        hint("i", "info"),
        hint("o", "open"),
    ]);
    hints
}
