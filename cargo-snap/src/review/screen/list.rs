//! The list of snapshots, under the headings of their groups.

use covsnap::snapshot::diff::visible;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::{ending, panel};
use crate::review::state::{Item, Review, Verdict};
use crate::review::theme::Theme;

#[derive(Default)]
pub(super) struct List {
    /// The first row in view.
    top: usize,
}

enum Row {
    /// A group, or none, and how many of it are shown.
    Heading(Option<usize>, usize),
    /// An index into the items that are shown.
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
        let title = if review.search.is_empty() {
            " Snapshots ".to_owned()
        } else {
            format!(" /{} ", visible(&review.search))
        };
        let place = format!(
            " {}/{} ",
            (review.cursor + 1).min(review.shown.len()),
            review.shown.len()
        );
        let block = panel(theme)
            .title(title)
            .title_bottom(Line::styled(place, theme.dim).right_aligned());
        let inner = block.inner(area);

        let (mut rows, mut selected, mut at) = (Vec::new(), 0, 0);
        for run in review
            .shown
            .chunk_by(|&a, &b| review.items[a].group == review.items[b].group)
        {
            rows.extend(
                (!review.groups.is_empty())
                    .then(|| Row::Heading(review.items[run[0]].group, run.len())),
            );
            if (at..at + run.len()).contains(&review.cursor) {
                selected = rows.len() + review.cursor - at;
            }
            rows.extend((at..at + run.len()).map(Row::Item));
            at += run.len();
        }
        // One row stays in view on each side of the selection, so that its heading does.
        let height = usize::from(inner.height);
        self.top = self
            .top
            .max((selected + 2).saturating_sub(height))
            .min(selected.saturating_sub(1))
            .min(rows.len().saturating_sub(height));

        let lines = rows
            .iter()
            .skip(self.top)
            .take(height)
            .map(|row| match *row {
                Row::Heading(Some(group), count) => Line::from(vec![
                    Span::styled(format!("{count}× "), theme.accent.bold()),
                    Span::styled(&review.groups[group], theme.accent),
                ]),
                Row::Heading(None, _) => Line::styled("On their own", theme.dim),
                Row::Item(at) => item_line(
                    &review.items[review.shown[at]],
                    at == review.cursor,
                    inner.width.into(),
                    theme,
                ),
            });
        frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()).block(block), area);
    }
}

fn item_line(item: &Item, is_selected: bool, width: usize, theme: Theme) -> Line<'static> {
    let snapshot = &item.snapshot;
    let (mark, style) = match item.verdict {
        Verdict::Accepted => ('✓', theme.added),
        Verdict::Rejected => ('✗', theme.removed),
        Verdict::Skipped => ('»', theme.warning),
        Verdict::Gone => ('-', theme.dim),
        Verdict::Open if snapshot.obstacle.is_some() => ('!', theme.warning),
        Verdict::Open if snapshot.old.is_none() => ('+', theme.added),
        Verdict::Open => ('~', theme.dim),
    };
    let room = width.saturating_sub(3);
    // Modules go before the name is cut, but for the last, which may be all that tells two names apart.
    let whole = snapshot.name.replace("__tests__", "__");
    let mut name = whole.as_str();
    while let Some((_, rest)) = name
        .split_once("__")
        .filter(|(_, rest)| name.len() > room && rest.contains("__"))
    {
        name = rest;
    }
    let name = ending(
        if name.is_empty() {
            &snapshot.label
        } else {
            name
        },
        room,
    );
    if is_selected {
        let line = Line::from(format!("▸{mark} {name}"));
        let padding = " ".repeat(width.saturating_sub(line.width()));
        return Line::from(Span::styled(
            format!("{line}{padding}"),
            Style::new().reversed(),
        ));
    }
    let text = if item.verdict == Verdict::Open {
        Style::new()
    } else {
        theme.dim
    };
    Line::from(vec![
        Span::styled(format!(" {mark} "), style),
        Span::styled(name, text),
    ])
}
