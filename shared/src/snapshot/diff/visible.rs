//! Spells out characters that cannot be seen, and those that a terminal would obey.

use unicode_width::UnicodeWidthChar;

use crate::system::text::is_control;

/// How many bytes are kept at each end of an abridged text.
const KEPT_BYTES: usize = 120;

/// A text with more bytes than this is abridged.
const LONG_TEXT: usize = 8 * KEPT_BYTES;

/// The code of `␀`. Unicode's pictures of the other ASCII control characters follow it in order.
const CONTROL_PICTURES: u32 = 0x2400;

/// How to show spaces, tabs and characters with no width.
#[derive(Clone, Copy, PartialEq)]
enum Blanks {
    Plain,
    Marked,
}

/// Returns a text with a picture or a code in place of each control character.
pub fn visible(text: &str) -> String {
    spell(text, Blanks::Plain)
}

/// Like [`visible`], but also shows spaces and characters with no width, for when they changed.
pub(super) fn visible_with_blanks(text: &str) -> String {
    spell(text, Blanks::Marked)
}

/// Like [`visible`], but leaves out the middle of a very long text, so that a change near it can
/// be found.
pub(super) fn abridged(text: &str) -> String {
    if text.len() <= LONG_TEXT {
        return visible(text);
    }
    let head_end = text.floor_char_boundary(KEPT_BYTES);
    let tail_start = text.floor_char_boundary(text.len() - KEPT_BYTES);
    format!(
        "{} … {} bytes … {}",
        visible(&text[..head_end]),
        tail_start - head_end,
        visible(&text[tail_start..])
    )
}

fn spell(text: &str, blanks: Blanks) -> String {
    let marks_blanks = blanks == Blanks::Marked;
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            ' ' if marks_blanks => shown.push('·'),
            '\t' if marks_blanks => shown.push_str("→   "),
            '\t' => shown.push_str("    "),
            '\0'..='\x1f' => shown.extend(char::from_u32(CONTROL_PICTURES + u32::from(c))),
            ' '..='~' => shown.push(c),
            _ if is_control(c) || is_line_separator(c) || (marks_blanks && is_blank(c)) => {
                shown.push_str(&format!("‹U+{:04X}›", u32::from(c)));
            }
            _ => shown.push(c),
        }
    }
    shown
}

fn is_line_separator(c: char) -> bool {
    matches!(c, '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || c.width() == Some(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_control_character_becomes_a_picture_or_a_code() {
        assert_eq!(visible("\x1b[1mé\r"), "␛[1mé␍");
        assert_eq!(visible("\u{202e}\u{2028}"), "‹U+202E›‹U+2028›");
    }

    #[test]
    fn blanks_are_marked_only_on_request() {
        assert_eq!(visible(" \t\u{200b}"), "     \u{200b}");
        assert_eq!(visible_with_blanks(" \t\u{200b}"), "·→   ‹U+200B›");
    }

    #[test]
    fn only_a_very_long_text_loses_its_middle() {
        let long = "a".repeat(LONG_TEXT);
        assert_eq!(abridged(&long), long);
        let end = "a".repeat(KEPT_BYTES);
        let expected = format!("{end} … 760 bytes … {end}");
        assert_eq!(abridged(&"a".repeat(1000)), expected);
    }
}
