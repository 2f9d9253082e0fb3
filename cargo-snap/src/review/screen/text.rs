//! Makes text fit on one line of the screen.

use covsnap::snapshot::diff::visible;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Joins the lines of a text, and makes its invisible characters visible.
pub(super) fn single_line(text: &str) -> String {
    visible(&text.replace('\n', " "))
}

/// Fits a text into `width` columns by cutting off its start, because the end of a path or a name
/// says the most.
pub(super) fn truncate_start(text: &str, width: usize) -> String {
    let text = visible(text);
    if text.width() <= width {
        return text;
    }
    let mut used = "…".width();
    let mut start = text.len();
    for (offset, character) in text.char_indices().rev() {
        used += character.width().unwrap_or(0);
        if used > width {
            break;
        }
        start = offset;
    }
    format!("…{}", &text[start..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_fits_is_kept_whole() {
        assert_eq!(truncate_start("src/lib.rs", 10), "src/lib.rs");
    }

    #[test]
    fn a_longer_text_loses_its_start() {
        assert_eq!(truncate_start("src/lib.rs", 7), "…lib.rs");
        assert_eq!(truncate_start("src/lib.rs", 0), "…");
    }

    #[test]
    fn a_wide_character_takes_two_columns() {
        assert_eq!(truncate_start("日本語", 4), "…語");
    }
}
