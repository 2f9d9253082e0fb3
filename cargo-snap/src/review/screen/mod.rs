//! The frame of the screen: its head, its foot, and the help over it.

mod detail;
mod list;

use covsnap::snapshot::diff::visible;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph, Wrap};

use super::keys::HELP;
use super::state::{Mode, Notice, Review, Verdict};
use super::theme::Theme;

/// Side by side, a narrower screen gives all its width to the diff.
const WIDE: u16 = 130;

pub(super) struct Screen {
    theme: Theme,
    list: list::List,
    detail: detail::Detail,
}

impl Screen {
    pub(super) fn new(theme: Theme) -> Self {
        Self {
            theme,
            list: list::List::default(),
            detail: detail::Detail::default(),
        }
    }

    pub(super) fn draw(&mut self, frame: &mut Frame<'_>, review: &mut Review<'_>) {
        let area = frame.area();
        let [head, body, foot] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(1),
        ])
        .areas(area);
        let has_list = area.width >= if review.view.side_by_side { WIDE } else { 60 };
        let list_width = if has_list {
            (area.width * 3 / 10).clamp(24, 48)
        } else {
            0
        };
        let [list, detail] =
            Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(body);
        self.head(frame, head, review);
        self.list.draw(frame, list, review, self.theme);
        self.detail.draw(frame, detail, review, self.theme);
        frame.render_widget(self.foot(review, foot.width), foot);
        match (review.mode, &review.notice) {
            (Mode::Help, _) => self.help(frame, body),
            (_, Some(Notice::Problem(text))) => {
                let [_, area] =
                    Layout::vertical([Constraint::Fill(1), Constraint::Length(5)]).areas(detail);
                let text =
                    Paragraph::new(visible(&text.replace('\n', " "))).wrap(Wrap { trim: true });
                frame.render_widget(Clear, area);
                frame.render_widget(
                    text.block(
                        panel(self.theme)
                            .border_style(self.theme.warning)
                            .padding(Padding::horizontal(1)),
                    ),
                    area,
                );
            }
            _ => {}
        }
    }

    fn head(&self, frame: &mut Frame<'_>, area: Rect, review: &Review<'_>) {
        let theme = self.theme;
        let mut counts =
            vec![Span::raw(format!("{} to review", review.count(Verdict::Open))).bold()];
        let others = [
            (Verdict::Accepted, "accepted", theme.added),
            (Verdict::Rejected, "rejected", theme.removed),
            (Verdict::Skipped, "skipped", theme.warning),
        ];
        for (verdict, word, style) in others
            .into_iter()
            .filter(|&(verdict, ..)| review.count(verdict) > 0)
        {
            counts.extend([
                Span::styled(" · ", theme.dim),
                Span::styled(format!("{} {word}", review.count(verdict)), style),
            ]);
        }
        counts.push(" ".into());
        let counts = Line::from(counts);
        let [left, right] = Layout::horizontal([
            Constraint::Fill(1),
            Constraint::Length(counts.width() as u16),
        ])
        .spacing(1)
        .areas(area);
        let mut title = Line::from(Span::styled(
            " snap review ",
            theme.accent.bold().reversed(),
        ));
        if let Some(Notice::Done(text)) = &review.notice {
            title.push_span(Span::styled(format!(" {}", visible(text)), theme.dim));
        }
        frame.render_widget(title, left);
        frame.render_widget(counts, right);
    }

    fn foot(&self, review: &Review<'_>, width: u16) -> Line<'static> {
        let group = review.its_group().len();
        let group = (group > 1).then(|| ("g", format!("accept group ({group})")));
        let hints: Vec<(&str, String)> = match review.mode {
            Mode::Searching => {
                vec![
                    ("/", visible(&review.search) + "▏"),
                    ("Enter", "keep".into()),
                    ("Esc", "clear".into()),
                ]
            }
            Mode::Help => vec![("any key", "closes the help".into())],
            Mode::Browsing if review.count(Verdict::Open) == 0 && review.this_one().is_empty() => {
                vec![
                    ("All done.", String::new()),
                    ("q", "quit".into()),
                    ("u", "undo".into()),
                    ("?", "help".into()),
                ]
            }
            Mode::Browsing => {
                let plain = |hints: &[(&'static str, &str)]| {
                    hints
                        .iter()
                        .map(|&(key, does)| (key, does.to_owned()))
                        .collect::<Vec<_>>()
                };
                let first = plain(&[("a", "accept"), ("r", "reject"), ("s", "skip")]);
                let rest = plain(&[
                    ("u", "undo"),
                    ("?", "help"),
                    ("q", "quit"),
                    ("v", "view"),
                    ("/", "search"),
                    ("A", "accept all"),
                ]);
                first.into_iter().chain(group).chain(rest).collect()
            }
        };
        let mut line = Line::default();
        for (key, does) in hints {
            let hint = [
                Span::styled(format!(" {key}"), self.theme.accent.bold()),
                Span::raw(format!(" {does} ")),
            ];
            if line.spans.is_empty()
                || line.width() + hint.iter().map(Span::width).sum::<usize>() <= width.into()
            {
                line.extend(hint);
            }
        }
        line
    }

    fn help(&self, frame: &mut Frame<'_>, over: Rect) {
        let lines = HELP.map(|(keys, does)| {
            Line::from(vec![
                Span::styled(format!("{keys:>10}  "), self.theme.accent.bold()),
                does.into(),
            ])
        });
        let area = over.centered(
            Constraint::Length(64),
            Constraint::Length(HELP.len() as u16 + 4),
        );
        frame.render_widget(Clear, area);
        frame.render_widget(
            Paragraph::new(lines.to_vec()).block(
                panel(self.theme)
                    .title(" Keys ")
                    .padding(Padding::uniform(1)),
            ),
            area,
        );
    }
}

fn panel(theme: Theme) -> Block<'static> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(theme.dim)
        .title_style(ratatui::style::Style::new().not_dim())
}

/// The end of a text, which is the telling part of a path or a name, in so many columns.
fn ending(text: &str, room: usize) -> String {
    use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
    let text = visible(text);
    if text.width() <= room {
        return text;
    }
    let mut used = 1;
    let fits = |&(_, c): &(usize, char)| {
        used += c.width().unwrap_or(0);
        used <= room
    };
    format!(
        "…{}",
        &text[text
            .char_indices()
            .rev()
            .take_while(fits)
            .last()
            .map_or(text.len(), |(at, _)| at)..]
    )
}
