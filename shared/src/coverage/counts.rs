//! Tables of counts, and the key under which a branch is counted.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// One outcome of a branch, numbered as lcov numbers it. Saved runs hold these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct BranchArm {
    pub(crate) line: u32,
    /// Tells apart the branches of one line.
    pub(crate) block: u32,
    /// Tells apart the outcomes of one branch.
    pub(crate) arm: u32,
}

impl BranchArm {
    /// The keys of all the arms of all the branches on a line.
    pub(super) fn all_on_line(line: u32) -> RangeInclusive<Self> {
        let first = Self {
            line,
            block: 0,
            arm: 0,
        };
        let last = Self {
            line,
            block: u32::MAX,
            arm: u32::MAX,
        };
        first..=last
    }

    /// The keys of all the arms of the branch that this one belongs to.
    pub(super) fn all_of_branch(self) -> RangeInclusive<Self> {
        let first = Self { arm: 0, ..self };
        let last = Self {
            arm: u32::MAX,
            ..self
        };
        first..=last
    }
}

/// Counts from lcov files, which know lines and not regions. Saved runs hold these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Imported {
    pub(crate) lines: BTreeMap<u32, u64>,
    /// The key is the function's first line and its name.
    pub(crate) functions: BTreeMap<(u32, String), u64>,
    pub(crate) branches: BTreeMap<BranchArm, u64>,
}

impl Imported {
    pub(super) fn add(&mut self, other: Self) {
        for (line, count) in other.lines {
            add_to(&mut self.lines, line, count);
        }
        for (function, count) in other.functions {
            add_to(&mut self.functions, function, count);
        }
        for (arm, count) in other.branches {
            add_to(&mut self.branches, arm, count);
        }
    }
}

/// Adds a count to a table, without overflow.
pub(super) fn add_to<K: Ord>(table: &mut BTreeMap<K, u64>, key: K, count: u64) {
    let sum = table.entry(key).or_default();
    *sum = sum.saturating_add(count);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_arm_is_stored_as_three_numbers() {
        let arm = BranchArm {
            line: 300,
            block: 2,
            arm: 1,
        };
        assert_eq!(
            postcard::to_stdvec(&arm).unwrap(),
            postcard::to_stdvec(&[300u32, 2, 1]).unwrap()
        );
    }

    #[test]
    fn a_sum_stops_at_the_largest_count() {
        let mut table = BTreeMap::from([(1, u64::MAX - 1)]);
        add_to(&mut table, 1, 5);
        assert_eq!(table[&1], u64::MAX);
    }
}
