//! Maps each key to its action.

use covsnap::snapshot::Decision::{Accept, Reject};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::state::{Mode, Review, Scope};

/// The rows of the help. Each has some keys, and what they do.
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

/// Handles one key press.
pub(super) fn press(review: &mut Review<'_>, key: KeyEvent) {
    review.notice = None;
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        press_with_control(review, key.code);
        return;
    }
    if key.modifiers.contains(KeyModifiers::ALT) {
        return;
    }
    match review.mode {
        Mode::Browsing => browse(review, key.code),
        Mode::Searching => edit_search(review, key.code),
        Mode::Help => review.mode = Mode::Browsing,
    }
}

fn press_with_control(review: &mut Review<'_>, code: KeyCode) {
    let is_browsing = review.mode == Mode::Browsing;
    match code {
        KeyCode::Char('c') => review.is_closed = true,
        KeyCode::Char('d' | 'f') if is_browsing => browse(review, KeyCode::PageDown),
        KeyCode::Char('u' | 'b') if is_browsing => browse(review, KeyCode::PageUp),
        _ => {}
    }
}

fn edit_search(review: &mut Review<'_>, code: KeyCode) {
    match code {
        KeyCode::Enter => review.mode = Mode::Browsing,
        KeyCode::Char(character) => {
            review.search.push(character);
            review.apply_search();
        }
        KeyCode::Backspace => {
            review.search.pop();
            review.apply_search();
        }
        // Esc and the keys that move still work while the user types.
        _ => browse(review, code),
    }
}

fn browse(review: &mut Review<'_>, code: KeyCode) {
    // Turning a page keeps one line of the old page in view.
    let page = review.page_height.saturating_sub(1).max(1);
    match code {
        KeyCode::Char('a') => review.decide(Accept, Scope::Current),
        KeyCode::Char('r') => review.decide(Reject, Scope::Current),
        KeyCode::Char('s') => review.skip(Scope::Current),
        KeyCode::Char('g') => review.decide(Accept, Scope::Group),
        KeyCode::Char('A') => review.decide(Accept, Scope::Remaining),
        KeyCode::Char('R') => review.decide(Reject, Scope::Remaining),
        KeyCode::Char('S') => review.skip(Scope::Remaining),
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
        KeyCode::Char('v') => review.view.side_by_side = !review.view.side_by_side,
        KeyCode::Char('e') => review.view.whole_text = !review.view.whole_text,
        KeyCode::Char('/') => review.mode = Mode::Searching,
        KeyCode::Char('?') => review.mode = Mode::Help,
        KeyCode::Char('q') => review.is_closed = true,
        KeyCode::Esc => {
            review.mode = Mode::Browsing;
            review.search.clear();
            review.apply_search();
        }
        _ => {}
    }
}
