//! The compiled body of a function: its regions and branches, and how often each ran.

use super::segments::{Region, line_counts, segments};
use crate::llvm::{BranchKind, Decision, Details, TestVector};
use crate::source::Span;

/// A branch has one count for a true condition, and then one for a false one.
const COUNTS_PER_BRANCH: usize = 2;

/// The sum of all instantiations, in all binaries, that have the same regions.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Body {
    pub(crate) name: String,
    /// The first region is the function's entry.
    pub(crate) regions: Vec<Span>,
    pub(crate) branches: Vec<Span>,
    pub(crate) details: Details,
    /// One count for each region, then two for each branch, then one for each test vector of each
    /// decision. Negative counts are kept until a report is made, so that sums are exact.
    pub(crate) counts: Vec<i64>,
}

/// The regions, the branches and the details of a body.
pub(crate) type Shape<'a> = (&'a [Span], &'a [Span], &'a Details);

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
            ..Self::default()
        }
    }

    /// A body of this shape, with counts of zero.
    pub(crate) fn of_shape(name: String, (regions, branches, details): Shape<'_>) -> Self {
        let mut body = Self {
            name,
            regions: regions.to_vec(),
            branches: branches.to_vec(),
            details: details.clone(),
            counts: Vec::new(),
        };
        let vectors = details.test_vectors().unwrap_or_default();
        body.counts = vec![0; body.first_vector() + vectors];
        body
    }

    /// Where the counts of the test vectors start.
    fn first_vector(&self) -> usize {
        self.regions.len() + COUNTS_PER_BRANCH * self.branches.len()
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

    /// Bodies of the same shape can be added up.
    pub(crate) fn shape(&self) -> Shape<'_> {
        (&self.regions, &self.branches, &self.details)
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
    ) -> impl Iterator<Item = Region> + 'a {
        let numbered = self.regions.iter().zip(counts).enumerate();
        numbered.map(|(index, (&span, &count))| Region {
            span,
            count: at_least_zero(count),
            kind: self.details.region_kind(index),
        })
    }

    /// Pairs the branches with the body's own counts.
    pub(super) fn counted_branches(
        &self,
    ) -> impl Iterator<Item = (Span, BranchKind, BranchCounts)> {
        let after_regions = self.counts.get(self.regions.len()..).unwrap_or_default();
        let (pairs, _) = after_regions.as_chunks::<COUNTS_PER_BRANCH>();
        let counts = pairs.iter().map(|&[when_true, when_false]| BranchCounts {
            when_true: at_least_zero(when_true),
            when_false: at_least_zero(when_false),
        });
        let numbered = self.branches.iter().zip(counts).enumerate();
        numbered.map(|(index, (&span, counts))| (span, self.details.branch_kind(index), counts))
    }

    /// Pairs the decisions with the ways through them that were taken.
    pub(super) fn executed_vectors(&self) -> Vec<(&Decision, Vec<TestVector>)> {
        let mut counts = self.counts.iter().skip(self.first_vector());
        let mut executed = Vec::new();
        for decision in &self.details.decisions {
            let mut vectors = decision.test_vectors().unwrap_or_default();
            vectors.retain(|_| counts.next().is_some_and(|&count| count > 0));
            executed.push((decision, vectors));
        }
        executed
    }

    /// Whether a body that was read from a file is one that a compiler could have made.
    pub(crate) fn is_valid(&self) -> bool {
        let decisions = self.details.decisions.iter();
        let of_decisions = decisions.flat_map(|decision| {
            let conditions = decision.conditions.iter().map(|condition| &condition.span);
            conditions.chain([&decision.span])
        });
        let mut spans = self
            .regions
            .iter()
            .chain(&self.branches)
            .chain(of_decisions);
        let vectors = self.details.test_vectors();
        spans.all(|span| span.is_valid())
            && !self.regions.is_empty()
            && vectors.is_some_and(|vectors| self.counts.len() == self.first_vector() + vectors)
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
