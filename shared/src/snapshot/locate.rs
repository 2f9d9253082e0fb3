//! Which assertion each record is about, and which records are still in force.
//!
//! A record's line is trusted only if the source is no newer than its run. Otherwise the assertion is found by its
//! old value, its expression and its function, and where that leaves a doubt, nothing is written.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::SystemTime;

use super::assertions::{Assertion, base_name, expression_key};
use super::literal::{normalize, squeezed};
use super::records::{Anchor, Record};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    Gone,
    Wrapped,
    Twins,
    Contested,
}

impl Obstacle {
    pub(super) fn reason(self) -> &'static str {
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

/// One thing to decide on.
pub(super) struct Located {
    /// Indices of records. The first is a mismatch.
    pub(super) records: Vec<usize>,
    pub(super) assertion: Option<usize>,
    pub(super) obstacle: Option<Obstacle>,
}

/// What assertions must share to be twins: the old value and the expression.
type Key<'a> = (&'a str, &'a str);

pub(super) struct Locator<'a> {
    assertions: &'a [Assertion<'a>],
    by_key: HashMap<Key<'a>, Vec<usize>>,
    /// Whether a run that began at this time saw the source as it is.
    saw_source: &'a dyn Fn(Option<SystemTime>) -> bool,
}

/// Where a record's mismatch goes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Assertion(usize),
    /// With its line and its name.
    Lost(u32, Option<String>),
}

