//! Divides the screen into its parts, and draws each.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};

use super::detail::Detail;
use super::list::List;
use super::replacements::Replacements;
use super::theme::Theme;
use super::{bars, popups};
use crate::review::state::{Mode, Notice, Page, Review};

/// A narrower screen has no list, and gives all its width to the diff.
const MIN_WIDTH_FOR_LIST: u16 = 60;
const MIN_WIDTH_FOR_LIST_SIDE_BY_SIDE: u16 = 130;

/// The list takes this share of the width, within the two limits below.
const LIST_TENTHS: u16 = 3;
const MIN_LIST_WIDTH: u16 = 24;
const MAX_LIST_WIDTH: u16 = 48;

/// The whole screen, with what its parts remember from one frame to the next.
pub(in crate::review) struct Screen {
    theme: Theme,
    list: List,
    detail: Detail,
    replacements: Replacements,
}

impl Screen {
    pub(in crate::review) fn new(theme: Theme) -> Self {
        Self {
            theme,
            list: List::default(),
            detail: Detail::default(),
            replacements: Replacements::default(),
        }
    }

    /// Draws one frame. It also tells `review` how many lines of the diff fit, and keeps its
    /// scrolling within the diff.
    pub(in crate::review) fn draw(&mut self, frame: &mut Frame<'_>, review: &mut Review<'_>) {
        let area = frame.area();
        let [header, body, footer] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(1),
        ])
        .areas(area);
        let [list, detail] = Layout::horizontal([
            Constraint::Length(list_width(area.width, review)),
            Constraint::Fill(1),
        ])
        .areas(body);

        bars::draw_header(frame, header, review, self.theme);
        match review.page {
            Page::Snapshots => {
                self.list.draw(frame, list, review, self.theme);
                self.detail.draw(frame, detail, review, self.theme);
            }
            Page::Replacements => self.replacements.draw(frame, body, review, self.theme),
        }
        bars::draw_footer(frame, footer, review, self.theme);

        if review.mode == Mode::Help {
            popups::draw_help(frame, body, self.theme);
        } else if let Some(Notice::Problem(text)) = &review.notice {
            popups::draw_problem(frame, detail, text, self.theme);
        }
    }
}

fn list_width(screen_width: u16, review: &Review<'_>) -> u16 {
    let needed = if review.view.side_by_side {
        MIN_WIDTH_FOR_LIST_SIDE_BY_SIDE
    } else {
        MIN_WIDTH_FOR_LIST
    };
    if screen_width < needed || review.hides_list {
        return 0;
    }
    (screen_width * LIST_TENTHS / 10).clamp(MIN_LIST_WIDTH, MAX_LIST_WIDTH)
}
