//! Measures each test alone, for `--per-test` and `--affected`.

use std::collections::BTreeSet;

use super::collector::ProfileCollector;
use super::instrumented_build::InstrumentedBuild;
use super::measured::selection_after;
use super::options::MeasureOptions;
use super::recording::{Keep, Purpose, Recording, Results};
use crate::affected::{AffectedTest, test_ids};
use crate::coverage::{Run, Selection};
use crate::harness::{Check, Listing, Reporter, Summary};
use crate::run::options::TestOptions;
use crate::run::session::{ChosenTests, TestRunner};
use crate::system::Result;
use crate::system::text::counted;
use crate::workspace::Tool;

/// A run with `--per-test` or `--affected`.
pub(super) struct PerTestRun<'a> {
    pub(super) built: &'a InstrumentedBuild<'a>,
    pub(super) harness: &'a TestRunner<'a>,
    pub(super) tests: &'a TestOptions,
    pub(super) options: &'a MeasureOptions,
}

impl<'a> PerTestRun<'a> {
    /// Runs the tests and stores the new index. Tests that need not run are taken out of `tests`.
    ///
    /// `selection` is the tests that the user chose, unless that is all of them.
    pub(super) fn run(
        &self,
        tests: &mut ChosenTests<'_>,
        selection: Option<Selection>,
        reporter: &mut dyn Reporter,
    ) -> Result<(Run, Summary)> {
        let recording = self.open()?;
        if let Some(run) = recording.unchanged_run(&tests.listings) {
            let all = counted(test_ids(&tests.listings).count(), "test");
            let note = format!("nothing has changed, so none of the {all} is run");
            self.built.session.host.note(&note);
            return Ok((run, self.harness.run(&[], &[], reporter)?));
        }

        let mut code = recording.read_code()?;
        let reads = recording.read_recorder();
        let chosen = recording.choose(&code, &mut tests.listings);
        chosen.explain();

        let assertions = self.built.assertion_checker(&code, self.tests);
        let collector =
            ProfileCollector::new(self.built, &self.tests.harness, assertions.as_ref())?
                .keeping_each_test();
        let mut checks: Vec<&dyn Check> = vec![&collector];
        if let Some(reads) = &reads {
            checks.push(reads);
        }
        let summary = self.harness.run(&tests.listings, &checks, reporter)?;
        let results = Results {
            listings: &tests.listings,
            summary: &summary,
            gathered: collector.finish()?,
            reads: reads.as_ref(),
            failed: BTreeSet::new(),
        };
        drop(collector);
        drop(assertions);

        let run = chosen.finish(&mut code, results, |code, gathered| {
            let mut run = self.built.count(code, &gathered.total)?;
            run.branches = self.options.branches;
            run.set_selection(selection_after(selection, &summary));
            match self.harness.matched_nothing(tests, &summary) {
                true => Ok((run, Keep::EarlierIndex)),
                false => Ok((run, Keep::NewIndex)),
            }
        })?;
        Ok((run, summary))
    }

    /// The tests that [`Self::run`] would run. This runs none, and leaves the index as it is.
    pub(super) fn affected(&self, listings: &mut [Listing<'_>]) -> Result<Vec<AffectedTest>> {
        self.open()?.affected_tests(listings)
    }

    fn open(&self) -> Result<Recording<'a>> {
        let purpose = Purpose {
            tool: Tool::Cov,
            only_affected: self.options.affected,
            outputs: &self.options.outputs,
            flags: String::new(),
        };
        Recording::open(self.built, self.harness, self.tests, &purpose)
    }
}
