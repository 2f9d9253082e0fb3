//! Cuts the page that is in view out of a long panel.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Block, Paragraph};

use super::theme::Theme;
use crate::review::state::Review;

/// Draws the lines that are in view inside a border, which tells their position.
pub(super) fn draw_scrolled(
    frame: &mut Frame<'_>,
    area: Rect,
    border: Block<'_>,
    lines: &[Line<'static>],
    review: &mut Review<'_>,
    theme: Theme,
) {
    let (page, position) = scrolled(lines, border.inner(area).height, review, theme);
    let border = border.title_bottom(position);
    frame.render_widget(Paragraph::new(page).block(border), area);
}

/// Returns the lines in view, and a note of their position for the panel's border. It also tells
/// `review` how many lines fit, and keeps its scrolling within the lines.
pub(super) fn scrolled(
    lines: &[Line<'static>],
    height: u16,
    review: &mut Review<'_>,
    theme: Theme,
) -> (Vec<Line<'static>>, Line<'static>) {
    let height = usize::from(height);
    review.page_height = height;
    review.scroll = review.scroll.min(lines.len().saturating_sub(height));
    let end = lines.len().min(review.scroll + height);
    let position = if lines.len() > height {
        format!(" {}-{end} of {} · Space b ", review.scroll + 1, lines.len())
    } else {
        String::new()
    };
    let position = Line::styled(position, theme.accent).right_aligned();
    (lines[review.scroll..end].to_vec(), position)
}
