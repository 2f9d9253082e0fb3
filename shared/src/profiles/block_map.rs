//! Turns the block counters of one binary into the counts of lines.

use std::collections::{BTreeMap, HashMap};

use super::body_id::{BodyId, CountsByBody};
use crate::coverage::Body;
use crate::source::Jump;

/// How a function of machine code relates to the body whose lines it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    /// It is an instantiation of the body.
    Whole,
    /// It is a closure in the body, perhaps one that a macro made.
    Nested,
}

/// A line that a block has code for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target {
    pub(super) body: BodyId,
    /// The line's index among the body's regions.
    pub(super) region: usize,
    pub(super) level: Level,
    /// The number of the block's function within its binary.
    pub(super) function: u32,
    /// Whether the code is that of an `.await`, which runs again on each poll.
    pub(super) awaits: bool,
}

/// The lines of each counter.
#[derive(Default)]
pub(super) struct BlockMap {
    targets: HashMap<u32, Vec<Target>>,
    jumps: BTreeMap<BodyId, Vec<Jump>>,
}

impl BlockMap {
    pub(super) fn add(&mut self, counter: u32, target: Target) {
        self.targets.entry(counter).or_default().push(target);
    }

    /// Names the lines of a body whose counts follow from those of others.
    pub(super) fn set_jumps(&mut self, body: BodyId, jumps: Vec<Jump>) {
        self.jumps.insert(body, jumps);
    }

    /// Whether the binary has no code for any body without regions.
    pub(super) fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// The counts of the bodies that ran.
    ///
    /// In one function, a line ran as often as its busiest block. Instantiations add up.
    pub(super) fn evaluate<'a>(
        &self,
        counters: &[(u32, u64)],
        body_of: impl Fn(BodyId) -> &'a Body,
    ) -> CountsByBody {
        let mut busiest: BTreeMap<Target, i64> = BTreeMap::new();
        for &(counter, count) in counters {
            for &target in self.targets.get(&counter).into_iter().flatten() {
                let highest = busiest.entry(target).or_default();
                *highest = i64::try_from(count).unwrap_or(i64::MAX).max(*highest);
            }
        }

        let mut by_body = CountsByBody::new();
        for ran in Vec::from_iter(busiest).chunk_by(|(a, _), (b, _)| a.body == b.body) {
            let id = ran[0].0.body;
            let body = body_of(id);
            let mut counts = sum_instantiations(ran, body.regions.len());
            for jump in self.jumps.get(&id).into_iter().flatten() {
                let count_of = |line| counts[region_of(body, line)];
                let taken = count_of(jump.condition) - count_of(jump.after);
                counts[region_of(body, jump.line)] = taken.max(0);
            }
            for &(target, count) in ran {
                if target.level == Level::Nested {
                    counts[target.region] = counts[target.region].max(count);
                }
            }
            by_body.insert(id, counts);
        }
        by_body
    }
}

/// The index of the region of one of a body's lines.
pub(super) fn region_of(body: &Body, line: u32) -> usize {
    body.regions.partition_point(|it| it.start.line < line)
}

/// Adds up the lines of one body, without its closures. `ran` is sorted.
fn sum_instantiations(ran: &[(Target, i64)], regions: usize) -> Vec<i64> {
    let mut counts = vec![0i64; regions];
    let same_line = |(a, _): &(Target, _), (b, _): &(Target, _)| {
        (a.region, a.function) == (b.region, b.function)
    };
    for line in ran.chunk_by(same_line) {
        // The line's other code comes first, if any of it ran.
        let (target, count) = line[0];
        if target.level == Level::Nested {
            continue;
        }
        let mut sum = counts[target.region].saturating_add(count);
        // An `.await` runs on each poll, but starts no more often than what it waits for.
        if target.awaits
            && let Some(&before @ 1..) = counts[..target.region].last()
        {
            sum = sum.min(before);
        }
        counts[target.region] = sum;
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::{body, span};

    const BODY: BodyId = BodyId { file: 0, body: 0 };

    fn target(region: usize, function: u32) -> Target {
        Target {
            body: BODY,
            region,
            level: Level::Whole,
            function,
            awaits: false,
        }
    }

    /// Each block has one target and its count.
    #[track_caller]
    fn check(blocks: &[(Target, u64)], expected: [i64; 2]) {
        let mut map = BlockMap::default();
        let mut counters = Vec::new();
        for (counter, &(target, count)) in (0..).zip(blocks) {
            map.add(counter, target);
            counters.push((counter, count));
        }
        let body = body("f", &[(span(1, 1, 1, 2), 0), (span(2, 1, 2, 2), 0)]);
        assert_eq!(map.evaluate(&counters, |_| &body)[&BODY], expected);
    }

    #[test]
    fn a_line_has_the_count_of_its_busiest_block() {
        check(&[(target(0, 0), 5), (target(0, 0), 2)], [5, 0]);
    }

    #[test]
    fn instantiations_add_up() {
        check(&[(target(1, 0), 5), (target(1, 1), 2)], [0, 7]);
    }

    #[test]
    fn a_closure_is_not_added_to_its_line() {
        let nested = Target {
            level: Level::Nested,
            ..target(0, 0)
        };
        check(&[(nested, 3), (target(0, 1), 3)], [3, 0]);
    }

    #[test]
    fn an_await_on_its_own_line_does_not_count_polls() {
        let awaiting = Target {
            awaits: true,
            ..target(1, 0)
        };
        check(&[(target(0, 0), 3), (awaiting, 9)], [3, 3]);
        check(&[(target(1, 0), 3), (awaiting, 9)], [0, 3]);
    }
}
