//! Compares two texts line by line.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

use super::visible::{abridged, visible};
use super::words::{self, Pieces};

/// After this time, the lines that are not yet compared are shown as wholly replaced.
const LINE_TIME_LIMIT: Duration = Duration::from_secs(1);

/// After this time from the same start, no more changed words are marked.
const WORD_TIME_LIMIT: Duration = Duration::from_millis(1500);

/// The amount of context that asks for the whole text, with nothing left out.
const WHOLE_TEXT: usize = usize::MAX;

/// A line of the old text or of the new.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The line's number in its own text, from 1.
    pub number: usize,
    /// The text, with nothing invisible left in it. The flag marks the words that changed.
    pub pieces: Vec<(bool, String)>,
}

/// One step of a difference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Row {
    /// An unchanged line: its number in the old text, and the line in the new text.
    Same(usize, Line),
    /// Lines that replace others. Either list may be empty.
    Changed {
        /// The lines that were removed.
        old: Vec<Line>,
        /// The lines that were added.
        new: Vec<Line>,
    },
    /// This many unchanged lines are left out.
    Skipped(usize),
}

/// Splits a text into lines. A carriage return stays in its line, so that it can be seen.
pub(super) fn lines_of(text: &str) -> Vec<&str> {
    text.split_terminator('\n').collect()
}

/// Compares two texts, and shows `context` unchanged lines around each change.
pub(crate) fn rows(old: &str, new: &str, context: usize) -> Vec<Row> {
    let began = Instant::now();
    let old = lines_of(old);
    let new = lines_of(new);
    let deadline = Some(began + LINE_TIME_LIMIT);
    let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let mut rows = Vec::new();
    for (index, op) in ops.iter().enumerate() {
        if op.tag() != DiffTag::Equal {
            rows.push(changed_row(&old, &new, op, began + WORD_TIME_LIMIT));
            continue;
        }
        let length = op.new_range().len();
        let same = |offset| same_row(&new, op, offset, context);
        // The start and the end of the text have no change beside them to give context to.
        let head = if index == 0 { 0 } else { context };
        let tail = if index + 1 == ops.len() { 0 } else { context };
        let hidden = length.saturating_sub(head.saturating_add(tail));
        // Leaving out a single line would save no room.
        if context == WHOLE_TEXT || hidden <= 1 {
            rows.extend((0..length).map(same));
        } else {
            rows.extend((0..head).map(same));
            rows.push(Row::Skipped(hidden));
            rows.extend((head + hidden..length).map(same));
        }
    }
    rows
}

fn changed_row(old: &[&str], new: &[&str], op: &DiffOp, deadline: Instant) -> Row {
    let marked = words::mark_changes(&old[op.old_range()], &new[op.new_range()], deadline);
    Row::Changed {
        old: numbered(marked.old, op.old_range().start + 1),
        new: numbered(marked.new, op.new_range().start + 1),
    }
}

fn numbered(lines: Vec<Pieces>, first_number: usize) -> Vec<Line> {
    (first_number..)
        .zip(lines)
        .map(|(number, pieces)| Line { number, pieces })
        .collect()
}

/// Makes the row of the line that is `offset` lines into a run of unchanged ones.
fn same_row(new: &[&str], op: &DiffOp, offset: usize, context: usize) -> Row {
    let old_index = op.old_range().start + offset;
    let new_index = op.new_range().start + offset;
    let text = if context == WHOLE_TEXT {
        visible(new[new_index])
    } else {
        abridged(new[new_index])
    };
    let line = Line {
        number: new_index + 1,
        pieces: vec![(false, text)],
    };
    Row::Same(old_index + 1, line)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each character of `old` and `new` is a line. `expected` gives the rows by their numbers.
    #[track_caller]
    fn check(old: &str, new: &str, context: usize, expected: &str) {
        let text = |letters: &str| String::from_iter(letters.chars().flat_map(|c| [c, '\n']));
        let mut shown = Vec::new();
        for row in rows(&text(old), &text(new), context) {
            match row {
                Row::Same(old, line) => shown.push(format!("{old}={}", line.number)),
                Row::Skipped(count) => shown.push(format!("({count})")),
                Row::Changed { old, new } => {
                    shown.extend(old.iter().map(|line| format!("-{}", line.number)));
                    shown.extend(new.iter().map(|line| format!("+{}", line.number)));
                }
            }
        }
        assert_eq!(shown.join(" "), expected);
    }

    #[test]
    fn lines_far_from_a_change_are_left_out() {
        check("abcdefg", "abcXefg", 1, "(2) 3=3 -4 +4 5=5 (2)");
        check("abcdef", "XbcdeY", 1, "-1 +1 2=2 (2) 5=5 -6 +6");
    }

    #[test]
    fn a_single_line_is_never_left_out() {
        check("abc", "abX", 1, "1=1 2=2 -3 +3");
    }

    #[test]
    fn the_whole_text_can_be_asked_for() {
        check("ab", "ab", WHOLE_TEXT, "1=1 2=2");
    }

    #[test]
    fn an_unchanged_line_has_its_number_in_each_text() {
        check("a", "XYa", 1, "+1 +2 1=3");
    }
}
