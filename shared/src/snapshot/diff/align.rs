//! Decides which old line each new line comes from.

use std::ops::Range;
use std::time::Instant;

use similar::{Algorithm, DiffTag};

/// A line looks this far ahead for one that is like it.
const LOOK_AHEAD: usize = 32;

/// A difference between two lists of lines, which are given by their indices.
pub(super) enum LineChange {
    /// The new line is the old one with other words in it.
    Edited { old: usize, new: usize },
    /// The lines have no partner. Either range may be empty.
    Replaced {
        old: Range<usize>,
        new: Range<usize>,
    },
}

/// Lists the differences in order.
pub(super) fn align(old: &[&str], new: &[&str], deadline: Instant) -> Vec<LineChange> {
    let mut changes = Vec::new();
    let mut changed_lines = 0;
    for op in similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline)) {
        let (tag, old_range, new_range) = op.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        changed_lines += old_range.len() + new_range.len();
        if old_range.len() == new_range.len() {
            let pairs = old_range.zip(new_range);
            changes.extend(pairs.map(|(old, new)| LineChange::Edited { old, new }));
        } else {
            pair_like_lines(old, new, old_range, new_range, &mut changes);
        }
    }

    // The shortest edit may slide along repeated lines. Line for line wins if it is as short.
    if old.len() == new.len() {
        let differing: Vec<_> = (0..old.len()).filter(|&at| old[at] != new[at]).collect();
        if 2 * differing.len() <= changed_lines {
            let edited = |at| LineChange::Edited { old: at, new: at };
            return differing.into_iter().map(edited).collect();
        }
    }
    changes
}

/// Pairs the lines of two runs of unequal length, so that an edit beside an added line is still
/// the same edit as elsewhere.
fn pair_like_lines(
    old: &[&str],
    new: &[&str],
    mut old_left: Range<usize>,
    mut new_left: Range<usize>,
    changes: &mut Vec<LineChange>,
) {
    let replace = |changes: &mut Vec<LineChange>, old: Range<usize>, new: Range<usize>| {
        if !old.is_empty() || !new.is_empty() {
            changes.push(LineChange::Replaced { old, new });
        }
    };
    for old_index in old_left.clone() {
        let candidates = new_left.clone().take(LOOK_AHEAD);
        let Some(new_index) = most_alike(old[old_index], new, candidates) else {
            continue;
        };
        let rivals = (old_index..old_left.end).take(LOOK_AHEAD);
        if most_alike(new[new_index], old, rivals) != Some(old_index) {
            continue;
        }
        replace(
            changes,
            old_left.start..old_index,
            new_left.start..new_index,
        );
        changes.push(LineChange::Edited {
            old: old_index,
            new: new_index,
        });
        old_left.start = old_index + 1;
        new_left.start = new_index + 1;
    }
    replace(changes, old_left, new_left);
}

/// Finds the first of the candidates that has the most in common with a line, and at least half.
fn most_alike(
    line: &str,
    lines: &[&str],
    candidates: impl Iterator<Item = usize>,
) -> Option<usize> {
    let mut best = None;
    let mut most = 0;
    for index in candidates {
        let (line, other) = (line.trim(), lines[index].trim());
        let common = common_ends(line.as_bytes(), other.as_bytes());
        if common > most && 2 * common >= line.len().max(other.len()) {
            best = Some(index);
            most = common;
        }
    }
    best
}

/// Counts the bytes that two texts share at their start and at their end.
fn common_ends(a: &[u8], b: &[u8]) -> usize {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let backwards = a[start..].iter().rev().zip(b[start..].iter().rev());
    start + backwards.take_while(|(a, b)| a == b).count()
}
