//! Breaks styled text into rows, between words where it can.

use ratatui::style::Style;
use ratatui::text::Span;
use unicode_width::UnicodeWidthChar;

/// Returns at least one row. No character is lost: a space at a break stays at the end of its row.
pub(super) fn wrap(pieces: &[(Style, &str)], width: usize) -> Vec<Vec<Span<'static>>> {
    let text: String = pieces.iter().map(|&(_, text)| text).collect();
    let mut breaks = break_points(&text, width).into_iter().peekable();
    let mut rows = Vec::new();
    let mut row = Vec::new();
    let mut start = 0;
    for &(style, piece) in pieces {
        let end = start + piece.len();
        while let Some(at) = breaks.next_if(|&at| at < end) {
            row.push(Span::styled(text[start..at].to_owned(), style));
            rows.push(std::mem::take(&mut row));
            start = at;
        }
        row.push(Span::styled(text[start..end].to_owned(), style));
        start = end;
    }
    rows.push(row);
    rows
}

/// Finds the byte at which each row after the first starts.
fn break_points(text: &str, width: usize) -> Vec<usize> {
    let mut breaks = Vec::new();
    let mut used = 0;
    // The byte and the column at which the row's last word starts, unless it is the first.
    let mut last_word = None;
    let mut has_word = false;
    let mut follows_space = false;
    for (offset, character) in text.char_indices() {
        let is_space = character == ' ';
        if has_word && follows_space && !is_space {
            last_word = Some((offset, used));
        }
        let needed = character.width().unwrap_or(0);
        while used > 0 && used + needed > width {
            let (start, column) = last_word.take().unwrap_or((offset, used));
            breaks.push(start);
            used -= column;
        }
        used += needed;
        has_word |= !is_space;
        follows_space = is_space;
    }
    breaks
}

#[cfg(test)]
mod tests {
    use ratatui::text::Line;

    use super::*;

    #[track_caller]
    fn check(pieces: &[&str], width: usize, expected: &[&str]) {
        let pieces: Vec<_> = pieces.iter().map(|&text| (Style::new(), text)).collect();
        let rows = wrap(&pieces, width).into_iter();
        let rows: Vec<_> = rows.map(|row| Line::from(row).to_string()).collect();
        assert_eq!(rows, expected);
    }

    #[test]
    fn a_row_ends_between_words_whatever_their_styles() {
        check(&["one t", "wo three"], 6, &["one ", "two ", "three"]);
    }

    #[test]
    fn only_a_word_that_fills_a_row_is_cut() {
        check(&["  abcdef"], 5, &["  abc", "def"]);
        check(&["日本語"], 5, &["日本", "語"]);
    }
}
