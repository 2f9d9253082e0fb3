//! What snapshots have in common when one edit changed them all.

use std::collections::BTreeSet;
use std::fmt;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::visible::spelled;
use super::{lines_of, words};
use crate::snapshot::{Content, Snapshot};

/// A larger snapshot is in no group, so that the review opens without waiting for it.
const SIZE_LIMIT: usize = 256 << 10;

/// Every replacement in a snapshot, each once, however often and wherever it happens.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change(BTreeSet<(String, String)>);

impl Snapshot {
    /// `None` for one that is new, binary, very large or cannot be accepted.
    pub fn change(&self) -> Option<Change> {
        let (Some(Content::Text(old)), Content::Text(new), None) =
            (&self.old, &self.new, &self.obstacle)
        else {
            return None;
        };
        (old.len().max(new.len()) <= SIZE_LIMIT)
            .then(|| Change::between(old, new))
            .filter(|change| !change.0.is_empty())
    }
}

impl Change {
    pub(crate) fn between(old: &str, new: &str) -> Self {
        let deadline = Instant::now() + Duration::from_millis(50);
        let (old, new) = (lines_of(old), lines_of(new));
        let mut found = BTreeSet::new();
        let mut compare = |old: &str, new: &str| {
            let pairs = words::replacements(old, new, deadline).into_iter();
            found.extend(
                pairs.map(|[from, to]| (unit(&old[from]).to_owned(), unit(&new[to]).to_owned())),
            );
        };
        let ops = (old.len() != new.len()).then(|| {
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline))
        });
        let changed = ops
            .iter()
            .flatten()
            .filter(|op| op.tag() != DiffTag::Equal)
            .map(|op| (&old[op.old_range()], &new[op.new_range()]));
        for (old, new) in changed.chain(ops.is_none().then_some((&old[..], &new[..]))) {
            if old.len() == new.len() {
                old.iter()
                    .zip(new)
                    .filter(|(old, new)| old != new)
                    .for_each(|(old, new)| compare(old, new));
            } else {
                // The same field added at another depth is the same change.
                let joined = |lines: &[&str]| {
                    lines
                        .iter()
                        .flat_map(|line| [line.trim_start(), "\n"])
                        .collect::<String>()
                };
                compare(&joined(old), &joined(new));
            }
        }
        Self(found)
    }
}

/// A rule of any length is its one character.
fn unit(text: &str) -> &str {
    let first = text
        .chars()
        .next()
        .filter(|&first| !first.is_alphanumeric() && text.chars().all(|c| c == first));
    first.map_or(text, |first| &text[..first.len_utf8()])
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |text: &str| {
            spelled(
                if text.trim().is_empty() {
                    text
                } else {
                    text.trim()
                },
                text.trim().is_empty(),
            )
        };
        let parts =
            self.0
                .iter()
                .take(3)
                .map(|(old, new)| match (old.is_empty(), new.is_empty()) {
                    (true, _) => format!("+ {}", shown(new)),
                    (_, true) => format!("- {}", shown(old)),
                    _ => format!("{} → {}", shown(old), shown(new)),
                });
        write!(
            f,
            "{}{}",
            parts.collect::<Vec<_>>().join(", "),
            if self.0.len() > 3 { ", …" } else { "" }
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Change;

    #[test]
    fn one_edit_is_one_change_however_often_it_shows() {
        let change = Change::between("a ──┐\nb", "a ━━┐\nb");
        assert_eq!(
            change,
            Change::between("────── x\n── y ─", "━━━━━━ x\n━━ y ━")
        );
        assert_eq!(change.to_string(), "─ → ━");
        assert_ne!(change, Change::between("a ──┐\nb", "a ━━┐\nc"));
    }

    #[test]
    fn a_field_added_at_any_depth_is_one_change() {
        assert_eq!(
            Change::between("A {\n  x,\n}", "A {\n  x,\n  y,\n}"),
            Change::between("B {\n    z,\n}", "B {\n    z,\n    y,\n}")
        );
    }
}
