//! Works out which assertion each record is about, and which records a later run has replaced.
//!
//! A record's line is trusted only if the source is no newer than its run. Otherwise the assertion
//! is found by its old value, its expression and its function. Assertions that share all three are
//! called twins. Where a doubt is left, the record gets an [`Obstacle`] and nothing is written.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::time::SystemTime;

use super::assertions::{Assertion, base_name};
use super::literal::normalize;
use super::records::{Anchor, Record};
use super::twins::{AssertionIndex, Twins};

/// Why a record's new value cannot be written into the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// No assertion matches the record.
    Gone,
    /// The record's line has no inline literal, so a macro of the user's supplies it.
    Wrapped,
    /// Several assertions match the record.
    Twins,
    /// The tests of one run want different values in the literal.
    Contested,
}

impl Obstacle {
    /// Explains the obstacle to the user.
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Gone => "its assertion has changed or is gone; run the tests again",
            Self::Wrapped => {
                "there is no `@\"...\"` here, so a macro supplies it; change the value by hand"
            }
            Self::Twins => {
                "several assertions look like its own; run the tests again, with each on a line of its own"
            }
            Self::Contested => {
                "tests want different values in this one literal; give each test its own assertion"
            }
        }
    }
}

/// The records of one run about one assertion, on which the user decides together.
pub(crate) struct Located {
    /// The indices of the records. The first is always a mismatch.
    pub(crate) records: Vec<usize>,
    /// The index of the assertion, if it was found.
    pub(crate) assertion: Option<usize>,
    pub(crate) obstacle: Option<Obstacle>,
}

impl Located {
    /// Returns the index of the record whose new value is shown to the user.
    pub(crate) fn mismatch(&self) -> usize {
        self.records[0]
    }
}

/// What a mismatch is about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// The assertion with this index.
    Assertion(usize),
    /// No assertion was found, so the record's own line and name stand for it.
    Lost { line: u32, name: Option<String> },
}

/// What one run said about the assertions of a file.
#[derive(Default)]
struct RunResults {
    mismatches: BTreeMap<Place, Located>,
    /// The indices of the assertions that passed.
    passed: BTreeSet<usize>,
}

/// What the records of twins have in common.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    old_value: &'a str,
    expression: Option<&'a str>,
    function: Option<&'a str>,
}

/// The lines on which each set of twins failed in one run, in order.
type FailedLines<'a> = HashMap<Likeness<'a>, Vec<u32>>;

/// Matches records with the assertions of one source file.
pub(crate) struct Locator<'a> {
    assertions: &'a [Assertion<'a>],
    index: AssertionIndex<'a>,
}

