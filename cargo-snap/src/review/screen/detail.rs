//! The panel for the selected snapshot, which shows where it is asserted and how it differs.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use covsnap::snapshot::{Content, Difference, Snapshot};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph};

use super::assertion::{SourceLine, assertion_lines, read_source};
use super::diff_lines::{lay_out, unexplained_rows};
use super::facts::{all_facts, brief_facts};
use super::scrolling::{draw_scrolled, scrolled};
use super::text::truncate_start;
use super::theme::Theme;
use crate::review::approvals::Approved;
use crate::review::items::{Item, Status};
use crate::review::state::{Review, View};

/// A snapshot of up to this many bytes is compared between two frames. A larger one is compared on
/// a thread, and the panel shows a notice meanwhile.
const MAX_BYTES_WITHOUT_THREAD: usize = 64 * 1024;
/// The first frame waits this long for that thread before it shows the notice.
const FIRST_FRAME_WAIT: Duration = Duration::from_millis(20);

/// The top border needs this many columns besides the label and the status.
const TITLE_MARGIN: usize = 5;
/// The facts above the diff take at most this share of the panel.
const FACTS_TENTHS: usize = 4;

/// The detail panel, which keeps its content for as long as the same snapshot is in view.
#[derive(Default)]
pub(super) struct Detail {
    prepared: Option<Prepared>,
}

/// The parts of the panel that are too slow to work out for every frame.
struct Prepared {
    snapshot: Arc<Snapshot>,
    approved: Approved,
    view: View,
    width: u16,
    source: Vec<SourceLine>,
    /// This is `None` until the diff has arrived through `diff_receiver`.
    diff: Option<Vec<Line<'static>>>,
    diff_receiver: Receiver<Vec<Line<'static>>>,
}

impl Prepared {
    fn new(item: &Item, review: &Review<'_>, width: u16, theme: Theme) -> Self {
        let diff_receiver = start_diff(item, review, width, theme);
        let diff = diff_receiver.recv_timeout(FIRST_FRAME_WAIT).ok();
        Self {
            snapshot: Arc::clone(&item.snapshot),
            approved: Arc::clone(&review.approvals.approved),
            view: review.view,
            width,
            source: read_source(&item.snapshot),
            diff,
            diff_receiver,
        }
    }

    fn is_for(&self, item: &Item, review: &Review<'_>, width: u16) -> bool {
        Arc::ptr_eq(&self.snapshot, &item.snapshot)
            && Arc::ptr_eq(&self.approved, &review.approvals.approved)
            && self.view == review.view
            && self.width == width
    }
}

/// Lays out the diff, on a thread if the snapshot is large, and returns where it will arrive.
fn start_diff(
    item: &Item,
    review: &Review<'_>,
    width: u16,
    theme: Theme,
) -> Receiver<Vec<Line<'static>>> {
    let snapshot = Arc::clone(&item.snapshot);
    let comparison = item.comparison.clone();
    let approved = Arc::clone(&review.approvals.approved);
    let view = review.view;
    let size = snapshot.old.as_ref().map_or(0, Content::size) + snapshot.new.size();
    let (sender, receiver) = mpsc::channel();
    let compare = move || {
        let rows = unexplained_rows(&snapshot, comparison.as_deref(), &approved, view);
        // Sending fails if the user has moved on, and then nobody needs the diff.
        _ = sender.send(lay_out(&snapshot, &rows, view, width.into(), theme));
    };
    if size <= MAX_BYTES_WITHOUT_THREAD {
        compare();
    } else {
        thread::spawn(compare);
    }
    receiver
}

impl Detail {
    pub(super) fn draw(
        &mut self,
        frame: &mut Frame<'_>,
        area: Rect,
        review: &mut Review<'_>,
        theme: Theme,
    ) {
        let border = theme.text_panel();
        let inner = border.inner(area);
        let Some(item) = review.current() else {
            let message = Paragraph::new("No snapshot matches the search.");
            frame.render_widget(message.block(border), area);
            return;
        };
        let border = with_titles(border, item, area.width, theme);
        if review.view.all_facts {
            let mut facts = all_facts(item, review, inner.width.into(), theme);
            facts.push(Line::styled("i goes back to the diff", theme.dim));
            draw_scrolled(frame, area, border, &facts, review, theme);
            return;
        }
        let prepared = self.prepare(item, review, inner.width, theme);

        let assertion = assertion_lines(&prepared.snapshot, &prepared.source, review, inner, theme);
        let most_rows = usize::from(inner.height) * FACTS_TENTHS / 10;
        let facts = brief_facts(item, review, inner.width.into(), most_rows, theme);
        let [assertion_area, facts_area, diff_area] = Layout::vertical([
            Constraint::Length(assertion.len() as u16),
            Constraint::Length(facts.len() as u16),
            Constraint::Fill(1),
        ])
        .areas(inner);

        let waiting = [Line::styled("Comparing…", theme.dim)];
        let diff = prepared.diff.as_deref().unwrap_or(&waiting);
        let rule = legend_rule(theme);
        let (page, position) = scrolled(diff, rule.inner(diff_area).height, review, theme);

        frame.render_widget(border.title_bottom(position), area);
        frame.render_widget(Paragraph::new(assertion), assertion_area);
        frame.render_widget(Paragraph::new(facts), facts_area);
        frame.render_widget(Paragraph::new(page).block(rule), diff_area);
    }

    /// Returns the content for this snapshot, and reuses that of the last frame if it still fits.
    fn prepare(&mut self, item: &Item, review: &Review<'_>, width: u16, theme: Theme) -> &Prepared {
        self.prepared
            .take_if(|old| !old.is_for(item, review, width));
        let prepared = self
            .prepared
            .get_or_insert_with(|| Prepared::new(item, review, width, theme));
        if prepared.diff.is_none() {
            prepared.diff = prepared.diff_receiver.try_recv().ok();
        }
        prepared
    }
}

/// Puts the snapshot's path and status on the top border.
fn with_titles(border: Block<'static>, item: &Item, width: u16, theme: Theme) -> Block<'static> {
    let status = match item.status {
        Status::Accepted => Span::styled(" accepted ", theme.added),
        Status::Rejected => Span::styled(" rejected ", theme.removed),
        Status::Skipped => Span::styled(" skipped ", theme.warning),
        Status::Gone if item.snapshot.is_committed() => Span::styled(" edited since ", theme.dim),
        Status::Gone => Span::styled(" no longer pending ", theme.dim),
        Status::Open if item.has_failed() => Span::styled(" failed ", theme.removed),
        Status::Open => {
            let difference = item.snapshot.difference();
            let style = match difference {
                Difference::New => theme.added,
                Difference::Deleted => theme.removed,
                _ => theme.warning,
            };
            Span::styled(format!(" {difference} "), style)
        }
    };
    let label_width = usize::from(width).saturating_sub(status.width() + TITLE_MARGIN);
    let label = truncate_start(&item.snapshot.label, label_width);
    border
        .title(format!(" {label} ").bold())
        .title(Line::from(status).right_aligned())
}

/// Returns the line above the diff, which says what `-` and `+` mean.
fn legend_rule(theme: Theme) -> Block<'static> {
    let legend = Line::from(vec![
        Span::raw(" "),
        Span::styled("- old", theme.removed.not_dim()),
        Span::raw(" "),
        Span::styled("+ new", theme.added.not_dim()),
    ]);
    Block::new()
        .borders(Borders::TOP)
        .border_style(theme.dim)
        .title(legend.right_aligned())
}
