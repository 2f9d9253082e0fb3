//! Users' text, made safe to show.

use std::borrow::Cow;

/// Whether a terminal would act on this character instead of drawing it.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || is_direction_mark(c)
}

pub(crate) fn is_direction_mark(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text on one line, with every control character spelled as a Rust escape.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape_where(text, is_control)
}

/// Like [`one_line`], but line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape_where(text, |c| is_control(c) && c != '\n' && c != '\t')
}

fn escape_where(text: &str, escapes: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&escapes) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if escapes(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    Cow::Owned(shown)
}

/// `1 test`, `2 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// One word of a shell line.
pub(crate) fn shell_word(word: &str) -> Cow<'_, str> {
    let plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "-_:/.=,@".contains(c));
    if plain {
        Cow::Borrowed(word)
    } else {
        shlex::try_quote(word).unwrap_or_default()
    }
}

/// Like [`printable`], and without the two other characters that XML forbids.
pub(crate) fn xml_safe(text: &str) -> Cow<'_, str> {
    escape_where(text, |c| {
        is_control(c) && c != '\n' && c != '\t' || matches!(c, '\u{fffe}' | '\u{ffff}')
    })
}

/// What a program printed, for a terminal of ours: its colours dropped, and any other control spelled out.
pub(crate) fn plain_output(text: &str) -> String {
    static COLOURS: std::sync::LazyLock<Option<regex::Regex>> =
        std::sync::LazyLock::new(|| regex::Regex::new("\x1b\\[[0-9;]*m").ok());
    let colours = text.contains('\x1b').then(|| COLOURS.as_ref()).flatten();
    printable(
        &colours
            .map_or(text.into(), |colours| colours.replace_all(text, ""))
            .replace("\r\n", "\n"),
    )
    .into_owned()
}