impl<'a> Locator<'a> {
    pub(crate) fn new(assertions: &'a [Assertion<'a>]) -> Self {
        Self {
            assertions,
            index: AssertionIndex::new(assertions),
        }
    }

    /// Finds the assertion of each mismatch. A later run replaces what an earlier one said of the
    /// same assertion.
    ///
    /// `saw_source` tells whether a run that began at a given time saw the source as it is now.
    pub(crate) fn locate(
        &self,
        records: &[Record],
        saw_source: impl Fn(Option<SystemTime>) -> bool,
    ) -> Vec<Located> {
        let mut pending: BTreeMap<Place, Located> = BTreeMap::new();
        // The runs are read last first, and these hold what the later ones have spoken of.
        let mut passed = BTreeSet::new();
        let mut lines = BTreeSet::new();
        let mut names = BTreeSet::new();
        for run in group_by_run(records).into_iter().rev() {
            let results = self.results_of(records, &run, &saw_source);
            for (place, located) in results.mismatches {
                let is_replaced = match &place {
                    Place::Assertion(assertion) => passed.contains(assertion),
                    Place::Lost { line, name } => {
                        let has_name = name.as_deref().is_some_and(|name| names.contains(name));
                        lines.contains(line) || has_name
                    }
                };
                if !is_replaced {
                    pending.entry(place).or_insert(located);
                }
            }
            passed.extend(results.passed);
            lines.extend(run.iter().map(|&index| records[index].line));
            names.extend(run.iter().filter_map(|&index| records[index].name()));
        }
        pending.into_values().collect()
    }

    /// Makes the anchor by which a record can find an assertion again after an edit.
    pub(crate) fn anchor(&self, record: &Record, assertion: usize) -> Anchor {
        let twins = self.twins(record, record.old_value());
        Anchor {
            id: record.id(),
            twin: twins.position(assertion).unwrap_or(usize::MAX),
            twins: twins.len(),
        }
    }

    /// Matches the records of one run, whose indices are `run`, with their assertions.
    fn results_of(
        &self,
        records: &[Record],
        run: &[usize],
        saw_source: impl Fn(Option<SystemTime>) -> bool,
    ) -> RunResults {
        let trusts_lines = saw_source(records[run[0]].time());
        let mismatches = run.iter().filter(|&&index| records[index].is_mismatch());
        let passes = run.iter().filter(|&&index| !records[index].is_mismatch());
        let mut failed = FailedLines::new();
        if !trusts_lines {
            failed = failed_lines(mismatches.clone().map(|&index| &records[index]));
        }
        let mut results = RunResults::default();
        for &index in mismatches {
            let record = &records[index];
            let found = if trusts_lines {
                self.find_by_line(record)
            } else {
                self.find_by_content(record, &failed)
            };
            if !trusts_lines && found == Err(Obstacle::Gone) && self.is_already_written(record) {
                continue;
            }
            results.add_mismatch(records, index, found);
        }
        for &index in passes {
            let on_line = self.on_line(records[index].line);
            if on_line.len() == 1 {
                results.add_pass(records, index, on_line.start);
            }
        }
        results
    }

    /// Whether the source has a record's new value, as after an edit by hand or an accept that was
    /// cut short.
    fn is_already_written(&self, record: &Record) -> bool {
        let new_value = record.new_value().unwrap_or_default();
        !self.twins(record, new_value).is_empty()
    }

    /// Returns the indices of the assertions that cover a line.
    fn on_line(&self, line: u32) -> Range<usize> {
        let assertions = self.assertions;
        let end = assertions.partition_point(|assertion| *assertion.lines.start() <= line);
        let mut start = assertions.partition_point(|assertion| *assertion.lines.start() < line);
        while start > 0 && assertions[start - 1].lines.contains(&line) {
            start -= 1;
        }
        start..end
    }

    /// Finds a record's assertion in a source that has not changed since the run.
    fn find_by_line(&self, record: &Record) -> Result<usize, Obstacle> {
        let on_line = self.on_line(record.line);
        if on_line.is_empty() {
            return Err(Obstacle::Wrapped);
        }
        let mut found = self.index.among(&on_line, record.old_value(), "");
        // The expression of a single match may differ: a macro of the user's may have supplied it.
        if found.len() > 1
            && let Some(expression) = record.metadata("expression")
        {
            found = self.index.among(&on_line, record.old_value(), expression);
        }
        match found[..] {
            [] => Err(Obstacle::Gone),
            [only] => Ok(only),
            _ => Err(Obstacle::Twins),
        }
    }

    /// Finds a record's assertion in a source that may have changed since the run.
    fn find_by_content<'r>(
        &self,
        record: &'r Record,
        failed: &FailedLines<'r>,
    ) -> Result<usize, Obstacle> {
        let twins = self.twins(record, record.old_value());
        if twins.is_empty() {
            return Err(Obstacle::Gone);
        }
        let position = match record.covsnap {
            Some(anchor) if anchor.twins == twins.len() => anchor.twin,
            Some(_) => return Err(Obstacle::Twins),
            None => {
                // Their order tells twins apart, but only if all of them failed.
                let lines = failed.get(&Likeness::of(record)).ok_or(Obstacle::Twins)?;
                if lines.len() != twins.len() {
                    return Err(Obstacle::Twins);
                }
                lines.partition_point(|&line| line < record.line)
            }
        };
        twins.get(position).ok_or(Obstacle::Twins)
    }

    /// Finds the assertions that have a record's function and expression, and the given value.
    fn twins(&self, record: &Record, value: &str) -> Twins<'_> {
        let expression = record.metadata("expression").unwrap_or_default();
        self.index
            .twins(value, expression, record.name().map(base_name))
    }
}

impl<'a> Likeness<'a> {
    fn of(record: &'a Record) -> Self {
        Self {
            old_value: record.old_value(),
            expression: record.metadata("expression"),
            function: record.name().map(base_name),
        }
    }
}

impl RunResults {
    fn add_mismatch(&mut self, records: &[Record], index: usize, found: Result<usize, Obstacle>) {
        let record = &records[index];
        let place = match found {
            Ok(assertion) => Place::Assertion(assertion),
            Err(_) => Place::Lost {
                line: record.line,
                name: record.name().map(str::to_owned),
            },
        };
        let located = self.mismatches.entry(place).or_insert(Located {
            records: Vec::new(),
            assertion: found.ok(),
            obstacle: found.err(),
        });
        located.records.push(index);
        let first = &records[located.mismatch()];
        if first.new_value().map(normalize) != record.new_value().map(normalize) {
            located.obstacle = Some(Obstacle::Contested);
        }
    }

    /// Adds a pass. The run's mismatches must all have been added before.
    fn add_pass(&mut self, records: &[Record], index: usize, assertion: usize) {
        self.passed.insert(assertion);
        if let Some(located) = self.mismatches.get_mut(&Place::Assertion(assertion))
            && records[located.mismatch()].line == records[index].line
        {
            // The assertion passed for one test of this run and failed for another.
            located.records.push(index);
            located.obstacle = Some(Obstacle::Contested);
        }
    }
}

/// Returns the indices of each run's records, with the runs in the order in which they appear.
fn group_by_run(records: &[Record]) -> Vec<Vec<usize>> {
    let mut runs: Vec<Vec<usize>> = Vec::new();
    let mut run_by_id = HashMap::new();
    for (index, record) in records.iter().enumerate() {
        let run = *run_by_id.entry(&record.run_id).or_insert(runs.len());
        if run == runs.len() {
            runs.push(Vec::new());
        }
        runs[run].push(index);
    }
    runs
}

fn failed_lines<'a>(mismatches: impl Iterator<Item = &'a Record>) -> FailedLines<'a> {
    let mut failed = FailedLines::new();
    for record in mismatches {
        failed
            .entry(Likeness::of(record))
            .or_default()
            .push(record.line);
    }
    for lines in failed.values_mut() {
        lines.sort_unstable();
        lines.dedup();
    }
    failed
}

#[cfg(test)]
mod tests;
