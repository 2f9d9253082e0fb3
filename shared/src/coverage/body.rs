//! The compiled body of a function: its regions and branches, and how often each ran.

use serde::{Deserialize, Serialize};

use super::segments::{line_counts, segments};
use crate::source::Span;

/// A branch has one count for a true condition, and then one for a false one.
const COUNTS_PER_BRANCH: usize = 2;

/// The sum of all instantiations, in all binaries, that have the same regions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Body {
    pub(crate) name: String,
    /// The first region is the function's entry.
    pub(crate) regions: Vec<Span>,
    pub(crate) branches: Vec<Span>,
    /// One count for each region, and then two for each branch. Negative counts are kept until a
    /// report is made, so that sums are exact.
    pub(crate) counts: Vec<i64>,
}

/// Where a body's counts come from, with the best source first.
///
/// All but the first are for a body that rustc left without regions, and have one region for each
/// line. The end of the body's name says which it is, so that stored bodies keep their form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Counted {
    ByRegions,
    /// The lines are those of the line table, and the counts are those of their blocks.
    ByBlocks,
    /// No binary has code for the body, so none of its lines ran.
    NeverGenerated,
    /// There were no block counters, so its zeros mean nothing.
    Not,
}

impl Counted {
    fn suffix(self) -> &'static str {
        match self {
            Self::ByRegions => "",
            Self::ByBlocks => "::{body}",
            Self::NeverGenerated => "::{unused body}",
            Self::Not => "::{unmeasured body}",
        }
    }
}

/// How often the condition of a branch came out each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BranchCounts {
    pub(crate) when_true: u64,
    pub(crate) when_false: u64,
}

impl BranchCounts {
    pub(crate) fn add(&mut self, other: Self) {
        self.when_true = self.when_true.saturating_add(other.when_true);
        self.when_false = self.when_false.saturating_add(other.when_false);
    }
}

impl Body {
    /// A body that has these lines in place of regions, with counts of zero.
    pub(crate) fn of_lines(name: &str, counted: Counted, lines: Vec<Span>) -> Self {
        Self {
            name: format!("{name}{}", counted.suffix()),
            counts: vec![0; lines.len()],
            regions: lines,
            branches: Vec::new(),
        }
    }

    pub(crate) fn counted(&self) -> Counted {
        [Counted::ByBlocks, Counted::NeverGenerated, Counted::Not]
            .into_iter()
            .find(|counted| self.name.ends_with(counted.suffix()))
            .unwrap_or(Counted::ByRegions)
    }

    /// The name, without what says how the body was counted.
    pub(super) fn plain_name(&self) -> &str {
        &self.name[..self.name.len() - self.counted().suffix().len()]
    }

    /// The text from the first region to the last.
    pub(crate) fn extent(&self) -> Span {
        let mut extent = self.regions[0];
        for region in &self.regions {
            extent.start = extent.start.min(region.start);
            extent.end = extent.end.max(region.end);
        }
        extent
    }

    /// The regions and the branches. Bodies of the same shape can be added up.
    pub(crate) fn shape(&self) -> (&[Span], &[Span]) {
        (&self.regions, &self.branches)
    }

    /// Adds the counts of a body of the same shape.
    pub(crate) fn add(&mut self, counts: &[i64]) {
        for (sum, &count) in self.counts.iter_mut().zip(counts) {
            *sum = sum.saturating_add(count);
        }
    }

    /// How often the body was entered.
    pub(super) fn calls(&self) -> u64 {
        at_least_zero(self.counts[0])
    }

    /// Pairs the regions with counts, which are the body's own or those of one test.
    pub(crate) fn regions_with<'a>(
        &'a self,
        counts: &'a [i64],
    ) -> impl Iterator<Item = (Span, u64)> + 'a {
        self.regions
            .iter()
            .zip(counts)
            .map(|(&span, &count)| (span, at_least_zero(count)))
    }

    /// Pairs the branches with the body's own counts.
    pub(super) fn counted_branches(&self) -> impl Iterator<Item = (Span, BranchCounts)> {
        let after_regions = self.counts.get(self.regions.len()..).unwrap_or_default();
        let (pairs, _) = after_regions.as_chunks::<COUNTS_PER_BRANCH>();
        let counts = pairs.iter().map(|&[when_true, when_false]| BranchCounts {
            when_true: at_least_zero(when_true),
            when_false: at_least_zero(when_false),
        });
        self.branches.iter().copied().zip(counts)
    }

    /// Whether a body that was read from a file is one that a compiler could have made.
    pub(crate) fn is_valid(&self) -> bool {
        let mut spans = self.regions.iter().chain(&self.branches);
        spans.all(|span| span.is_valid())
            && !self.regions.is_empty()
            && self.counts.len() == self.regions.len() + COUNTS_PER_BRANCH * self.branches.len()
    }
}

fn at_least_zero(count: i64) -> u64 {
    count.max(0) as u64
}

/// The lines of a body that ran, given one set of counts for it.
pub(crate) fn lines_run(body: &Body, counts: &[i64]) -> impl Iterator<Item = u32> + use<> {
    line_counts(&segments(body.regions_with(counts).collect()))
        .into_iter()
        .filter(|&(_, count)| count > 0)
        .map(|(line, _)| line)
}
