//! A sparse list of counters. One test leaves few of a binary's counters above zero.

use std::ops::Range;

/// The counters of a binary or of a function.
#[derive(Clone, Default)]
pub(super) struct Counters {
    /// How many counters there are, including those at zero.
    pub(super) len: usize,
    /// The index and the value of each counter above zero, ordered by index.
    nonzero: Vec<(u32, u64)>,
}

impl Counters {
    /// Takes the value of every counter, in order.
    pub(super) fn new(values: impl IntoIterator<Item = u64>) -> Self {
        let mut counters = Self::default();
        for value in values {
            if value > 0 {
                counters.nonzero.push((counters.len as u32, value));
            }
            counters.len += 1;
        }
        counters
    }

    /// The index and the value of each counter above zero.
    pub(super) fn nonzero(&self) -> &[(u32, u64)] {
        &self.nonzero
    }

    fn nonzero_from(&self, start: usize) -> &[(u32, u64)] {
        let is_before = |&(index, _): &(u32, u64)| (index as usize) < start;
        &self.nonzero[self.nonzero.partition_point(is_before)..]
    }

    /// The index of the first counter above zero, at `start` or after it.
    pub(super) fn next_nonzero(&self, start: usize) -> Option<usize> {
        let &(index, _) = self.nonzero_from(start).first()?;
        Some(index as usize)
    }

    /// The value of every counter in a range, including the zeros.
    pub(super) fn values(&self, range: Range<usize>) -> Vec<u64> {
        let mut values = vec![0; range.len()];
        for &(index, count) in self.nonzero_from(range.start) {
            match values.get_mut(index as usize - range.start) {
                Some(value) => *value = count,
                None => break,
            }
        }
        values
    }

    /// Adds other counters to these, index by index.
    pub(super) fn add(&mut self, other: &Self) {
        // A length that differs is caught when the counters are matched with their binary.
        self.len = self.len.max(other.len);
        let mut new = Vec::new();
        for &(index, count) in &other.nonzero {
            match self.nonzero.binary_search_by_key(&index, |&(it, _)| it) {
                Ok(place) => self.nonzero[place].1 = self.nonzero[place].1.saturating_add(count),
                Err(_) => new.push((index, count)),
            }
        }
        if !new.is_empty() {
            self.nonzero.extend(new);
            // This sort merges two ordered parts in one pass.
            self.nonzero.sort_by_key(|&(index, _)| index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counters(values: &[u64]) -> Counters {
        Counters::new(values.iter().copied())
    }

    #[test]
    fn counters_add_up_index_by_index() {
        fn check(first: &[u64], second: &[u64], expected: &[u64]) {
            let mut sum = counters(first);
            sum.add(&counters(second));
            assert_eq!(sum.values(0..sum.len), expected);
        }
        check(&[1, 0, 2], &[0, 0, 5], &[1, 0, 7]);
        check(&[0, 4], &[2, 1, 3], &[2, 5, 3]);
        check(&[1], &[0, 3], &[1, 3]);
        check(&[u64::MAX], &[1], &[u64::MAX]);
    }

    #[test]
    fn a_range_of_counters_includes_its_zeros() {
        assert_eq!(counters(&[9, 0, 4, 0, 9]).values(1..4), [0, 4, 0]);
    }

    #[test]
    fn the_next_nonzero_counter_skips_zeros() {
        let counters = counters(&[1, 0, 0, 4, 0]);
        assert_eq!(counters.next_nonzero(0), Some(0));
        assert_eq!(counters.next_nonzero(1), Some(3));
        assert_eq!(counters.next_nonzero(4), None);
    }
}
