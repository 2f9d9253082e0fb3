//! Works out which snapshot of the base became which snapshot of the branch.

use std::collections::BTreeMap;

/// Positions in a list of old items, each with the position of its partner among the new.
pub(super) type Partners = Vec<(usize, usize)>;

/// Snapshots that are paired in several rounds, from the surest sign to the weakest.
pub(super) struct Pairing<T> {
    /// Those of the base that have no partner yet.
    pub(super) old: Vec<T>,
    /// Those of the branch that have no partner yet.
    pub(super) new: Vec<T>,
    pub(super) pairs: Vec<(T, T)>,
}

impl<T> Pairing<T> {
    pub(super) fn new() -> Self {
        Self {
            old: Vec::new(),
            new: Vec::new(),
            pairs: Vec::new(),
        }
    }

    /// Lets `choose` pair the items that have the same key. It gets them in their order.
    pub(super) fn pair_by<K: Ord>(
        &mut self,
        key: impl Fn(&T) -> K,
        choose: fn(&[&T], &[&T]) -> Partners,
    ) {
        let mut groups: BTreeMap<K, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
        for (index, item) in self.old.iter().enumerate() {
            groups.entry(key(item)).or_default().0.push(index);
        }
        for (index, item) in self.new.iter().enumerate() {
            groups.entry(key(item)).or_default().1.push(index);
        }

        let mut partners = Partners::new();
        for (old_indices, new_indices) in groups.values() {
            let old: Vec<_> = old_indices.iter().map(|&index| &self.old[index]).collect();
            let new: Vec<_> = new_indices.iter().map(|&index| &self.new[index]).collect();
            for (from, to) in choose(&old, &new) {
                partners.push((old_indices[from], new_indices[to]));
            }
        }

        let mut old: Vec<_> = self.old.drain(..).map(Some).collect();
        let mut new: Vec<_> = self.new.drain(..).map(Some).collect();
        for (from, to) in partners {
            self.pairs.extend(old[from].take().zip(new[to].take()));
        }
        self.old.extend(old.into_iter().flatten());
        self.new.extend(new.into_iter().flatten());
    }
}

/// Pairs the first with the first, and so on.
pub(super) fn in_order<T>(old: &[&T], new: &[&T]) -> Partners {
    (0..old.len()).zip(0..new.len()).collect()
}

/// Pairs two items if there is no other candidate.
pub(super) fn if_alone<T>(old: &[&T], new: &[&T]) -> Partners {
    match (old, new) {
        ([_], [_]) => vec![(0, 0)],
        _ => Vec::new(),
    }
}
