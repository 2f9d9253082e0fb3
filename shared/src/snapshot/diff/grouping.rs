//! Finds what snapshots have in common when a few edits changed them all.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rayon::prelude::*;

use super::comparison::Comparison;
use super::replacement::{Place, Replacement};
use crate::snapshot::{Content, Snapshot};
use crate::system::Digest;

/// Every replacement in a snapshot, each once, however often and wherever it happens.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Change {
    replacements: BTreeSet<Replacement>,
}

impl Change {
    /// Collects the distinct replacements of a comparison.
    pub fn of(comparison: &Comparison) -> Self {
        Self {
            replacements: comparison.replacements().cloned().collect(),
        }
    }

    /// Lists the replacements, each once.
    pub fn replacements(&self) -> impl ExactSizeIterator<Item = &Replacement> {
        self.replacements.iter()
    }

    /// Returns a name that only this change has, and that is the same in every run.
    pub fn id(&self) -> String {
        let mut parts = Vec::new();
        for Replacement { old, new, place } in &self.replacements {
            let place = match place {
                Place::Words => ["words", ""],
                Place::Indentation => ["indentation", ""],
                Place::Lines => ["lines", ""],
                Place::LinesAfter(line) => ["lines after", line],
            };
            parts.extend([old.as_str(), new.as_str()]);
            parts.extend(place);
        }
        id_of(&parts)
    }
}

fn id_of(parts: &[&str]) -> String {
    let mut text = String::new();
    for part in parts {
        text += &format!("{}:{part}", part.len());
    }
    format!("{:016x}", Digest::of(text).short())
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<_> = self.replacements().map(ToString::to_string).collect();
        f.write_str(&shown.join(", "))
    }
}

impl Snapshot {
    /// Explains the difference as replacements. It is `None` for a snapshot that is new, binary or
    /// very large, or cannot be accepted.
    pub fn comparison(&self) -> Option<Comparison> {
        let (Some(Content::Text(old)), Content::Text(new)) = (&self.old, &self.new) else {
            return None;
        };
        if self.obstacle.is_some() || old == new {
            return None;
        }
        Comparison::between(old, new)
    }

    /// Returns what changed, so that snapshots with the same change can be reviewed together.
    /// It is `None` for a snapshot that has no [`comparison`](Self::comparison).
    pub fn change(&self) -> Option<Change> {
        self.comparison().as_ref().map(Change::of)
    }

    /// Returns a name that two snapshots share only if their change is the same. A snapshot that
    /// has no [`change`](Self::change) is in a group of its own.
    pub fn group(&self) -> String {
        match self.change() {
            Some(change) => change.id(),
            None => id_of(&[&self.label, &self.name, &self.new.text()]),
        }
    }
}

/// Snapshots sorted by their changes and by their replacements. Each is given by its index.
#[non_exhaustive]
pub struct Overview {
    /// For each snapshot, its [`comparison`](Snapshot::comparison).
    pub comparisons: Vec<Option<Comparison>>,
    /// Each distinct change, the most common first. A snapshot with no comparison is in none.
    pub groups: Vec<Shared<Change>>,
    /// Each distinct replacement, the most common first.
    pub replacements: Vec<Shared<Replacement>>,
}

/// A change or a replacement, and the snapshots that have it.
#[non_exhaustive]
pub struct Shared<T> {
    /// The change or the replacement.
    pub what: T,
    /// The indices of the snapshots, in order. There is at least one.
    pub snapshots: Vec<usize>,
}

impl Overview {
    /// Compares the snapshots, in parallel.
    pub fn of<S: Borrow<Snapshot> + Sync>(snapshots: &[S]) -> Self {
        let compare = |snapshot: &S| snapshot.borrow().comparison();
        Self::of_comparisons(snapshots.par_iter().map(compare).collect())
    }

    /// Sorts comparisons of any texts.
    pub fn of_comparisons(comparisons: Vec<Option<Comparison>>) -> Self {
        let mut by_change: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut by_replacement: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, comparison) in comparisons.iter().enumerate() {
            let Some(change) = comparison.as_ref().map(Change::of) else {
                continue;
            };
            for replacement in change.replacements().cloned() {
                by_replacement.entry(replacement).or_default().push(index);
            }
            by_change.entry(change).or_default().push(index);
        }
        Self {
            comparisons,
            groups: most_common_first(by_change),
            replacements: most_common_first(by_replacement),
        }
    }
}

fn most_common_first<T>(found: BTreeMap<T, Vec<usize>>) -> Vec<Shared<T>> {
    let mut sorted = Vec::new();
    for (what, snapshots) in found {
        sorted.push(Shared { what, snapshots });
    }
    sorted.sort_by_key(|shared| (Reverse(shared.snapshots.len()), shared.snapshots[0]));
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overview() -> Overview {
        let texts = [
            ("1-2 EUR", "1..2 GBP"),
            ("3 EUR", "3 GBP"),
            ("4 EUR\n5 EUR", "4 GBP\n5 GBP"),
        ];
        let comparisons = texts.map(|(old, new)| Comparison::between(old, new));
        Overview::of_comparisons(comparisons.into())
    }

    #[test]
    fn a_further_edit_makes_another_group() {
        let groups = overview().groups;
        assert_eq!(groups[0].snapshots, [1, 2]);
        assert_eq!(groups[1].what.to_string(), r#""-" → "..", "EUR" → "GBP""#);
        assert_ne!(groups[0].what.id(), groups[1].what.id());
    }

    #[test]
    fn a_replacement_is_listed_once_with_all_that_have_it() {
        let found = overview().replacements;
        let snapshots: Vec<_> = found.into_iter().map(|shared| shared.snapshots).collect();
        assert_eq!(snapshots, [vec![0, 1, 2], vec![0]]);
    }
}
