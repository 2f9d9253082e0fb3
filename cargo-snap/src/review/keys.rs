//! What each key does.

use covsnap::snapshot::Decision::{Accept, Reject};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::state::{Mode, Review};

pub(super) const HELP: [(&str, &str); 13] = [
    ("a  r  s", "accept, reject or skip this snapshot"),
    ("g", "accept its group: all with this same change"),
    ("A  R  S", "accept, reject or skip all that remain"),
    ("u", "undo the last of those"),
    ("j k  ↓ ↑", "next and previous snapshot"),
    ("Home End", "first and last snapshot"),
    ("Space b", "scroll the diff by a page (PgDn and PgUp too)"),
    ("J K", "scroll the diff by a line"),
    ("v", "unified or side by side"),
    ("e", "the whole text, or only what is near a change"),
    ("/", "search names and texts; Esc clears it"),
    ("q", "quit; every decision is already saved"),
    (
        "·  →  ␍  ␛",
        "stand for a space, a tab, a return, an escape",
    ),
];

pub(super) fn press(review: &mut Review<'_>, key: KeyEvent) {
    review.notice = None;
    let control = key.modifiers.contains(KeyModifiers::CONTROL);
    match (review.mode, key.code) {
        (_, KeyCode::Char('c')) if control => review.is_closed = true,
        (Mode::Browsing, KeyCode::Char('d' | 'f')) if control => browse(review, KeyCode::PageDown),
        (Mode::Browsing, KeyCode::Char('u' | 'b')) if control => browse(review, KeyCode::PageUp),
        _ if key
            .modifiers
            .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => {}
        (Mode::Help, _) | (Mode::Searching, KeyCode::Enter) => review.mode = Mode::Browsing,
        (Mode::Searching, KeyCode::Char(c)) => review.edit_search(|search| search.push(c)),
        (Mode::Searching, KeyCode::Backspace) => review.edit_search(|search| _ = search.pop()),
        (_, code) => browse(review, code),
    }
}

fn browse(review: &mut Review<'_>, code: KeyCode) {
    let page = review.page.saturating_sub(1).max(1);
    match code {
        KeyCode::Char('a') => review.decide(Accept, &review.this_one()),
        KeyCode::Char('r') => review.decide(Reject, &review.this_one()),
        KeyCode::Char('s') => review.skip(&review.this_one()),
        KeyCode::Char('g') => review.decide(Accept, &review.its_group()),
        KeyCode::Char('A') => review.decide(Accept, &review.remaining()),
        KeyCode::Char('R') => review.decide(Reject, &review.remaining()),
        KeyCode::Char('S') => review.skip(&review.remaining()),
        KeyCode::Char('u') => review.undo(),
        KeyCode::Char('j') | KeyCode::Down | KeyCode::Right => review.go_to(review.cursor + 1),
        KeyCode::Char('k') | KeyCode::Up | KeyCode::Left => {
            review.go_to(review.cursor.saturating_sub(1))
        }
        KeyCode::Home => review.go_to(0),
        KeyCode::End => review.go_to(usize::MAX),
        KeyCode::Char(' ') | KeyCode::PageDown => review.scroll += page,
        KeyCode::Char('b') | KeyCode::PageUp => review.scroll = review.scroll.saturating_sub(page),
        KeyCode::Char('J') => review.scroll += 1,
        KeyCode::Char('K') => review.scroll = review.scroll.saturating_sub(1),
        KeyCode::Char('v') => review.view.side_by_side ^= true,
        KeyCode::Char('e') => review.view.whole_text ^= true,
        KeyCode::Char('/') => review.mode = Mode::Searching,
        KeyCode::Char('?') => review.mode = Mode::Help,
        KeyCode::Char('q') => review.is_closed = true,
        KeyCode::Esc => {
            review.mode = Mode::Browsing;
            review.edit_search(String::clear);
        }
        _ => {}
    }
}