impl<'a> Locator<'a> {
    pub(super) fn new(
        assertions: &'a [Assertion<'a>],
        saw_source: &'a dyn Fn(Option<SystemTime>) -> bool,
    ) -> Self {
        let mut by_key: HashMap<_, Vec<_>> = HashMap::new();
        for (index, assertion) in assertions.iter().enumerate() {
            // The empty key is for records that omit their expression.
            for expression in assertion
                .expressions
                .iter()
                .map(String::as_str)
                .chain([""])
                .collect::<BTreeSet<_>>()
            {
                by_key
                    .entry((&*assertion.value, expression))
                    .or_default()
                    .push(index);
            }
        }
        Self {
            assertions,
            by_key,
            saw_source,
        }
    }

    /// A later run replaces what an earlier one said of the same assertion.
    pub(super) fn locate(&self, records: &[Record]) -> Vec<Located> {
        let mut runs: Vec<Vec<usize>> = Vec::new();
        let mut run_of = HashMap::new();
        for (index, record) in records.iter().enumerate() {
            let run = *run_of.entry(&record.run_id).or_insert(runs.len());
            runs.resize(runs.len().max(run + 1), Vec::new());
            runs[run].push(index);
        }
        let mut in_force: BTreeMap<Place, Located> = BTreeMap::new();
        for run in runs {
            let (found, passed) = self.of_run(records, &run);
            let lines: BTreeSet<_> = run.iter().map(|&index| records[index].line).collect();
            let names: BTreeSet<_> = run
                .iter()
                .filter_map(|&index| records[index].name())
                .collect();
            in_force.retain(|place, _| match place {
                Place::Assertion(assertion) => !passed.contains(assertion),
                Place::Lost(line, name) => {
                    !lines.contains(line)
                        && name.as_deref().is_none_or(|name| !names.contains(name))
                }
            });
            in_force.extend(found);
        }
        in_force.into_values().collect()
    }

    /// Also gives the assertions that passed.
    fn of_run(
        &self,
        records: &[Record],
        run: &[usize],
    ) -> (BTreeMap<Place, Located>, BTreeSet<usize>) {
        let trusted = (self.saw_source)(records[run[0]].time());
        let (mismatches, passes): (Vec<usize>, Vec<usize>) =
            run.iter().partition(|&&index| records[index].new.is_some());
        let mut found: BTreeMap<Place, Located> = BTreeMap::new();
        for &index in &mismatches {
            let record = &records[index];
            let assertion = if trusted {
                self.on_its_line(record)
            } else {
                self.anywhere(record, mismatches.iter().map(|&other| &records[other]))
            };
            // An accept that was cut short, or an edit by hand, has already put the value there.
            if !trusted
                && assertion == Err(Obstacle::Gone)
                && !self
                    .twins(record, record.new_value().unwrap_or_default())
                    .is_empty()
            {
                continue;
            }
            let place = assertion.map_or_else(
                |_| Place::Lost(record.line, record.name().map(str::to_owned)),
                Place::Assertion,
            );
            let located = found.entry(place).or_insert(Located {
                records: vec![],
                assertion: assertion.ok(),
                obstacle: assertion.err(),
            });
            located.records.push(index);
            if records[located.records[0]].new_value().map(normalize)
                != record.new_value().map(normalize)
            {
                located.obstacle = Some(Obstacle::Contested);
            }
        }
        let mut passed = BTreeSet::new();
        for index in passes {
            let mut on_line = self.on_line(records[index].line);
            let (Some(assertion), None) = (on_line.next(), on_line.next()) else {
                continue;
            };
            passed.insert(assertion);
            // It passed for one test of this run and not for another.
            let contested = found.get_mut(&Place::Assertion(assertion));
            if let Some(located) =
                contested.filter(|located| records[located.records[0]].line == records[index].line)
            {
                located.records.push(index);
                located.obstacle = Some(Obstacle::Contested);
            }
        }
        (found, passed)
    }

    fn on_line(&self, line: u32) -> impl Iterator<Item = usize> {
        let after = self
            .assertions
            .partition_point(|assertion| *assertion.lines.start() <= line);
        (0..after)
            .rev()
            .take_while(move |&index| self.assertions[index].lines.contains(&line))
    }

    fn on_its_line(&self, record: &Record) -> Result<usize, Obstacle> {
        let (old, expression) = (
            squeezed(record.old_value()),
            record.metadata("expression").map(expression_key),
        );
        let mut found: Vec<_> = self
            .on_line(record.line)
            .filter(|&index| self.assertions[index].value == old)
            .collect();
        // Alone on its line, its expression need not match: a macro of the user's may have supplied that.
        if found.len() > 1 {
            found.retain(|&index| {
                expression.as_ref().is_none_or(|expression| {
                    self.assertions[index].expressions.contains(expression)
                })
            });
        }
        match found[..] {
            [only] => Ok(only),
            [] if self.on_line(record.line).next().is_none() => Err(Obstacle::Wrapped),
            [] => Err(Obstacle::Gone),
            _ => Err(Obstacle::Twins),
        }
    }

    fn anywhere<'r>(
        &self,
        record: &Record,
        run: impl Iterator<Item = &'r Record>,
    ) -> Result<usize, Obstacle> {
        let twins = self.twins(record, record.old_value());
        match (record.covsnap, &twins[..]) {
            (_, []) => Err(Obstacle::Gone),
            (Some(anchor), _) => twins
                .get(anchor.twin)
                .copied()
                .filter(|_| anchor.twins == twins.len())
                .ok_or(Obstacle::Twins),
            (None, _) => {
                // Where all the twins failed, their order tells them apart.
                let is_twin = |other: &&Record| {
                    other.old_value() == record.old_value()
                        && other.metadata("expression") == record.metadata("expression")
                        && other.name().map(base_name) == record.name().map(base_name)
                };
                let lines: BTreeSet<_> = run.filter(is_twin).map(|other| other.line).collect();
                twins
                    .get(lines.range(..record.line).count())
                    .copied()
                    .filter(|_| lines.len() == twins.len())
                    .ok_or(Obstacle::Twins)
            }
        }
    }

    /// The assertions with a record's function and expression, and this value.
    fn twins(&self, record: &Record, value: &str) -> Vec<usize> {
        let (value, expression) = (
            squeezed(value),
            record
                .metadata("expression")
                .map(expression_key)
                .unwrap_or_default(),
        );
        let in_function = |&index: &usize| {
            self.assertions[index]
                .function
                .zip(record.name())
                .is_none_or(|(function, name)| function == base_name(name))
        };
        self.by_key
            .get(&(&*value, &*expression))
            .into_iter()
            .flatten()
            .copied()
            .filter(in_function)
            .collect()
    }

    /// How a record can find this assertion again after an edit.
    pub(super) fn anchor(&self, record: &Record, assertion: usize) -> Anchor {
        let twins = self.twins(record, record.old_value());
        Anchor {
            id: record.id(),
            twin: twins
                .iter()
                .position(|&twin| twin == assertion)
                .unwrap_or(usize::MAX),
            twins: twins.len(),
        }
    }
}
