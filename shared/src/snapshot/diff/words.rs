//! Which words changed between two lines.

use std::ops::Range;
use std::time::Instant;

use similar::{Algorithm, DiffTag};

use super::visible::{spelled, unchanged};

type Pieces = Vec<(bool, String)>;

/// A run of letters and digits, or any one other character.
fn words(line: &str) -> Vec<&str> {
    let mut rest = line;
    let next = || {
        let first = rest.chars().next()?;
        let in_word = |c: char| c.is_alphanumeric() || c == '_';
        let end = if in_word(first) {
            rest.find(|c| !in_word(c)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let (word, after) = rest.split_at(end);
        rest = after;
        Some(word)
    };
    std::iter::from_fn(next).collect()
}

/// The bytes of each line that replace each other, in order.
pub(super) fn replacements(old: &str, new: &str, deadline: Instant) -> Vec<[Range<usize>; 2]> {
    let sides = [words(old), words(new)];
    let starts = sides.each_ref().map(|words| {
        let ends = words.iter().scan(0, |at, word| {
            *at += word.len();
            Some(*at)
        });
        std::iter::once(0).chain(ends).collect::<Vec<_>>()
    });
    let bytes = |ranges: [Range<usize>; 2]| {
        [0, 1].map(|side| starts[side][ranges[side].start]..starts[side][ranges[side].end])
    };
    if sides[0].len() == sides[1].len() {
        // Word for word is how a person reads it, and unlike a shortest edit it does not slide along a repeated one.
        let differing: Vec<_> = (0..sides[0].len())
            .filter(|&at| sides[0][at] != sides[1][at])
            .collect();
        let kinds: std::collections::HashSet<_> = differing
            .iter()
            .map(|&at| (sides[0][at], sides[1][at]))
            .collect();
        if kinds.len() <= 2 {
            return differing
                .into_iter()
                .map(|at| bytes([at..at + 1, at..at + 1]))
                .collect();
        }
    }
    let ops = similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &sides[0],
        &sides[1],
        Some(deadline),
    );
    ops.iter()
        .filter(|op| op.tag() != DiffTag::Equal)
        .map(|op| bytes([op.old_range(), op.new_range()]))
        .collect()
}

/// Lines are compared in pairs. A pair with little in common gets no marks, which would only be noise.
pub(super) fn marked(old: &[&str], new: &[&str], deadline: Instant) -> (Vec<Pieces>, Vec<Pieces>) {
    let mut marks: [Vec<Vec<Range<usize>>>; 2] =
        [vec![Vec::new(); old.len()], vec![Vec::new(); new.len()]];
    for (at, (old, new)) in old
        .iter()
        .zip(new)
        .enumerate()
        .take_while(|_| Instant::now() < deadline)
    {
        let found = replacements(old, new, deadline);
        let changed: usize = found
            .iter()
            .map(|[old, new]| old.len().min(new.len()))
            .sum();
        let is_one_kind = found.iter().all(|[a, b]| {
            (&old[a.clone()], &new[b.clone()])
                == (&old[found[0][0].clone()], &new[found[0][1].clone()])
        });
        if is_one_kind || 3 * changed <= 2 * old.len().min(new.len()) {
            [marks[0][at], marks[1][at]] =
                [0, 1].map(|side| found.iter().map(|pair| pair[side].clone()).collect());
        }
    }
    let cut = |lines: &[&str], marks: &[Vec<Range<usize>>]| {
        lines
            .iter()
            .zip(marks)
            .map(|(line, marks)| pieces(line, marks))
            .collect()
    };
    (cut(old, &marks[0]), cut(new, &marks[1]))
}

fn pieces(line: &str, marks: &[Range<usize>]) -> Pieces {
    let (mut pieces, mut at) = (Pieces::new(), 0);
    let trailing = line.trim_end().len();
    let mut push = |changed: bool, range: Range<usize>| {
        let split = trailing.clamp(range.start, range.end);
        let text = &line[range.start..split];
        let shown = match changed {
            true => spelled(text, !text.trim().contains(' ')),
            false => unchanged(text, if marks.is_empty() { usize::MAX } else { 0 }),
        };
        let shown = shown + &spelled(&line[split..range.end], true);
        match pieces.last_mut() {
            Some((was, text)) if *was == changed => *text += &shown,
            _ if shown.is_empty() => {}
            _ => pieces.push((changed, shown)),
        }
    };
    for mark in marks {
        push(false, at..mark.start);
        push(true, mark.clone());
        at = mark.end;
    }
    push(false, at..line.len());
    pieces
}
