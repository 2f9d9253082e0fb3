//! Running the tests several times, to find those that cannot be relied on.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::judge::AssertionChecker;
use super::tally::CounterSums;
use super::{Built, Collector, CoverageRunner, MeasureOptions};
use crate::coverage::{Report, ReportOptions, Settings};
use crate::harness::{Reporter, Status, TestId};
use crate::run::options::TestOptions;
use crate::run::session::Verdict;
use crate::system::{Error, Result};

/// A test's binary and name.
type Name = (String, String);
/// For each file, ranges of lines.
type Lines = Vec<(String, Vec<RangeInclusive<u32>>)>;

#[non_exhaustive]
pub struct Audit {
    pub assertion_free: Vec<Name>,
    /// Each with how often it passed.
    pub flaky: Vec<(Name, usize)>,
    pub always_failing: Vec<Name>,
    /// Run in some repeats and not in others.
    pub varying_lines: Lines,
    /// Run only by tests that assert nothing.
    pub unchecked_lines: Lines,
    /// Leaving aside the flaky and the assertion-free.
    pub verdict: Verdict,
}

type Covered = BTreeSet<(String, u32)>;

impl<'a> CoverageRunner<'a> {
    /// `tests` must isolate each test.
    pub fn audit(
        &self,
        tests: &'a TestOptions,
        repeats: usize,
        reporter: &mut dyn Reporter,
    ) -> Result<Audit> {
        let (options, settings) = (MeasureOptions::default(), Settings::load(self.workspace)?);
        let mut session = self.session(&tests.cargo, &options, false)?;
        let mut build = session.build(|builder| builder.tests())?;
        build
            .suites
            .retain(|suite| suite.protocol != crate::build::Protocol::Rustdoc);
        let built = Built::new(&session, &build).ok_or(Error::Build)?;
        let (mut code, harness) = (built.read_code()?, session.tests(tests));
        let chosen = harness.choose(&build, &[&Collector::new(&built, &tests.harness, None)?])?;

        let mut statuses: BTreeMap<TestId, Vec<Status>> = BTreeMap::new();
        let (mut tallies, mut checked, mut verdict) =
            (Vec::new(), built.compile_time_tally()?, Verdict::Passed);
        let judge =
            AssertionChecker::new(&code, self.workspace.root.clone(), &tests.harness.assertion);
        for _ in 0..repeats {
            let collector = Collector::new(&built, &tests.harness, Some(&judge))?.keeping_each();
            let summary = harness.run(&chosen.listings, &[&collector], reporter)?;
            let (mut gathered, loose) = (collector.finish()?, built.loose_tally()?);
            let asserting = gathered
                .each
                .into_iter()
                .filter(|(id, _)| summary.statuses.get(id) != Some(&Status::Invalid));
            asserting
                .map(|(_, tally)| tally)
                .chain([loose.clone()])
                .for_each(|tally| checked.add(tally));
            gathered.total.add(loose);
            tallies.push(gathered.total);
            verdict = harness.verdict(&chosen, &summary, 0);
            summary
                .statuses
                .into_iter()
                .for_each(|(id, status)| statuses.entry(id).or_default().push(status));
        }
        drop(judge);

        let mut covered = |tally: &CounterSums| -> Result<Covered> {
            built.complete(&mut code, tally)?;
            code.bodies = code.catalog.bodies();
            code.add(tally, self.host)?;
            let run = built.run_of(&code, false)?;
            let report = Report::new(
                &run,
                self.workspace,
                &settings,
                &ReportOptions::default(),
                self.host,
            )?;
            let lines = report.files.iter().flat_map(|file| {
                file.lines
                    .iter()
                    .filter(|&&(_, count)| count > 0)
                    .map(|&(line, _)| (file.path.clone(), line))
            });
            Ok(lines.collect())
        };
        let (each, checked) = (
            tallies
                .iter()
                .map(&mut covered)
                .collect::<Result<Vec<_>>>()?,
            covered(&checked)?,
        );
        let ever: Covered = each.iter().flatten().cloned().collect();

        let passes = |statuses: &[Status]| {
            statuses
                .iter()
                .filter(|status| {
                    matches!(status, Status::Passed | Status::Invalid | Status::Ignored)
                })
                .count()
        };
        let named = |id: &TestId| (id.binary.clone(), id.name.clone());
        let having = |wanted: &dyn Fn(&[Status]) -> bool| {
            statuses
                .iter()
                .filter(|(_, all)| wanted(all))
                .collect::<Vec<_>>()
        };
        let is_flaky =
            |all: &[Status]| all.contains(&Status::Flaky) || (1..all.len()).contains(&passes(all));
        let always_failing: Vec<_> = having(&|all| passes(all) == 0 && !is_flaky(all))
            .into_iter()
            .map(|(id, _)| named(id))
            .collect();
        Ok(Audit {
            assertion_free: having(&|all| {
                all.contains(&Status::Invalid) && !all.contains(&Status::Passed)
            })
            .into_iter()
            .map(|(id, _)| named(id))
            .collect(),
            flaky: having(&is_flaky)
                .into_iter()
                .map(|(id, all)| (named(id), passes(all)))
                .collect(),
            varying_lines: by_file(
                ever.iter()
                    .filter(|&line| each.iter().any(|covered| !covered.contains(line))),
            ),
            unchecked_lines: by_file(ever.difference(&checked)),
            verdict: if always_failing.is_empty() {
                verdict
            } else {
                Verdict::Failed
            },
            always_failing,
        })
    }
}

fn by_file<'a>(lines: impl Iterator<Item = &'a (String, u32)>) -> Lines {
    let lines: Vec<_> = lines.collect();
    let files = lines.chunk_by(|a, b| a.0 == b.0).map(|file| {
        (
            file[0].0.clone(),
            file.chunk_by(|a, b| a.1 + 1 == b.1)
                .map(|run| run[0].1..=run[run.len() - 1].1)
                .collect(),
        )
    });
    files.collect()
}
