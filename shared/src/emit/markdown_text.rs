//! Keeps users' text from acting as Markdown.

use crate::system::text::one_line;

/// The fewest backticks that open a code block.
const SHORTEST_FENCE: usize = 3;

/// Keeps the code spans of a reason, and escapes the words between them.
pub(super) fn escape_reason(reason: &str) -> String {
    let mut pieces = Vec::new();
    for (index, piece) in reason.split('`').enumerate() {
        // These could end the cell, or act as markup after a backtick of the user's.
        let is_safe_span = index % 2 == 1 && !piece.contains(['|', '<', '[', '\\']);
        if is_safe_span && !piece.is_empty() {
            pieces.push(format!("`{}`", one_line(piece)));
        } else {
            pieces.push(escape(piece));
        }
    }
    pieces.concat()
}

/// A fence that is longer than any run of backticks in the code.
pub(super) fn fence_around(code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(SHORTEST_FENCE.max(longest_run + 1))
}

/// Puts a backslash before the punctuation that Markdown could act on.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let text = one_line(text);
    let mut chars = text.chars().peekable();
    let mut follows_word = false;
    while let Some(c) = chars.next() {
        let is_plain = match c {
            '/' | '.' | '-' => true,
            // An underscore within a word is no emphasis, and most paths have one.
            '_' => follows_word && chars.peek().is_some_and(|next| next.is_alphanumeric()),
            _ => !c.is_ascii_punctuation(),
        };
        if !is_plain {
            escaped.push('\\');
        }
        escaped.push(c);
        follows_word = c.is_alphanumeric();
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordinary_path_is_not_escaped() {
        assert_eq!(escape("my-crate/src/a_b.rs"), "my-crate/src/a_b.rs");
    }

    #[test]
    fn punctuation_that_markdown_acts_on_is_escaped() {
        assert_eq!(escape("_a_|*"), r"\_a\_\|\*");
    }

    #[test]
    fn a_fence_is_longer_than_the_backticks_in_its_code() {
        assert_eq!(fence_around("plain"), "```");
        assert_eq!(fence_around("a ```` b"), "`````");
    }
}
