//! The panel for the selected snapshot, which shows where it is asserted and how it differs.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use covsnap::snapshot::diff::visible;
use covsnap::snapshot::{Content, Snapshot};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Padding, Paragraph, Wrap};

use super::assertion::{SourceLine, assertion_lines, read_source};
use super::diff_lines::lay_out;
use super::text::{single_line, truncate_start};
use super::theme::Theme;
use crate::review::items::{Item, Status};
use crate::review::state::{Review, View};

/// A snapshot of up to this many bytes is compared between two frames. A larger one is compared on
/// a thread, and the panel shows a notice meanwhile.
const MAX_BYTES_WITHOUT_THREAD: usize = 64 * 1024;
/// The first frame waits this long for that thread before it shows the notice.
const FIRST_FRAME_WAIT: Duration = Duration::from_millis(20);

/// The top border needs this many columns besides the label and the status.
const TITLE_MARGIN: usize = 5;
const MAX_REMARKS_HEIGHT: usize = 6;
/// Wrapping between words is assumed to waste this many columns of each row.
const WRAP_SLACK: u16 = 6;
/// The remarks name at most this many changed places from `--why`.
const MAX_WHY_LINES: usize = 3;

/// The detail panel, which keeps its content for as long as the same snapshot is in view.
#[derive(Default)]
pub(super) struct Detail {
    prepared: Option<Prepared>,
}

/// The parts of the panel that are too slow to work out for every frame.
struct Prepared {
    snapshot: Arc<Snapshot>,
    view: View,
    width: u16,
    source: Vec<SourceLine>,
    /// This is `None` until the diff has arrived through `diff_receiver`.
    diff: Option<Vec<Line<'static>>>,
    diff_receiver: Receiver<Vec<Line<'static>>>,
}

impl Prepared {
    fn new(snapshot: &Arc<Snapshot>, view: View, width: u16, theme: Theme) -> Self {
        let diff_receiver = start_diff(Arc::clone(snapshot), view, width, theme);
        let diff = diff_receiver.recv_timeout(FIRST_FRAME_WAIT).ok();
        Self {
            snapshot: Arc::clone(snapshot),
            view,
            width,
            source: read_source(snapshot),
            diff,
            diff_receiver,
        }
    }

    fn is_for(&self, snapshot: &Arc<Snapshot>, view: View, width: u16) -> bool {
        Arc::ptr_eq(&self.snapshot, snapshot) && self.view == view && self.width == width
    }
}

/// Lays out the diff, on a thread if the snapshot is large, and returns where it will arrive.
fn start_diff(
    snapshot: Arc<Snapshot>,
    view: View,
    width: u16,
    theme: Theme,
) -> Receiver<Vec<Line<'static>>> {
    let size = snapshot.old.as_ref().map_or(0, Content::size) + snapshot.new.size();
    let (sender, receiver) = mpsc::channel();
    let compare = move || {
        // Sending fails if the user has moved on, and then nobody needs the diff.
        _ = sender.send(lay_out(&snapshot, view, width.into(), theme));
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
        let border = theme.panel().padding(Padding::horizontal(1));
        let inner = border.inner(area);
        let Some(item) = review.current() else {
            let message = Paragraph::new("No snapshot matches the search.");
            frame.render_widget(message.block(border), area);
            return;
        };
        let border = with_titles(border, item, area.width, theme);
        let prepared = self.prepare(&item.snapshot, review.view, inner.width, theme);

        let assertion = assertion_lines(&prepared.snapshot, &prepared.source, review, inner, theme);
        let remarks = remarks(&prepared.snapshot, theme);
        let [assertion_area, remarks_area, diff_area] = Layout::vertical([
            Constraint::Length(assertion.len() as u16),
            Constraint::Length(remarks_height(&remarks, inner.width)),
            Constraint::Fill(1),
        ])
        .areas(inner);

        let waiting = [Line::styled("Comparing…", theme.dim)];
        let diff = prepared.diff.as_deref().unwrap_or(&waiting);
        let rule = legend_rule(theme);
        review.page_height = rule.inner(diff_area).height.into();
        review.scroll = review
            .scroll
            .min(diff.len().saturating_sub(review.page_height));
        let end = diff.len().min(review.scroll + review.page_height);
        let page = diff[review.scroll..end].to_vec();
        let position = if diff.len() > review.page_height {
            format!(" {}-{end} of {} · Space b ", review.scroll + 1, diff.len())
        } else {
            String::new()
        };
        let position = Line::styled(position, theme.accent).right_aligned();

        frame.render_widget(border.title_bottom(position), area);
        frame.render_widget(Paragraph::new(assertion), assertion_area);
        frame.render_widget(
            Paragraph::new(remarks).wrap(Wrap { trim: true }),
            remarks_area,
        );
        frame.render_widget(Paragraph::new(page).block(rule), diff_area);
    }

    /// Returns the content for this snapshot, and reuses that of the last frame if it still fits.
    fn prepare(
        &mut self,
        snapshot: &Arc<Snapshot>,
        view: View,
        width: u16,
        theme: Theme,
    ) -> &Prepared {
        self.prepared
            .take_if(|old| !old.is_for(snapshot, view, width));
        let prepared = self
            .prepared
            .get_or_insert_with(|| Prepared::new(snapshot, view, width, theme));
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
        Status::Gone => Span::styled(" no longer pending ", theme.dim),
        Status::Open if item.snapshot.old.is_none() => Span::styled(" new ", theme.added),
        Status::Open => Span::styled(" changed ", theme.warning),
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

/// Returns why the snapshot cannot be accepted, why it changed and how its author describes it, as
/// far as each applies.
fn remarks(snapshot: &Snapshot, theme: Theme) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if let Some(obstacle) = &snapshot.obstacle {
        let text = format!("Cannot be accepted: {}", visible(obstacle));
        lines.push(Line::styled(text, theme.warning));
    }
    for reason in snapshot.why(MAX_WHY_LINES) {
        lines.push(Line::from(vec![
            Span::styled("why: ", theme.accent),
            Span::raw(visible(&reason)),
        ]));
    }
    if let Some(description) = &snapshot.description {
        lines.push(Line::styled(single_line(description), theme.dim.italic()));
    }
    lines
}

/// Estimates how many rows the remarks take once they are wrapped.
fn remarks_height(remarks: &[Line<'_>], width: u16) -> u16 {
    let usable_width = usize::from(width.saturating_sub(WRAP_SLACK)).max(1);
    let rows: usize = remarks
        .iter()
        .map(|line| line.width().div_ceil(usable_width))
        .sum();
    rows.min(MAX_REMARKS_HEIGHT) as u16
}
