//! From regions to line counts, by the rules of `llvm-cov`, so that the two agree on every line.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use crate::source::{Position, Span};

/// The count that holds from a position up to the next segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub(crate) at: Position,
    /// `None` outside every region.
    pub(crate) count: Option<u64>,
    /// A region starts here, as opposed to one resuming.
    pub(crate) is_entry: bool,
}

/// Regions with the same span add up. Where they nest, the innermost decides.
pub(crate) fn segments(mut regions: Vec<(Span, u64)>) -> Vec<Segment> {
    regions.sort_unstable_by_key(|(span, _)| (span.start, Reverse(span.end)));
    regions.dedup_by(|next, kept| {
        (next.0 == kept.0)
            .then(|| kept.1 = kept.1.saturating_add(next.1))
            .is_some()
    });
    let mut sweep = Sweep {
        regions: &regions,
        open: BTreeSet::new(),
        ends: BinaryHeap::new(),
        segments: Vec::new(),
    };
    for (index, &(span, count)) in regions.iter().enumerate() {
        sweep.close_until(Some(span.start));
        if span.start == span.end {
            // An empty region marks its line, but with the count around it.
            sweep.segments.push(Segment {
                at: span.start,
                count: sweep.innermost().or(Some(count)),
                is_entry: true,
            });
            sweep
                .segments
                .extend(sweep.open.is_empty().then_some(Segment {
                    at: span.end,
                    count: None,
                    is_entry: false,
                }));
            continue;
        }
        if regions
            .get(index + 1)
            .is_none_or(|(next, _)| next.start != span.start)
        {
            sweep.segments.push(Segment {
                at: span.start,
                count: Some(count),
                is_entry: true,
            });
        }
        sweep.open.insert(index);
        sweep.ends.push(Reverse((span.end, Reverse(index))));
    }
    sweep.close_until(None);
    sweep.segments
}

struct Sweep<'a> {
    regions: &'a [(Span, u64)],
    open: BTreeSet<usize>,
    /// The soonest to end first, and of those the last to start.
    ends: BinaryHeap<Reverse<(Position, Reverse<usize>)>>,
    segments: Vec<Segment>,
}

impl Sweep<'_> {
    fn innermost(&self) -> Option<u64> {
        self.open.last().map(|&index| self.regions[index].1)
    }

    /// The next region to end, if it does so by the limit.
    fn next_end(&self, limit: Option<Position>) -> Option<(Position, usize)> {
        let &Reverse((end, Reverse(index))) = self.ends.peek()?;
        limit
            .is_none_or(|limit| end <= limit)
            .then_some((end, index))
    }

    fn close_until(&mut self, limit: Option<Position>) {
        while let Some((end, index)) = self.next_end(limit) {
            self.ends.pop();
            self.open.remove(&index);
            let next = self.next_end(limit);
            if Some(end) != limit && next.is_none_or(|(next_end, _)| next_end != end) {
                // Macros can make regions cross. The one that ends next then takes over.
                let count = next
                    .map(|(_, index)| self.regions[index].1)
                    .or_else(|| self.innermost());
                self.segments.push(Segment {
                    at: end,
                    count,
                    is_entry: false,
                });
            }
        }
    }
}

/// A line has the highest count among the region that runs into it and those that start on it.
pub(crate) fn line_counts(segments: &[Segment]) -> Vec<(u32, u64)> {
    let mut lines = Vec::new();
    let mut carried: Option<(u32, u64)> = None;
    for on_line in segments.chunk_by(|a, b| a.at.line == b.at.line) {
        let line = on_line[0].at.line;
        lines.extend(
            carried
                .into_iter()
                .flat_map(|(from, count)| (from + 1..line).map(move |between| (between, count))),
        );
        let entries = on_line
            .iter()
            .filter(|segment| segment.is_entry)
            .filter_map(|segment| segment.count);
        lines.extend(
            entries
                .chain(carried.map(|(_, count)| count))
                .max()
                .map(|count| (line, count)),
        );
        carried = on_line.last().and_then(|last| Some((line, last.count?)));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(regions: &[([u32; 4], u64)], expected: &[(u32, u64)]) {
        let position = |line, column| Position { line, column };
        let regions = regions.iter().map(|&([a, b, c, d], count)| {
            (
                Span {
                    start: position(a, b),
                    end: position(c, d),
                },
                count,
            )
        });
        assert_eq!(line_counts(&segments(regions.collect())), expected);
    }

    #[test]
    fn an_inner_region_decides_only_the_lines_that_it_runs_into() {
        check(
            &[([1, 1, 6, 2], 5), ([2, 9, 4, 6], 0)],
            &[(1, 5), (2, 5), (3, 0), (4, 0), (5, 5), (6, 5)],
        );
    }

    #[test]
    fn instantiations_add_up_and_gaps_have_no_count() {
        check(
            &[([1, 1, 1, 9], 2), ([1, 1, 1, 9], 3), ([4, 1, 4, 2], 0)],
            &[(1, 5), (4, 0)],
        );
    }

    #[test]
    fn of_regions_that_start_together_the_shortest_is_the_entry() {
        check(
            &[([1, 1, 3, 2], 7), ([1, 1, 1, 5], 1)],
            &[(1, 1), (2, 7), (3, 7)],
        );
    }
}
