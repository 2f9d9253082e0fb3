//! Works out which assertion each record is about, and which records a later run has replaced.
//!
//! A record's line is trusted only if the source is no newer than its run. Otherwise the assertion
//! is found by its old value, its expression and its function. Assertions that share all three are
//! called twins. Where a doubt is left, the record gets an [`Obstacle`] and nothing is written.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::SystemTime;

use super::assertions::{Assertion, base_name, expression_key};
use super::literal::{normalize, squeezed};
use super::records::{Anchor, Record};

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

/// What an assertion is looked up by.
#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    value: &'a str,
    /// This is empty for a record that omits its expression.
    expression: &'a str,
}

/// Matches records with the assertions of one source file.
pub(crate) struct Locator<'a> {
    assertions: &'a [Assertion<'a>],
    by_key: HashMap<Key<'a>, Vec<usize>>,
}

impl<'a> Locator<'a> {
    pub(crate) fn new(assertions: &'a [Assertion<'a>]) -> Self {
        let mut by_key: HashMap<_, Vec<_>> = HashMap::new();
        for (index, assertion) in assertions.iter().enumerate() {
            let value = assertion.value.as_str();
            let mut expressions: BTreeSet<_> =
                assertion.expressions.iter().map(String::as_str).collect();
            expressions.insert("");
            for expression in expressions {
                let key = Key { value, expression };
                by_key.entry(key).or_default().push(index);
            }
        }
        Self { assertions, by_key }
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
        for run in group_by_run(records) {
            let results = self.results_of(records, &run, &saw_source);
            let lines: BTreeSet<_> = run.iter().map(|&index| records[index].line).collect();
            let names: BTreeSet<_> = run
                .iter()
                .filter_map(|&index| records[index].name())
                .collect();
            pending.retain(|place, _| match place {
                Place::Assertion(assertion) => !results.passed.contains(assertion),
                Place::Lost { line, name } => {
                    let has_name = name.as_deref().is_some_and(|name| names.contains(name));
                    !lines.contains(line) && !has_name
                }
            });
            pending.extend(results.mismatches);
        }
        pending.into_values().collect()
    }

    /// Makes the anchor by which a record can find an assertion again after an edit.
    pub(crate) fn anchor(&self, record: &Record, assertion: usize) -> Anchor {
        let twins = self.twins(record, record.old_value());
        let position = twins.iter().position(|&twin| twin == assertion);
        Anchor {
            id: record.id(),
            twin: position.unwrap_or(usize::MAX),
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
        let (mismatches, passes): (Vec<usize>, Vec<usize>) =
            run.iter().partition(|&&index| records[index].is_mismatch());
        let mut results = RunResults::default();
        for &index in &mismatches {
            let record = &records[index];
            let found = if trusts_lines {
                self.find_by_line(record)
            } else {
                self.find_by_content(record, mismatches.iter().map(|&other| &records[other]))
            };
            if !trusts_lines && found == Err(Obstacle::Gone) && self.is_already_written(record) {
                continue;
            }
            results.add_mismatch(records, index, found);
        }
        for index in passes {
            let mut on_line = self.on_line(records[index].line);
            if let Some(only) = on_line.next()
                && on_line.next().is_none()
            {
                results.add_pass(records, index, only);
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

    /// Lists the assertions that cover a line.
    fn on_line(&self, line: u32) -> impl Iterator<Item = usize> {
        let started = self
            .assertions
            .partition_point(|assertion| *assertion.lines.start() <= line);
        (0..started)
            .rev()
            .take_while(move |&index| self.assertions[index].lines.contains(&line))
    }

    /// Finds a record's assertion in a source that has not changed since the run.
    fn find_by_line(&self, record: &Record) -> Result<usize, Obstacle> {
        let mut found: Vec<_> = self.on_line(record.line).collect();
        if found.is_empty() {
            return Err(Obstacle::Wrapped);
        }
        let old_value = squeezed(record.old_value());
        found.retain(|&index| self.assertions[index].value == old_value);
        // The expression of a single match may differ: a macro of the user's may have supplied it.
        if found.len() > 1
            && let Some(expression) = record.metadata("expression")
        {
            let key = expression_key(expression);
            found.retain(|&index| self.assertions[index].expressions.contains(&key));
        }
        match found[..] {
            [] => Err(Obstacle::Gone),
            [only] => Ok(only),
            _ => Err(Obstacle::Twins),
        }
    }

    /// Finds a record's assertion in a source that may have changed since the run. `mismatches`
    /// are all those of the record's run.
    fn find_by_content<'r>(
        &self,
        record: &Record,
        mismatches: impl Iterator<Item = &'r Record>,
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
                let failed_lines: BTreeSet<_> = mismatches
                    .filter(|other| are_twins(other, record))
                    .map(|other| other.line)
                    .collect();
                if failed_lines.len() != twins.len() {
                    return Err(Obstacle::Twins);
                }
                failed_lines.range(..record.line).count()
            }
        };
        twins.get(position).copied().ok_or(Obstacle::Twins)
    }

    /// Lists the assertions that have a record's function and expression, and the given value.
    fn twins(&self, record: &Record, value: &str) -> Vec<usize> {
        let value = squeezed(value);
        let expression = expression_key(record.metadata("expression").unwrap_or_default());
        let key = Key {
            value: &value,
            expression: &expression,
        };
        let Some(candidates) = self.by_key.get(&key) else {
            return Vec::new();
        };
        candidates
            .iter()
            .copied()
            .filter(|&index| may_share_function(&self.assertions[index], record))
            .collect()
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

fn are_twins(a: &Record, b: &Record) -> bool {
    a.old_value() == b.old_value()
        && a.metadata("expression") == b.metadata("expression")
        && a.name().map(base_name) == b.name().map(base_name)
}

/// Whether a record may come from an assertion's function. An unknown name matches any.
fn may_share_function(assertion: &Assertion<'_>, record: &Record) -> bool {
    match (assertion.function, record.name()) {
        (Some(function), Some(name)) => function == base_name(name),
        _ => true,
    }
}

#[cfg(test)]
mod tests;
