//! Puts first the changed lines that best explain a snapshot. One `glob!` test runs the lines
//! behind all of its snapshots, so that it ran a line says little.

use std::cmp::Reverse;

use crate::profiles::ChangedLine;
use crate::snapshot::diff::{Change, Comparison, Replacement};

/// A shorter text is in too many lines to mean anything by itself.
const SHORTEST_TELLING_TEXT: usize = 3;

/// How much of a line's edit shows in a snapshot's difference.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// The text that the edit adds or removes is in it.
    OneSide,
    /// Both are in one replacement.
    BothSides,
    Same,
}

/// Quotes the lines, with those first whose changed text is in the snapshot's change.
pub(super) fn likeliest_first(lines: &[ChangedLine], change: Option<&Change>) -> Vec<String> {
    let mut lines: Vec<_> = lines.iter().collect();
    if let Some(change) = change {
        lines.sort_by_cached_key(|line| Reverse(best_likeness(line, change)));
    }
    lines.into_iter().map(|line| line.quote.clone()).collect()
}

fn best_likeness(line: &ChangedLine, change: &Change) -> Option<Likeness> {
    let edits = Comparison::between(&line.former_text, &line.text)?;
    let mut best = None;
    for edit in edits.replacements() {
        for seen in change.replacements() {
            best = best.max(likeness(edit, seen));
        }
    }
    best
}

fn likeness(edit: &Replacement, seen: &Replacement) -> Option<Likeness> {
    if edit == seen {
        return Some(Likeness::Same);
    }
    let old = overlap(edit.old_text(), seen.old_text());
    let new = overlap(edit.new_text(), seen.new_text());
    if old > 0 && new > 0 {
        return Some(Likeness::BothSides);
    }
    (old.max(new) >= SHORTEST_TELLING_TEXT).then_some(Likeness::OneSide)
}

/// The length of the shorter text if the longer holds it, and otherwise 0.
fn overlap(a: &str, b: &str) -> usize {
    let (a, b) = (a.trim(), b.trim());
    if a.contains(b) || b.contains(a) {
        a.len().min(b.len())
    } else {
        0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_whose_edit_shows_comes_first() {
        let line = |former_text: &str, text: &str| ChangedLine {
            quote: text.to_owned(),
            text: text.to_owned(),
            former_text: former_text.to_owned(),
        };
        let lines = [line("0..n", "0..m"), line("{}-{}", "{}..{}")];
        let change = Change::of(&Comparison::between("1-2", "1..2").unwrap());
        assert_eq!(likeliest_first(&lines, Some(&change)), ["{}..{}", "0..m"]);
    }
}
