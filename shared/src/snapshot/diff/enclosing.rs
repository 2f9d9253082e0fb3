//! Says where in a nested text each part of a difference is.

use std::collections::HashMap;

use super::lines::Row;
use super::visible::visible;
use crate::snapshot::Snapshot;

/// A key is cut off after this many bytes.
const KEY_LIMIT: usize = 40;

impl Snapshot {
    /// Gives the keys that enclose the change after each [`Row::Skipped`], by that row's index, as
    /// in `Order › items › Item`. The rows must be a difference that leads to the new value.
    pub fn enclosing_keys(&self, rows: &[Row]) -> HashMap<usize, String> {
        enclosing_keys(&self.new.text(), rows)
    }
}

/// A line encloses those after it that are indented further.
fn enclosing_keys(new: &str, rows: &[Row]) -> HashMap<usize, String> {
    let mut lines = (1..).zip(new.split('\n')).peekable();
    let mut open: Vec<(usize, &str)> = Vec::new();
    let mut headings = HashMap::new();
    let mut skipped_row = None;
    let mut last_unchanged = 0;
    for (index, row) in rows.iter().enumerate() {
        let first_changed = match row {
            Row::Skipped(_) => {
                skipped_row = Some(index);
                continue;
            }
            Row::Same(_, line) => {
                last_unchanged = line.number;
                continue;
            }
            Row::Changed { old, new } => new.first().or(old.first()),
        };
        let (Some(skipped_row), Some(changed)) = (skipped_row.take(), first_changed) else {
            continue;
        };
        while let Some((_, line)) = lines.next_if(|&(number, _)| number <= last_unchanged) {
            if !line.trim().is_empty() {
                let indent = indent_of(visible(line).chars());
                open.truncate(open.partition_point(|&(outer, _)| outer < indent));
                open.push((indent, line));
            }
        }
        let indent = indent_of(changed.pieces.iter().flat_map(|(_, text)| text.chars()));
        let around = open.iter().take_while(|&&(outer, _)| outer < indent);
        let keys: Vec<_> = around.filter_map(|&(_, line)| key_of(line)).collect();
        if !keys.is_empty() {
            headings.insert(skipped_row, keys.join(" › "));
        }
    }
    headings
}

/// Measures the indentation of a line as it is shown, in which a changed space is a `·`.
fn indent_of(shown: impl Iterator<Item = char>) -> usize {
    shown.take_while(|c| matches!(c, ' ' | '·')).count()
}

/// Returns a line without the punctuation that opens its block, unless that is all it has.
fn key_of(line: &str) -> Option<String> {
    let key = line.trim().trim_end_matches([' ', ':', '=', '{', '[', '(']);
    let end = key.floor_char_boundary(KEY_LIMIT);
    let ellipsis = if end < key.len() { "…" } else { "" };
    (!key.is_empty()).then(|| visible(&key[..end]) + ellipsis)
}

#[cfg(test)]
mod tests {
    use super::super::lines::rows;
    use super::*;

    #[test]
    fn a_change_is_headed_by_the_blocks_that_are_still_open() {
        let old = "Order {\n  from: [\n    1,\n  ],\n  items: [\n    a,\n    b,\n  ],\n}";
        let new = old.replace("b,", "c,");
        let headings = enclosing_keys(&new, &rows(old, &new, 1));
        assert_eq!(headings, HashMap::from([(0, "Order › items".to_owned())]));
    }
}
