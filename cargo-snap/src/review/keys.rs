//! Maps each key to its action.

use covsnap::snapshot::Decision::{Accept, Reject};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::editor::Place;
use super::state::{Mode, Page, Review, Scope};

/// The rows of the help. Each has some keys, and what they do.
pub(super) const HELP: [(&str, &str); 18] = [
    ("a  r  s", "accept, reject or skip this snapshot"),
    ("g  x  n", "the same for its group: all with this change"),
    ("A  R  S", "the same for all that remain"),
    ("Tab", "go through the replacements, each one once"),
    ("a  r  s", "there: approve it; reject or skip all with it"),
    ("u", "undo the last of those"),
    ("j k  ↓ ↑", "next and previous; Home and End too"),
    ("Space b", "scroll the diff by a page (PgDn and PgUp too)"),
    ("J K", "scroll the diff by a line"),
    ("v", "unified or side by side"),
    ("e", "the whole text, with approved changes too"),
    ("i", "its replacements, header and info, in full"),
    ("l", "hide or show the list"),
    ("o", "open the assertion in $EDITOR"),
    ("O", "open the input of a glob! in $EDITOR"),
    ("/", "search names and texts; Esc clears it"),
    ("q", "quit; every decision is already saved"),
    ("· → ␍ ␛ ⏎", "a space, tab, return, escape and line feed"),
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
        Mode::Browsing if review.page == Page::Replacements => {
            browse_replacements(review, key.code)
        }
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

/// Keys that act on one snapshot do nothing here, as none is in view.
fn browse_replacements(review: &mut Review<'_>, code: KeyCode) {
    let cursor = review.approvals.cursor;
    match code {
        KeyCode::Char('a') => review.approve(),
        KeyCode::Char('r') => {
            review.decide(Reject, Scope::Replacement);
            review.go_to_open_replacement();
        }
        KeyCode::Char('s') => {
            review.skip(Scope::Replacement);
            review.go_to_open_replacement();
        }
        KeyCode::Char('j') | KeyCode::Down => review.go_to_replacement(cursor + 1),
        KeyCode::Char('k') | KeyCode::Up => review.go_to_replacement(cursor.saturating_sub(1)),
        KeyCode::Home => review.go_to_replacement(0),
        KeyCode::End => review.go_to_replacement(usize::MAX),
        KeyCode::Tab | KeyCode::Esc => turn_to(review, Page::Snapshots),
        KeyCode::Char('u' | ' ' | 'b' | 'J' | 'K' | 'v' | '?' | 'q')
        | KeyCode::PageDown
        | KeyCode::PageUp => browse(review, code),
        _ => {}
    }
}

fn turn_to(review: &mut Review<'_>, page: Page) {
    review.page = page;
    review.mode = Mode::Browsing;
    review.scroll = 0;
}

fn open_assertion(review: &mut Review<'_>) {
    match review
        .current()
        .and_then(|item| item.snapshot.assertion.clone())
    {
        Some((path, line)) => review.to_open = Some(Place { path, line }),
        None => review.show_problem("This snapshot does not name its assertion".to_owned()),
    }
}

fn open_input(review: &mut Review<'_>) {
    match review
        .current()
        .and_then(|item| item.snapshot.context.input_file.clone())
    {
        Some(path) => review.to_open = Some(Place { path, line: 1 }),
        None => review.show_problem("This snapshot has no input file".to_owned()),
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
        KeyCode::Char('x') => review.decide(Reject, Scope::Group),
        KeyCode::Char('n') => review.skip(Scope::Group),
        KeyCode::Tab if !review.approvals.entries.is_empty() => turn_to(review, Page::Replacements),
        KeyCode::Char('o') => open_assertion(review),
        KeyCode::Char('O') => open_input(review),
        KeyCode::Char('l') => review.hides_list = !review.hides_list,
        KeyCode::Char('i') => {
            review.view.all_facts = !review.view.all_facts;
            review.scroll = 0;
        }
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
