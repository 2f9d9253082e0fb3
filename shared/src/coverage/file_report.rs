//! One file of a report: its lines, functions, regions and branches after exclusions.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use super::block_lines::{BlockLines, UncountedBody};
use super::body::Body;
use super::counts::{BranchArm, add_to};
use super::function::{
    Function, add_imported_functions, bodies_by_function, kept_regions, make_names_unique,
};
use super::mcdc::DecisionReport;
use super::ratio::Ratio;
use super::run::FileRun;
use super::segments::{Segment, line_counts, segments};
use super::totals::Totals;
use crate::llvm::BranchKind;
use crate::source::{Exclusions, Source, Span};

/// What a report says about one file.
pub(crate) struct FileReport<'a> {
    /// The path in the repository.
    pub(crate) key: &'a str,
    /// The path as it is shown.
    pub(crate) path: String,
    pub(crate) package: Option<&'a str>,
    pub(crate) source: Option<&'a str>,
    /// Whether the source is C or C++.
    is_native: bool,
    /// The number and the count of each line that holds code, in order.
    pub(crate) lines: Vec<(u32, u64)>,
    pub(crate) functions: Vec<Function>,
    pub(crate) segments: Vec<Segment>,
    pub(crate) branch_arms: BTreeMap<BranchArm, u64>,
    /// The bodies that have neither regions nor block counters. Their lines are in no total.
    pub(crate) uncounted: Vec<UncountedBody>,
    /// With `--diff`, the lines that changed, whether or not they hold code.
    pub(crate) changed: BTreeSet<u32>,
    /// The totals are worked out on first use, so `changed` must be set before then.
    totals: OnceLock<Totals>,
}

impl<'a> FileReport<'a> {
    /// Combines the measured and the imported counts of a file, less its exclusions.
    pub(crate) fn new(key: &'a str, file: &'a FileRun, exclusions: &Exclusions) -> Self {
        let blocks = BlockLines::of(&file.bodies, exclusions);
        Self::with_blocks(key, file, exclusions, blocks)
    }

    /// The same with only what rustc gave regions, which is what llvm-cov sees.
    pub(super) fn raw(key: &'a str, file: &'a FileRun, exclusions: &Exclusions) -> Self {
        Self::with_blocks(key, file, exclusions, BlockLines::default())
    }

    fn with_blocks(
        key: &'a str,
        file: &'a FileRun,
        exclusions: &Exclusions,
        blocks: BlockLines<'_>,
    ) -> Self {
        let regions = bodies_by_function(file)
            .flatten()
            .chain(blocks.counted.iter().copied())
            .flat_map(|body| kept_regions(body, exclusions));
        let segments = segments(regions.collect());
        let lines = count_lines(file, &segments, exclusions);

        let mut functions: Vec<_> = bodies_by_function(file)
            .filter_map(|bodies| Function::new(bodies, exclusions))
            .collect();
        blocks.add_to(&mut functions, exclusions);

        let mut branch_arms = number_branch_arms(&functions);
        for (&arm, &count) in &file.imported.branches {
            add_to(&mut branch_arms, arm, count);
        }
        branch_arms.retain(|arm, _| lines.contains_key(&arm.line));

        add_imported_functions(&mut functions, &file.imported, exclusions);
        make_names_unique(&mut functions);

        Self {
            key,
            path: key.to_owned(),
            package: file.package.as_deref(),
            source: file.source.as_deref(),
            is_native: file.is_native(),
            lines: lines.into_iter().collect(),
            functions,
            segments,
            branch_arms,
            uncounted: blocks.uncounted,
            changed: BTreeSet::new(),
            totals: OnceLock::new(),
        }
    }

    pub(crate) fn totals(&self) -> Totals {
        *self.totals.get_or_init(|| {
            let functions = &self.functions;
            let regions = functions
                .iter()
                .flat_map(|function| function.regions.values());
            Totals {
                lines: Ratio::of(self.lines.iter().map(|&(_, count)| count)),
                functions: Ratio::of(functions.iter().map(|function| function.count)),
                regions: Ratio::of(regions.copied()),
                branches: Ratio::of(self.branch_arms.values().copied()),
                mcdc: self.mcdc_where(|_| true),
                changed: Ratio::of(self.changed.iter().filter_map(|&line| self.count(line))),
            }
        })
    }

