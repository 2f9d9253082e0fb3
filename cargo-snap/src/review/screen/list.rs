//! The list of snapshots, under the headings of their groups.

use covsnap::snapshot::Difference;
use covsnap::snapshot::diff::visible;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph};

use super::text::truncate_start;
use super::theme::Theme;
use crate::review::items::{Item, Status};
use crate::review::state::Review;

/// The cursor, the status mark and a space come before each name.
const PREFIX_WIDTH: usize = 3;

/// The list panel, which remembers how far it is scrolled.
#[derive(Default)]
pub(super) struct List {
    /// The first row in view.
    top: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Row {
    /// The heading of a group, with how many of its items are shown.
    GroupHeading { group: usize, count: usize },
    /// The heading above the items that are in no group.
    UngroupedHeading,
    /// The item at this position in [`Review::shown`].
    Item(usize),
}

impl List {
    pub(super) fn draw(
        &mut self,
        frame: &mut Frame<'_>,
        area: Rect,
        review: &Review<'_>,
        theme: Theme,
    ) {
        let block = border(review, theme);
        let inner = block.inner(area);
        let height = usize::from(inner.height);

        let rows = rows(review);
        let selected = rows.iter().position(|&row| row == Row::Item(review.cursor));
        self.scroll_to(selected.unwrap_or(0), rows.len(), height);

        let lines: Vec<_> = rows
            .iter()
            .skip(self.top)
            .take(height)
            .map(|&row| row_line(row, review, inner.width.into(), theme))
            .collect();
        frame.render_widget(Paragraph::new(lines).block(block), area);
    }

    /// Scrolls as little as it can. One row stays in view on each side of the selected row, so
    /// that the heading above it does.
    fn scroll_to(&mut self, selected: usize, row_count: usize, height: usize) {
        let row_above = selected.saturating_sub(1);
        let row_below = selected + 1;
        self.top = self.top.max((row_below + 1).saturating_sub(height));
        self.top = self.top.min(row_above);
        self.top = self.top.min(row_count.saturating_sub(height));
    }
}

/// Returns the border, with the search at its top and the cursor's position at its bottom.
fn border(review: &Review<'_>, theme: Theme) -> Block<'static> {
    let title = if review.search.is_empty() {
        " Snapshots ".to_owned()
    } else {
        format!(" /{} ", visible(&review.search))
    };
    let total = review.shown.len();
    let position = format!(" {}/{total} ", (review.cursor + 1).min(total));
    theme
        .panel()
        .title(title)
        .title_bottom(Line::styled(position, theme.dim).right_aligned())
}

/// Returns all rows of the list. A review that has no groups has no headings.
fn rows(review: &Review<'_>) -> Vec<Row> {
    let group_of = |index: usize| review.items[index].group;
    let mut rows = Vec::new();
    let mut position = 0;
    for members in review.shown.chunk_by(|&a, &b| group_of(a) == group_of(b)) {
        let count = members.len();
        if !review.group_titles.is_empty() {
            rows.push(match group_of(members[0]) {
                Some(group) => Row::GroupHeading { group, count },
                None => Row::UngroupedHeading,
            });
        }
        rows.extend((position..position + count).map(Row::Item));
        position += count;
    }
    rows
}

fn row_line<'a>(row: Row, review: &'a Review<'_>, width: usize, theme: Theme) -> Line<'a> {
    match row {
        Row::GroupHeading { group, count } => Line::from(vec![
            Span::styled(format!("{count}× "), theme.accent.bold()),
            Span::styled(&review.group_titles[group], theme.accent),
        ]),
        Row::UngroupedHeading => Line::styled("On their own", theme.dim),
        Row::Item(position) => {
            let item = &review.items[review.shown[position]];
            if position == review.cursor {
                selected_item_line(item, width, theme)
            } else {
                item_line(item, width, theme)
            }
        }
    }
}

fn item_line(item: &Item, width: usize, theme: Theme) -> Line<'static> {
    let mark = status_mark(item, theme);
    let name_style = if item.status == Status::Open {
        Style::new()
    } else {
        theme.dim
    };
    Line::from(vec![
        Span::styled(format!(" {mark} "), mark.style),
        Span::styled(item_name(item, width), name_style),
    ])
}

/// Returns the item as a reversed bar across the whole list.
fn selected_item_line(item: &Item, width: usize, theme: Theme) -> Line<'static> {
    let text = Line::from(format!(
        "▸{} {}",
        status_mark(item, theme),
        item_name(item, width)
    ));
    let padding = " ".repeat(width.saturating_sub(text.width()));
    Line::from(Span::styled(
        format!("{text}{padding}"),
        Style::new().reversed(),
    ))
}

fn status_mark(item: &Item, theme: Theme) -> Span<'static> {
    match item.status {
        Status::Accepted => Span::styled("✓", theme.added),
        Status::Rejected => Span::styled("✗", theme.removed),
        Status::Skipped => Span::styled("»", theme.warning),
        Status::Gone => Span::styled("-", theme.dim),
        Status::Open if item.has_failed() => Span::styled("!", theme.removed),
        Status::Open if item.snapshot.obstacle.is_some() => Span::styled("!", theme.warning),
        Status::Open => match item.snapshot.difference() {
            Difference::New => Span::styled("+", theme.added),
            Difference::Deleted => Span::styled("−", theme.removed),
            Difference::Renamed => Span::styled("→", theme.dim),
            _ => Span::styled("~", theme.dim),
        },
    }
}

/// Returns the item's name, or its path if it has no name, shortened for a list of this width.
fn item_name(item: &Item, list_width: usize) -> String {
    let width = list_width.saturating_sub(PREFIX_WIDTH);
    let name = drop_modules(&item.snapshot.name, width);
    if name.is_empty() {
        truncate_start(&item.snapshot.label, width)
    } else {
        truncate_start(&name, width)
    }
}

/// Drops `tests` modules from a name, and then its leading modules until it fits. The last module
/// always stays, because it may be all that tells two names apart.
fn drop_modules(name: &str, width: usize) -> String {
    let without_tests = name.replace("__tests__", "__");
    let mut name = without_tests.as_str();
    while name.len() > width {
        match name.split_once("__") {
            Some((_, rest)) if rest.contains("__") => name = rest,
            _ => break,
        }
    }
    name.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tests_module_is_always_dropped() {
        assert_eq!(
            drop_modules("demo__lexer__tests__empty", 80),
            "demo__lexer__empty"
        );
    }

    #[test]
    fn leading_modules_are_dropped_until_the_name_fits() {
        assert_eq!(
            drop_modules("demo__front__lexer__empty", 20),
            "front__lexer__empty"
        );
    }

    #[test]
    fn the_last_module_stays() {
        assert_eq!(drop_modules("demo__front__lexer__empty", 1), "lexer__empty");
    }
}
