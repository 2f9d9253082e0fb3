//! Showing what cannot be seen, and what a terminal would obey.

use unicode_width::UnicodeWidthChar;

/// How much is kept at each end of a long stretch that did not change.
const KEPT: usize = 120;

/// Text with a picture or a code for each control character.
pub fn visible(text: &str) -> String {
    spelled(text, false)
}

/// With `all`, spaces and characters with no width are shown too, since they are what changed.
pub(super) fn spelled(text: &str, all: bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            ' ' if all => shown.push('·'),
            '\t' => shown.push_str(if all { "→   " } else { "    " }),
            '\0'..='\x1f' => shown.extend(char::from_u32(0x2400 + u32::from(c))),
            ' '..='~' => shown.push(c),
            _ if crate::system::text::is_control(c)
                || matches!(c, '\u{2028}' | '\u{2029}')
                || all && (c.is_whitespace() || c.width() == Some(0)) =>
            {
                shown.push_str(&format!("‹U+{:04X}›", u32::from(c)));
            }
            _ => shown.push(c),
        }
    }
    shown
}

/// The middle of a very long stretch is left out, unless everything is asked for, so that the change can be found.
pub(super) fn unchanged(text: &str, context: usize) -> String {
    if context == usize::MAX || text.len() <= 8 * KEPT {
        return visible(text);
    }
    let (head, tail) = (
        text.floor_char_boundary(KEPT),
        text.floor_char_boundary(text.len() - KEPT),
    );
    format!(
        "{} … {} bytes … {}",
        visible(&text[..head]),
        tail - head,
        visible(&text[tail..])
    )
}