    /// The tokens of the source, of which there are none if it is missing.
    pub(crate) fn tokens(&self) -> Source<'a> {
        let text = self.source.unwrap_or_default();
        if self.is_native {
            Source::parse_c(text)
        } else {
            Source::parse(text)
        }
    }

    pub(crate) fn decisions(&self) -> impl Iterator<Item = &DecisionReport> {
        self.functions.iter().flat_map(|it| &it.decisions)
    }

    /// How many conditions of the wanted decisions were shown to matter.
    pub(crate) fn mcdc_where(&self, is_wanted: impl Fn(&DecisionReport) -> bool) -> Ratio {
        let mut sum = Ratio::default();
        for decision in self.decisions().filter(|decision| is_wanted(decision)) {
            sum += decision.ratio();
        }
        sum
    }

    /// How often a line ran. A line with no code has no count.
    pub(crate) fn count(&self, line: u32) -> Option<u64> {
        let found = self.lines.binary_search_by_key(&line, |&(line, _)| line);
        let (_, count) = self.lines[found.ok()?];
        Some(count)
    }

    /// Whether a line is in a body that could not be measured.
    pub(crate) fn is_uncounted(&self, line: u32) -> bool {
        let mut bodies = self.uncounted.iter();
        bodies.any(|body| body.lines.binary_search(&line).is_ok())
    }

    /// The ranges of lines that did not run. A line with no code does not break a range.
    pub(crate) fn missed_ranges(&self) -> Vec<RangeInclusive<u32>> {
        self.ranges_where(|_, count| count == 0)
    }

    /// Like [`Self::missed_ranges`], but of the changed lines only.
    pub(crate) fn missed_changed_ranges(&self) -> Vec<RangeInclusive<u32>> {
        self.ranges_where(|line, count| count == 0 && self.changed.contains(&line))
    }

    /// The ranges of the lines that are wanted, given their numbers and counts.
    pub(crate) fn ranges_where(
        &self,
        is_wanted: impl Fn(u32, u64) -> bool,
    ) -> Vec<RangeInclusive<u32>> {
        let mut ranges: Vec<RangeInclusive<u32>> = Vec::new();
        let mut previous_was_wanted = false;
        for &(line, count) in &self.lines {
            let wanted = is_wanted(line, count);
            if wanted {
                match ranges.last_mut() {
                    Some(range) if previous_was_wanted => *range = *range.start()..=line,
                    _ => ranges.push(line..=line),
                }
            }
            previous_was_wanted = wanted;
        }
        ranges
    }

    /// The spans of text that did not run, in order.
    pub(crate) fn missed_spans(&self) -> impl Iterator<Item = Span> {
        self.segments
            .iter()
            .zip(self.segments.iter().skip(1))
            .filter(|(segment, _)| segment.count == Some(0) && !segment.is_gap)
            .map(|(segment, next)| Span {
                start: segment.at,
                end: next.at,
            })
    }

    /// How many of the branch arms on a line were taken.
    pub(crate) fn branch_arms_on(&self, line: u32) -> Ratio {
        let arms = self.branch_arms.range(BranchArm::all_on_line(line));
        Ratio::of(arms.map(|(_, &count)| count))
    }

    /// Whether the condition that leads to this arm was ever evaluated.
    pub(crate) fn branch_was_reached(&self, arm: BranchArm) -> bool {
        let mut arms = self.branch_arms.range(arm.all_of_branch());
        arms.any(|(_, &count)| count > 0)
    }
}

/// The count of each line that holds code and is not left out.
fn count_lines(
    file: &FileRun,
    segments: &[Segment],
    exclusions: &Exclusions,
) -> BTreeMap<u32, u64> {
    let mut lines: BTreeMap<_, _> = line_counts(segments).into_iter().collect();
    for bodies in bodies_by_function(file) {
        for (line, count) in count_variants_apart(bodies, exclusions) {
            if let Some(existing @ 0) = lines.get_mut(&line) {
                *existing = count;
            }
        }
    }
    for (&line, &count) in &file.imported.lines {
        add_to(&mut lines, line, count);
    }
    lines.retain(|&line, _| !exclusions.has_line(line));
    lines
}

/// Counts the lines of a function that was compiled in several ways, one body at a time.
///
/// The regions of such bodies can cross. Taken together only the innermost would be seen, so a line
/// that one body ran could look missed.
fn count_variants_apart(bodies: &[Body], exclusions: &Exclusions) -> BTreeMap<u32, u64> {
    let mut lines = BTreeMap::new();
    for body in bodies {
        let mut same_name = bodies.iter().filter(|other| other.name == body.name);
        let has_variant = same_name.nth(1).is_some();
        if !has_variant || body.details.is_native() {
            continue;
        }
        let regions = kept_regions(body, exclusions).collect();
        for (line, count) in line_counts(&segments(regions)) {
            add_to(&mut lines, line, count);
        }
    }
    lines
}

