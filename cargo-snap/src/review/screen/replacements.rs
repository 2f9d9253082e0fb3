//! The page that lists each distinct replacement once, above examples of the selected one.

use covsnap::snapshot::diff::Row;
use covsnap::text::counted;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::diff_lines::lay_out;
use super::scrolling::draw_scrolled;
use super::text::{single_line, truncate_start};
use super::theme::Theme;
use super::wrap::wrap;
use crate::review::approvals::Entry;
use crate::review::items::{Item, Status};
use crate::review::state::{Review, Scope, View};

/// The list has at most this many rows, and at most a third of the page.
const MAX_LIST_ROWS: usize = 12;
const BORDER_ROWS: u16 = 2;
const MAX_EXAMPLES: usize = 12;

/// The page, which keeps its examples for as long as the same replacement is in view.
#[derive(Default)]
pub(super) struct Replacements {
    /// The index of the replacement, the view and the width that the examples are laid out for.
    laid_out_for: Option<(usize, View, u16)>,
    examples: Vec<Line<'static>>,
}

impl Replacements {
    pub(super) fn draw(
        &mut self,
        frame: &mut Frame<'_>,
        area: Rect,
        review: &mut Review<'_>,
        theme: Theme,
    ) {
        let rows = review.approvals.entries.len().min(MAX_LIST_ROWS) as u16;
        let list_height = rows.min(area.height / 3) + BORDER_ROWS;
        let [list, detail] =
            Layout::vertical([Constraint::Length(list_height), Constraint::Fill(1)]).areas(area);
        draw_list(frame, list, review, theme);

        let Some(entry) = review.approvals.current() else {
            return;
        };
        let border = theme.text_panel();
        let inner = border.inner(detail);
        let wanted = Some((review.approvals.cursor, review.view, inner.width));
        if self.laid_out_for != wanted {
            self.laid_out_for = wanted;
            self.examples = examples(entry, review, inner.width.into(), theme);
        }
        let mut lines = heading(entry, review, inner.width.into(), theme);
        lines.extend(self.examples.iter().cloned());
        let title = format!(" In {} ", counted(entry.items.len(), "snapshot"));
        let border = border.title(title.bold());
        draw_scrolled(frame, detail, border, &lines, review, theme);
    }
}

fn draw_list(frame: &mut Frame<'_>, area: Rect, review: &Review<'_>, theme: Theme) {
    let approvals = &review.approvals;
    let total = approvals.entries.len();
    let position = Line::styled(format!(" {}/{total} ", approvals.cursor + 1), theme.dim);
    let border = theme
        .panel()
        .title(" Replacements ")
        .title_bottom(position.right_aligned());
    let height = usize::from(border.inner(area).height);
    let top = approvals
        .cursor
        .saturating_sub(height / 2)
        .min(total.saturating_sub(height));

    let mut lines = Vec::new();
    for (index, entry) in approvals.entries.iter().enumerate().skip(top).take(height) {
        let is_open = |&item: &usize| review.items[item].status == Status::Open;
        let (mark, style) = if approvals.approved.contains(&entry.replacement) {
            ("✓", theme.added)
        } else if entry.items.iter().any(is_open) {
            ("~", Style::new())
        } else {
            ("-", theme.dim)
        };
        let text = format!("{mark} {:>4}× {}", entry.items.len(), entry.replacement);
        lines.push(if index == approvals.cursor {
            Line::styled(
                format!("▸{text:<width$}", width = usize::from(area.width)),
                Style::new().reversed(),
            )
        } else {
            Line::styled(format!(" {text}"), style)
        });
    }
    frame.render_widget(Paragraph::new(lines).block(border), area);
}

/// Returns the replacement in full, and what approving it would do.
fn heading(entry: &Entry, review: &Review<'_>, width: usize, theme: Theme) -> Vec<Line<'static>> {
    let open = review.in_scope(Scope::Replacement).len();
    let explained = review.in_scope(Scope::Explained);
    let changes_header = |&&index: &&usize| {
        let context = &review.items[index].snapshot.context;
        !context.header_changes.is_empty()
    };
    let mut effect = format!("Approving accepts {} of {open} open", explained.len());
    match explained.iter().filter(changes_header).count() {
        0 => {}
        count => effect += &format!(", {count} with a change to the header too"),
    }
    if explained.len() < open {
        effect += "; the rest have more to see";
    }

    let mut rows = wrap(
        &[(theme.accent.bold(), &entry.replacement.to_string())],
        width,
    );
    rows.extend(wrap(&[(theme.dim, &effect)], width));
    rows.into_iter().map(Line::from).collect()
}

/// Returns one place of the replacement from each of the first snapshots that have it. Those that
/// also change their header come first, so that this is seen.
fn examples(entry: &Entry, review: &Review<'_>, width: usize, theme: Theme) -> Vec<Line<'static>> {
    let mut items: Vec<&Item> = entry.items.iter().map(|&it| &review.items[it]).collect();
    items.sort_by_key(|item| item.snapshot.context.header_changes.is_empty());

    let mut lines = Vec::new();
    for item in items.iter().take(MAX_EXAMPLES) {
        let Some(comparison) = &item.comparison else {
            continue;
        };
        let snapshot = &item.snapshot;
        lines.push(Line::default());
        lines.push(Line::from(
            Span::raw(truncate_start(&snapshot.label, width)).bold(),
        ));
        for change in &snapshot.context.header_changes {
            let change = single_line(change);
            let rows = wrap(
                &[(theme.accent, "header: "), (Style::new(), &change)],
                width,
            );
            lines.extend(rows.into_iter().map(Line::from));
        }
        let mut rows = comparison.example(&entry.replacement);
        rows.pop_if(|row| matches!(row, Row::Skipped(_)));
        lines.extend(lay_out(snapshot, &rows, review.view, width, theme));
    }
    if items.len() > MAX_EXAMPLES {
        let rest = counted(items.len() - MAX_EXAMPLES, "more snapshot");
        lines.push(Line::styled(format!("… and {rest}"), theme.dim));
    }
    lines
}
