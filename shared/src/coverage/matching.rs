//! Pairs up the old and the new versions of files, functions or lines.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

/// A line that more things hold than this says nothing about which of them another one is.
const COMMON_LINE: usize = 32;

/// Old and new things that are being paired up.
pub(super) struct Matching<'a, T> {
    pub(super) pairs: Vec<(&'a T, &'a T)>,
    /// The old things that have no partner yet.
    pub(super) old: Vec<&'a T>,
    /// The new things that have no partner yet.
    pub(super) new: Vec<&'a T>,
}

impl<'a, T> Matching<'a, T> {
    pub(super) fn new(old: &'a [T], new: &'a [T]) -> Self {
        Self {
            pairs: Vec::new(),
            old: old.iter().collect(),
            new: new.iter().collect(),
        }
    }

    /// Pairs things that have the same key. Several with one key are paired in order.
    pub(super) fn pair_by<K: Eq + Hash>(&mut self, key: impl Fn(&'a T) -> K) {
        self.pair_by_keys(&key, &key);
    }

    /// The same, where the key of an old thing is found otherwise than that of a new one.
    pub(super) fn pair_by_keys<K: Eq + Hash>(
        &mut self,
        old_key: impl Fn(&'a T) -> K,
        new_key: impl Fn(&'a T) -> K,
    ) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (place, &old) in self.old.iter().enumerate() {
            waiting.entry(old_key(old)).or_default().push_back(place);
        }
        let mut left: Vec<_> = self.old.drain(..).map(Some).collect();
        for new in std::mem::take(&mut self.new) {
            let place = waiting.get_mut(&new_key(new)).and_then(VecDeque::pop_front);
            match place.and_then(|place| left[place].take()) {
                Some(old) => self.pairs.push((old, new)),
                None => self.new.push(new),
            }
        }
        self.old.extend(left.into_iter().flatten());
    }

    pub(super) fn pair_in_order(&mut self) {
        self.pair_by(|_| ());
    }

    /// Pairs things that share more than half of their lines, the most alike first.
    pub(super) fn pair_by_likeness(&mut self, lines: impl Fn(&'a T) -> Vec<&'a str>) {
        if self.old.is_empty() || self.new.is_empty() {
            return;
        }
        let distinct = |&thing: &&'a T| -> HashSet<&str> {
            let lines = lines(thing).into_iter();
            lines.filter(|line| has_words(line)).collect()
        };
        let old_lines: Vec<_> = self.old.iter().map(distinct).collect();
        let new_lines: Vec<_> = self.new.iter().map(distinct).collect();

        let mut old_left: Vec<_> = self.old.drain(..).map(Some).collect();
        let mut new_left: Vec<_> = self.new.drain(..).map(Some).collect();
        for (old_place, new_place) in alike(&old_lines, &new_lines) {
            if let (Some(old), Some(new)) = (old_left[old_place], new_left[new_place]) {
                self.pairs.push((old, new));
                old_left[old_place] = None;
                new_left[new_place] = None;
            }
        }
        self.old.extend(old_left.into_iter().flatten());
        self.new.extend(new_left.into_iter().flatten());
    }
}

/// A line of punctuation alone says nothing about where it came from.
pub(super) fn has_words(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
}

/// The places of the old and the new sets that are more than half the same, the most alike first.
fn alike(old: &[HashSet<&str>], new: &[HashSet<&str>]) -> Vec<(usize, usize)> {
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
    for (place, lines) in old.iter().enumerate() {
        for line in lines {
            holders.entry(line).or_default().push(place);
        }
    }
    holders.retain(|_, places| places.len() <= COMMON_LINE);

    let mut found = Vec::new();
    for (new_place, lines) in new.iter().enumerate() {
        let held = lines.iter().filter_map(|line| holders.get(line));
        let candidates: HashSet<usize> = held.flatten().copied().collect();
        for old_place in candidates {
            let shared = old[old_place].intersection(lines).count();
            let size = lines.len().max(old[old_place].len());
            if 2 * shared > size {
                let per_mille = 1000 * shared / size;
                found.push((Reverse(per_mille), old_place, new_place));
            }
        }
    }
    found.sort_unstable();
    found.into_iter().map(|(_, old, new)| (old, new)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word of a text stands for a line.
    #[track_caller]
    fn check(old: &[&str], new: &[&str], expected: &[(&str, &str)]) {
        let mut matching = Matching::new(old, new);
        matching.pair_by_likeness(|text| text.split(' ').collect());
        let pairs = matching.pairs.into_iter().map(|(&old, &new)| (old, new));
        assert_eq!(Vec::from_iter(pairs), expected);
    }

    #[test]
    fn things_are_alike_if_more_than_half_of_their_lines_with_words_are() {
        check(&["a b c"], &["a b x"], &[("a b c", "a b x")]);
        check(&["a b } );"], &["a x } );"], &[]);
    }

    #[test]
    fn the_closest_of_several_is_taken() {
        check(&["a b c"], &["a b x", "a b c"], &[("a b c", "a b c")]);
    }
}
