//! A set of bytes of a source file.

use std::ops::Range;

/// Byte ranges that are sorted, and neither overlap nor touch.
pub(super) struct Ranges(Vec<Range<usize>>);

impl Ranges {
    /// Sorts ranges, and merges those that overlap or touch.
    pub(super) fn new(mut ranges: Vec<Range<usize>>) -> Self {
        ranges.sort_by_key(|range| range.start);
        let mut merged: Vec<Range<usize>> = Vec::with_capacity(ranges.len());
        for range in ranges {
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        Self(merged)
    }

    pub(super) fn contains(&self, offset: usize) -> bool {
        let candidate = self.0.partition_point(|range| range.end <= offset);
        self.0
            .get(candidate)
            .is_some_and(|range| range.start <= offset)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_that_overlap_or_touch_are_merged() {
        let ranges = Ranges::new(vec![7..9, 0..4, 1..2, 4..6]);
        assert_eq!(Vec::from_iter(ranges.iter()), [0..6, 7..9]);
    }

    #[test]
    fn the_end_of_a_range_is_not_in_it() {
        let ranges = Ranges::new(vec![1..3, 5..6]);
        let inside: Vec<_> = (0..8).filter(|&offset| ranges.contains(offset)).collect();
        assert_eq!(inside, [1, 2, 5]);
    }
}
