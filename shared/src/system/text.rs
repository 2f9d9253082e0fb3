//! Users' text, made safe to show.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// The escape sequences that set colours and other text styles.
static COLOURS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").expect("the pattern is a constant"));

/// Whether a terminal would act on this character instead of drawing it.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || is_direction_mark(c)
}

/// Whether a character changes the direction in which the text after it is drawn.
pub(crate) fn is_direction_mark(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_unprintable(c: char) -> bool {
    is_control(c) && c != '\n' && c != '\t'
}

/// The text on one line, with every control character spelled as a Rust escape.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape_where(text, is_control)
}

/// Like [`one_line`], but line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape_where(text, is_unprintable)
}

/// Like [`printable`], and also spells out the two other characters that XML forbids.
pub(crate) fn xml_safe(text: &str) -> Cow<'_, str> {
    escape_where(text, |c| {
        is_unprintable(c) || matches!(c, '\u{fffe}' | '\u{ffff}')
    })
}

fn escape_where(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// What a program printed, with its colours dropped and any other control character spelled out.
pub(crate) fn plain_output(text: &str) -> String {
    // Most output has no escape, and then the pattern need not be compiled.
    let uncoloured = if text.contains('\x1b') {
        COLOURS.replace_all(text, "")
    } else {
        Cow::Borrowed(text)
    };
    printable(&uncoloured.replace("\r\n", "\n")).into_owned()
}

/// A count with its noun, as in `1 test` and `2 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    if count == 1 {
        format!("1 {noun}")
    } else {
        format!("{count} {noun}s")
    }
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// One word of a shell line, quoted if it needs to be.
pub(crate) fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_:/.=,@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return Cow::Borrowed(word);
    }
    shlex::try_quote(word).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_spells_out_breaks_escapes_and_direction_marks() {
        assert_eq!(one_line("a\n\x1b\u{202e}é"), r"a\n\u{1b}\u{202e}é");
    }

    #[test]
    fn printable_text_keeps_its_lines_and_tabs() {
        assert_eq!(printable("a\n\tb\r"), "a\n\tb\\r");
    }

    #[test]
    fn output_loses_its_colours_but_shows_other_escapes() {
        assert_eq!(plain_output("\x1b[1ma\x1b[2J\r\n"), "a\\u{1b}[2J\n");
    }

    #[test]
    fn a_shell_word_is_quoted_only_where_it_must_be() {
        assert_eq!(shell_word("--test=a::b"), "--test=a::b");
        assert_eq!(shell_word("a b"), "'a b'");
        assert_eq!(shell_word(""), "''");
    }
}