/// Gives the branches of each line block numbers from 0, and each branch an arm for each outcome.
fn number_branch_arms(functions: &[Function]) -> BTreeMap<BranchArm, u64> {
    let mut arms = BTreeMap::new();
    let mut next_blocks: HashMap<u32, u32> = HashMap::new();
    for (span, kind, counts) in functions.iter().flat_map(Function::all_branches) {
        let line = span.start.line;
        let next_block = next_blocks.entry(line).or_default();
        let block = *next_block;
        *next_block += 1;
        let key = |arm| BranchArm { line, block, arm };
        if kind != BranchKind::OnlyFalse {
            arms.insert(key(0), counts.when_true);
        }
        if kind != BranchKind::OnlyTrue {
            arms.insert(key(1), counts.when_false);
        }
    }
    arms
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::{body, span};

    fn measured(bodies: impl Into<Vec<Body>>) -> FileRun {
        FileRun {
            bodies: bodies.into(),
            ..FileRun::default()
        }
    }

    fn imported(lines: &[(u32, u64)]) -> FileRun {
        let mut file = FileRun::default();
        file.imported.lines.extend(lines.iter().copied());
        file
    }

    fn on_line(name: &str, line: u32, count: i64) -> Body {
        body(name, &[(span(line, 1, line, 10), count)])
    }

    fn report(file: &FileRun) -> FileReport<'_> {
        let source = Source::parse(file.source.as_deref().unwrap_or_default());
        FileReport::new("a.rs", file, &Exclusions::find(&source, &[]).unwrap())
    }

    fn check_functions(file: &FileRun, expected: &[(&str, u64)]) {
        let functions = report(file).functions;
        let found: Vec<_> = functions
            .iter()
            .map(|function| (function.name.as_str(), function.count))
            .collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn a_negative_count_is_reported_as_zero() {
        assert_eq!(report(&measured([on_line("f", 1, -3)])).lines, [(1, 0)]);
    }

    #[test]
    fn test_code_leaves_no_line_and_no_function() {
        let mut file = measured([on_line("f", 1, 1), on_line("t", 3, 1)]);
        file.source = Some("fn f() {}\n#[test]\nfn t() {}\n".to_owned());
        assert_eq!(report(&file).lines, [(1, 1)]);
        check_functions(&file, &[("f", 1)]);
    }

    #[test]
    fn a_line_is_covered_if_any_variant_of_its_function_ran_it() {
        let never_ran = body("f", &[(span(1, 1, 3, 2), 0)]);
        let ran = body("f", &[(span(1, 1, 4, 2), 2)]);
        let file = measured([never_ran, ran]);
        assert_eq!(report(&file).lines, [(1, 2), (2, 2), (3, 2), (4, 2)]);
    }

    #[test]
    fn functions_of_the_same_name_are_numbered() {
        let file = measured([on_line("f", 1, 1), on_line("f", 2, 0)]);
        check_functions(&file, &[("f", 1), ("f#2", 0)]);
    }

    #[test]
    fn imported_lines_add_to_measured_ones() {
        let mut file = imported(&[(1, 2), (5, 0)]);
        file.bodies.push(on_line("f", 1, 1));
        assert_eq!(report(&file).lines, [(1, 3), (5, 0)]);
    }

    #[test]
    fn an_imported_function_is_matched_by_its_line() {
        let mut file = measured([on_line("f", 2, 1)]);
        file.imported.functions.insert((1, "new".to_owned()), 7);
        file.imported.functions.insert((2, "alias".to_owned()), 4);
        check_functions(&file, &[("new", 7), ("f", 5)]);
    }

    #[test]
    fn each_branch_on_a_line_has_its_own_two_arms() {
        let mut function = on_line("f", 1, 3);
        function.branches = vec![span(1, 2, 1, 3), span(1, 5, 1, 6)];
        function.counts.extend([0, 3, 0, 0]);
        let file = measured([function]);
        let report = report(&file);
        let first_arm = |block| BranchArm {
            line: 1,
            block,
            arm: 0,
        };
        assert_eq!(report.branch_arms_on(1).fraction(), "1/4");
        assert!(report.branch_was_reached(first_arm(0)));
        assert!(!report.branch_was_reached(first_arm(1)));
    }

    #[test]
    fn only_a_line_that_ran_breaks_a_missed_range() {
        let file = imported(&[(1, 0), (4, 0), (5, 1), (6, 0)]);
        assert_eq!(report(&file).missed_ranges(), [1..=4, 6..=6]);
    }

    #[test]
    fn an_unchanged_line_breaks_a_range_of_missed_changes() {
        let file = imported(&[(1, 0), (2, 0), (3, 0)]);
        let mut report = report(&file);
        report.changed = [1, 3].into();
        assert_eq!(report.missed_changed_ranges(), [1..=1, 3..=3]);
    }

    #[test]
    fn changed_lines_with_no_code_are_not_counted() {
        let file = imported(&[(1, 1), (2, 0)]);
        let mut report = report(&file);
        report.changed = [1, 2, 3].into();
        assert_eq!(report.totals().changed.fraction(), "1/2");
    }
}
