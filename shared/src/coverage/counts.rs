//! Tables of counts, and the key under which a branch is counted.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::source::LINE_LIMIT;

/// In lcov, block numbers from this one up say which line a moved branch belongs to. They all fit
/// in 31 bits.
const FIRST_MOVED_BLOCK: u32 = 1_000_000_000;
/// How many branches of one line such numbers can tell apart.
const MOVED_BLOCKS_PER_LINE: u32 = 100;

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
    /// The key under which lcov has this arm on another line, if a block number can hold its own.
    pub(crate) fn moved_to(self, line: u32) -> Option<Self> {
        if self.block >= MOVED_BLOCKS_PER_LINE || self.line > LINE_LIMIT {
            return None;
        }
        Some(Self {
            line,
            block: FIRST_MOVED_BLOCK + self.line * MOVED_BLOCKS_PER_LINE + self.block,
            arm: self.arm,
        })
    }

    /// Undoes [`Self::moved_to`], so that reports merge whether or not they moved a branch.
    pub(super) fn moved_back(self) -> Self {
        let place = self.block.saturating_sub(FIRST_MOVED_BLOCK);
        let line = place / MOVED_BLOCKS_PER_LINE;
        if !(1..=LINE_LIMIT).contains(&line) {
            return self;
        }
        Self {
            line,
            block: place % MOVED_BLOCKS_PER_LINE,
            arm: self.arm,
        }
    }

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
    /// Gives a count to each line that has a branch but no count, and returns those lines.
    ///
    /// Such a line ran as often as its busiest condition was evaluated.
    pub(crate) fn count_lines_of_stray_branches(&mut self) -> Vec<u32> {
        let mut evaluations = BTreeMap::new();
        for (arm, &count) in &self.branches {
            if !self.lines.contains_key(&arm.line) {
                add_to(&mut evaluations, (arm.line, arm.block), count);
            }
        }
        let mut added = Vec::new();
        for ((line, _block), count) in evaluations {
            let busiest = self.lines.entry(line).or_default();
            *busiest = count.max(*busiest);
            added.push(line);
        }
        added.dedup();
        added
    }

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
