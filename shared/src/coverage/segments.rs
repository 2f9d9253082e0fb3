//! From regions to line counts, by the rules of `llvm-cov`, so that the two agree on every line.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use crate::llvm::RegionKind;
use crate::source::{Position, Span};

/// A span with its count.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub(crate) span: Span,
    pub(crate) count: u64,
    pub(crate) kind: RegionKind,
}

/// The count that holds from a position up to the next segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub(crate) at: Position,
    /// There is no count outside every region, or in a skipped one.
    pub(crate) count: Option<u64>,
    /// Whether a region starts here. Otherwise one ends here, and an outer one may resume.
    pub(crate) is_entry: bool,
    /// Whether this is only the space between two statements of C or C++.
    pub(crate) is_gap: bool,
}

impl Segment {
    /// A segment with a region's count, or with none outside all regions.
    fn of(region: Option<Region>, at: Position) -> Self {
        let counted = region.filter(|region| region.kind != RegionKind::Skipped);
        Self {
            at,
            count: counted.map(|region| region.count),
            is_entry: false,
            is_gap: counted.is_some_and(|region| region.kind == RegionKind::Gap),
        }
    }
}

/// Flattens regions with their counts into segments.
///
/// Regions of the same span and kind add up. Where regions nest, the innermost decides.
pub(crate) fn segments(mut regions: Vec<Region>) -> Vec<Segment> {
    regions.sort_unstable_by_key(|it| (it.span.start, Reverse(it.span.end), it.kind));
    regions.dedup_by(|next, kept| {
        let is_same = next.span == kept.span;
        if is_same && next.kind == kept.kind {
            kept.count = kept.count.saturating_add(next.count);
        }
        is_same
    });
    let mut sweep = Sweep {
        regions: &regions,
        open: BTreeSet::new(),
        ends: BinaryHeap::new(),
        segments: Vec::new(),
    };
    for (index, &region) in regions.iter().enumerate() {
        let span = region.span;
        sweep.close_until(Some(span.start));
        if span.start == span.end {
            sweep.mark_empty_region(region);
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
    regions: &'a [Region],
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
        let region = self.regions[index];
        let span = region.span;
        // Of regions that start together, the innermost comes last, and is the entry.
        let next = self.regions.get(index + 1);
        if next.is_none_or(|next| next.span.start != span.start) {
            self.push_start(region, Some(region));
        }
        self.open.insert(index);
        self.ends.push(Reverse(RegionEnd {
            at: span.end,
            index: Reverse(index),
        }));
    }

    /// An empty region marks its line, but with the count of the region around it.
    fn mark_empty_region(&mut self, region: Region) {
        let around = self.innermost();
        if around.is_some() && region.kind != RegionKind::Skipped {
            self.push_start(region, around);
        } else {
            self.push_start(region, Some(region));
            self.push_exit(region.span.start, around);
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
                Some(next) => self.push_exit(end.at, Some(self.regions[next.index()])),
                None => self.push_exit(end.at, self.innermost()),
            }
        }
    }

    /// The next end of a region, if it comes by the limit.
    fn next_end(&self, limit: Option<Position>) -> Option<RegionEnd> {
        let &Reverse(end) = self.ends.peek()?;
        limit.is_none_or(|limit| end.at <= limit).then_some(end)
    }

    fn innermost(&self) -> Option<Region> {
        self.open.last().map(|&index| self.regions[index])
    }

    /// Marks where a region starts, with the count of `counted`. A gap is never an entry.
    fn push_start(&mut self, region: Region, counted: Option<Region>) {
        self.segments.push(Segment {
            is_entry: region.kind != RegionKind::Gap,
            ..Segment::of(counted, region.span.start)
        });
    }

    fn push_exit(&mut self, at: Position, resumed: Option<Region>) {
        self.segments.push(Segment::of(resumed, at));
    }
}

/// The number and the count of each line that holds code.
///
/// A line has the highest count among the region that runs into it and those that start on it.
pub(crate) fn line_counts(segments: &[Segment]) -> Vec<(u32, u64)> {
    let mut lines = Vec::new();
    let mut previous_line = 0;
    // This is the segment that runs on past the end of `previous_line`.
    let mut carried: Option<Segment> = None;
    for on_line in segments.chunk_by(|a, b| a.at.line == b.at.line) {
        let line = on_line[0].at.line;
        if let Some(count) = carried.and_then(|segment| segment.count) {
            for between in previous_line + 1..line {
                lines.push((between, count));
            }
        }
        if let Some(count) = count_of_line(carried, on_line) {
            lines.push((line, count));
        }
        previous_line = line;
        carried = on_line.last().copied();
    }
    lines
}

fn count_of_line(carried: Option<Segment>, on_line: &[Segment]) -> Option<u64> {
    let carried_count = carried.and_then(|segment| segment.count);
    let mut entries = on_line
        .iter()
        .filter(|it| it.is_entry && it.count.is_some())
        .peekable();
    if entries.peek().is_none() {
        return carried_count.filter(|_| !starts_skipped(carried, on_line));
    }
    let counts = entries.filter(|it| !it.is_gap).map(|it| it.count);
    Some(counts.fold(carried_count, Option::max).unwrap_or_default())
}

/// Whether the first thing on a line is a skipped region. A segment that changes nothing is nothing.
fn starts_skipped(carried: Option<Segment>, on_line: &[Segment]) -> bool {
    let repeats = |segment: &Segment| {
        !segment.is_entry && carried.is_some_and(|it| !it.is_entry && it.count == segment.count)
    };
    let first = on_line.iter().find(|segment| !repeats(segment));
    first.is_some_and(|segment| segment.is_entry && segment.count.is_none())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::span;

    fn check(regions: &[(Span, u64)], expected: &[(u32, u64)]) {
        let code = regions
            .iter()
            .map(|&(span, count)| (span, count, RegionKind::Code));
        check_kinds(&Vec::from_iter(code), expected);
    }

    fn check_kinds(regions: &[(Span, u64, RegionKind)], expected: &[(u32, u64)]) {
        let regions = regions
            .iter()
            .map(|&(span, count, kind)| Region { span, count, kind });
        assert_eq!(line_counts(&segments(regions.collect())), expected);
    }

    #[test]
    fn a_gap_counts_on_the_lines_that_it_runs_into_and_not_on_its_first() {
        let function = (span(1, 1, 4, 2), 1, RegionKind::Code);
        let gap = (span(2, 9, 3, 5), 7, RegionKind::Gap);
        check_kinds(&[function, gap], &[(1, 1), (2, 1), (3, 7), (4, 1)]);
    }

    #[test]
    fn skipped_lines_have_no_count_even_if_the_region_is_empty() {
        let function = (span(1, 1, 6, 2), 1, RegionKind::Code);
        let empty_line = (span(2, 1, 2, 1), 0, RegionKind::Skipped);
        let switched_off = (span(4, 1, 5, 7), 0, RegionKind::Skipped);
        check_kinds(
            &[function, empty_line, switched_off],
            &[(1, 1), (3, 1), (6, 1)],
        );
    }

    #[test]
    fn a_macro_that_is_all_of_a_region_is_not_counted_twice() {
        let whole = span(1, 1, 1, 9);
        let regions = [
            (whole, 2, RegionKind::Expansion),
            (whole, 2, RegionKind::Code),
        ];
        check_kinds(&regions, &[(1, 2)]);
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
