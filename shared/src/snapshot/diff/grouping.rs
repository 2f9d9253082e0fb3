//! Finds what snapshots have in common when one edit changed them all.

use std::collections::BTreeSet;
use std::fmt;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::lines::lines_of;
use super::visible::{visible, visible_with_blanks};
use super::words;
use crate::snapshot::{Content, Snapshot};

/// A larger snapshot is in no group, so that the review opens without waiting for it.
const SIZE_LIMIT: usize = 256 << 10;

/// After this time, what is not yet compared of a snapshot counts as wholly replaced.
const TIME_LIMIT: Duration = Duration::from_millis(50);

/// How many of its replacements a change shows.
const SHOWN_REPLACEMENTS: usize = 3;

/// Every replacement in a snapshot, each once, however often and wherever it happens.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    replacements: BTreeSet<Replacement>,
}

/// A text and what replaces it. One of the two is empty for an addition or a removal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Replacement {
    old: String,
    new: String,
}

impl Snapshot {
    /// Returns what changed, so that snapshots with the same change can be reviewed together.
    /// It is `None` for a snapshot that is new, binary or very large, or cannot be accepted.
    pub fn change(&self) -> Option<Change> {
        let (Some(Content::Text(old)), Content::Text(new)) = (&self.old, &self.new) else {
            return None;
        };
        if self.obstacle.is_some() || old.len().max(new.len()) > SIZE_LIMIT {
            return None;
        }
        let change = Change::between(old, new);
        (!change.replacements.is_empty()).then_some(change)
    }
}

impl Change {
    pub(crate) fn between(old: &str, new: &str) -> Self {
        let deadline = Instant::now() + TIME_LIMIT;
        let old = lines_of(old);
        let new = lines_of(new);
        let mut change = Self {
            replacements: BTreeSet::new(),
        };
        if old.len() == new.len() {
            change.add_lines(&old, &new, deadline);
            return change;
        }
        for op in
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline))
        {
            if op.tag() != DiffTag::Equal {
                change.add_lines(&old[op.old_range()], &new[op.new_range()], deadline);
            }
        }
        change
    }

    /// Adds the replacements between two runs of lines. Runs of one length are compared in pairs.
    fn add_lines(&mut self, old: &[&str], new: &[&str], deadline: Instant) {
        if old.len() != new.len() {
            // The same field added at another depth is the same change.
            self.add_words(&unindented(old), &unindented(new), deadline);
            return;
        }
        for (old_line, new_line) in old.iter().zip(new) {
            if old_line != new_line {
                self.add_words(old_line, new_line, deadline);
            }
        }
    }

    fn add_words(&mut self, old: &str, new: &str, deadline: Instant) {
        for bytes in words::replacements(old, new, deadline) {
            self.replacements.insert(Replacement {
                old: collapse_repeats(&old[bytes.old]).to_owned(),
                new: collapse_repeats(&new[bytes.new]).to_owned(),
            });
        }
    }
}

/// Joins lines without their indentation.
fn unindented(lines: &[&str]) -> String {
    let mut text = String::new();
    for line in lines {
        text += line.trim_start();
        text.push('\n');
    }
    text
}

/// Shortens a run of one symbol, such as `────`, to that symbol, so that its length does not count.
fn collapse_repeats(text: &str) -> &str {
    match text.chars().next() {
        Some(first) if !first.is_alphanumeric() && text.chars().all(|c| c == first) => {
            &text[..first.len_utf8()]
        }
        _ => text,
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, replacement) in self.replacements.iter().enumerate() {
            if index > 0 {
                f.write_str(", ")?;
            }
            if index == SHOWN_REPLACEMENTS {
                return f.write_str("…");
            }
            write!(f, "{replacement}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Replacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.old.is_empty() {
            write!(f, "+ {}", shown(&self.new))
        } else if self.new.is_empty() {
            write!(f, "- {}", shown(&self.old))
        } else {
            write!(f, "{} → {}", shown(&self.old), shown(&self.new))
        }
    }
}

/// Trims a text, unless it is all whitespace, which is then made visible.
fn shown(text: &str) -> String {
    match text.trim() {
        "" => visible_with_blanks(text),
        trimmed => visible(trimmed),
    }
}

#[cfg(test)]
mod tests {
    use super::Change;

    #[track_caller]
    fn check(old: &str, new: &str, expected: &str) {
        assert_eq!(Change::between(old, new).to_string(), expected);
    }

    #[test]
    fn one_edit_is_one_change_however_often_it_shows() {
        assert_eq!(
            Change::between("a ──┐\nb", "a ━━┐\nb"),
            Change::between("────── x\n── y ─", "━━━━━━ x\n━━ y ━")
        );
    }

    #[test]
    fn a_further_edit_makes_another_change() {
        assert_ne!(
            Change::between("a ──┐\nb", "a ━━┐\nb"),
            Change::between("a ──┐\nb", "a ━━┐\nc")
        );
    }

    #[test]
    fn a_field_added_at_any_depth_is_one_change() {
        assert_eq!(
            Change::between("A {\n  x,\n}", "A {\n  x,\n  y,\n}"),
            Change::between("B {\n    z,\n}", "B {\n    z,\n    y,\n}")
        );
    }

    #[test]
    fn a_change_shows_what_was_replaced_added_or_removed() {
        check("a ──┐", "a ━━┐", "─ → ━");
        check("a", "a\nb", "+ b");
        check("a ", "a", "- ·");
    }

    #[test]
    fn only_the_first_replacements_are_shown() {
        check("a\nb\nc", "1\n2\n3", "a → 1, b → 2, c → 3");
        check("a\nb\nc\nd", "1\n2\n3\n4", "a → 1, b → 2, c → 3, …");
    }
}
