//! From regions to line counts, by the rules of `llvm-cov`, so that the two agree on every line.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use crate::source::{Position, Span};

/// The count that holds from a position up to the next segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub(crate) at: Position,
    /// There is no count outside every region.
    pub(crate) count: Option<u64>,
    /// Whether a region starts here. Otherwise one ends here, and an outer one may resume.
    pub(crate) is_entry: bool,
}

/// Flattens regions with their counts into segments.
///
/// Regions with the same span add up. Where regions nest, the innermost decides.
pub(crate) fn segments(mut regions: Vec<(Span, u64)>) -> Vec<Segment> {
    regions.sort_unstable_by_key(|(span, _)| (span.start, Reverse(span.end)));
    regions.dedup_by(|(next_span, next_count), (span, count)| {
        let is_same = next_span == span;
        if is_same {
            *count = count.saturating_add(*next_count);
        }
        is_same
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
            sweep.mark_empty_region(span.start, count);
        } else {
            sweep.open_region(index);
        }
    }
    sweep.close_until(None);
    sweep.segments
}

/// One pass over the regions of a file, from its first position to its last.
struct Sweep<'a> {
    /// The regions are ordered by their starts, with the outer one first.
    regions: &'a [(Span, u64)],
    /// The indexes of the regions that have started and not ended.
    open: BTreeSet<usize>,
    /// The ends of the open regions, with the soonest on top.
    ends: BinaryHeap<Reverse<RegionEnd>>,
    segments: Vec<Segment>,
}

/// Where a region ends. Of regions that end together, the last to start sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RegionEnd {
    at: Position,
    index: Reverse<usize>,
}

impl RegionEnd {
    fn index(self) -> usize {
        let Reverse(index) = self.index;
        index
    }
}

impl Sweep<'_> {
    fn open_region(&mut self, index: usize) {
        let (span, count) = self.regions[index];
        // Of regions that start together, the innermost comes last, and is the entry.
        let next = self.regions.get(index + 1);
        if next.is_none_or(|(next, _)| next.start != span.start) {
            self.push_entry(span.start, count);
        }
        self.open.insert(index);
        self.ends.push(Reverse(RegionEnd {
            at: span.end,
            index: Reverse(index),
        }));
    }

    /// An empty region marks its line, but with the count of the region around it.
    fn mark_empty_region(&mut self, at: Position, count: u64) {
        match self.innermost_count() {
            Some(around) => self.push_entry(at, around),
            None => {
                self.push_entry(at, count);
                self.push_exit(at, None);
            }
        }
    }

    /// Closes the regions that end by `limit`, or all of them if there is no limit.
    fn close_until(&mut self, limit: Option<Position>) {
        while let Some(end) = self.next_end(limit) {
            self.ends.pop();
            self.open.remove(&end.index());
            if Some(end.at) == limit {
                // The region that starts at the limit makes the segment there.
                continue;
            }
            match self.next_end(limit) {
                // The last of the regions that end here makes the segment.
                Some(next) if next.at == end.at => {}
                // Macros can make regions cross. The one that ends next then takes over.
                Some(next) => self.push_exit(end.at, Some(self.count_of(next.index()))),
                None => self.push_exit(end.at, self.innermost_count()),
            }
        }
    }

    /// The next end of a region, if it comes by the limit.
    fn next_end(&self, limit: Option<Position>) -> Option<RegionEnd> {
        let &Reverse(end) = self.ends.peek()?;
        limit.is_none_or(|limit| end.at <= limit).then_some(end)
    }

    fn innermost_count(&self) -> Option<u64> {
        self.open.last().map(|&index| self.count_of(index))
    }

    fn count_of(&self, index: usize) -> u64 {
        let (_, count) = self.regions[index];
        count
    }

    fn push_entry(&mut self, at: Position, count: u64) {
        self.segments.push(Segment {
            at,
            count: Some(count),
            is_entry: true,
        });
    }

    fn push_exit(&mut self, at: Position, count: Option<u64>) {
        self.segments.push(Segment {
            at,
            count,
            is_entry: false,
        });
    }
}

/// The number and the count of each line that holds code.
///
/// A line has the highest count among the region that runs into it and those that start on it.
pub(crate) fn line_counts(segments: &[Segment]) -> Vec<(u32, u64)> {
    let mut lines = Vec::new();
    let mut previous_line = 0;
    // This is the count of the region that runs on past the end of `previous_line`.
    let mut carried = None;
    for on_line in segments.chunk_by(|a, b| a.at.line == b.at.line) {
        let line = on_line[0].at.line;
        if let Some(count) = carried {
            for between in previous_line + 1..line {
                lines.push((between, count));
            }
        }
        let entries = on_line
            .iter()
            .filter(|segment| segment.is_entry)
            .filter_map(|segment| segment.count);
        if let Some(count) = entries.chain(carried).max() {
            lines.push((line, count));
        }
        previous_line = line;
        carried = on_line.last().and_then(|last| last.count);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::span;

    fn check(regions: &[(Span, u64)], expected: &[(u32, u64)]) {
        assert_eq!(line_counts(&segments(regions.to_vec())), expected);
    }

    #[test]
    fn an_inner_region_decides_only_the_lines_that_it_runs_into() {
        check(
            &[(span(1, 1, 6, 2), 5), (span(2, 9, 4, 6), 0)],
            &[(1, 5), (2, 5), (3, 0), (4, 0), (5, 5), (6, 5)],
        );
    }

    #[test]
    fn regions_with_the_same_span_add_up() {
        check(&[(span(1, 1, 1, 9), 2), (span(1, 1, 1, 9), 3)], &[(1, 5)]);
    }

    #[test]
    fn lines_between_regions_have_no_count() {
        check(
            &[(span(1, 1, 1, 9), 2), (span(4, 1, 4, 2), 0)],
            &[(1, 2), (4, 0)],
        );
    }

    #[test]
    fn of_regions_that_start_together_the_shortest_is_the_entry() {
        check(
            &[(span(1, 1, 3, 2), 7), (span(1, 1, 1, 5), 1)],
            &[(1, 1), (2, 7), (3, 7)],
        );
    }

    #[test]
    fn an_empty_region_takes_the_count_around_it() {
        check(
            &[(span(1, 1, 3, 2), 1), (span(2, 5, 2, 5), 9)],
            &[(1, 1), (2, 1), (3, 1)],
        );
    }

    #[test]
    fn an_empty_region_on_its_own_marks_only_its_line() {
        check(
            &[(span(2, 5, 2, 5), 9), (span(4, 1, 4, 2), 0)],
            &[(2, 9), (4, 0)],
        );
    }
}
