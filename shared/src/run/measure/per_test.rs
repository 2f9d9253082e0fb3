//! A run that records what each test ran, and that can skip the tests that no change affects.

use super::collector::{Gathered, ProfileCollector};
use super::instrumented_build::InstrumentedBuild;
use super::measured::selection_after;
use super::options::MeasureOptions;
use super::project_state::ProjectReader;
use crate::affected::{
    CarriedTests, Impact, Index, IndexBuilder, Project, Setting, parse_edited, test_ids,
};
use crate::coverage::{Run, Selection};
use crate::harness::{Listing, Reporter, Summary};
use crate::profiles::{MeasuredCode, Sources, was_saved_since};
use crate::run::options::TestOptions;
use crate::run::session::{ChosenTests, TestRunner};
use crate::system::text::counted;
use crate::system::{Digest, Result, Stored, paths};

/// A run with `--per-test` or `--affected`.
pub(super) struct PerTestRun<'a> {
    pub(super) built: &'a InstrumentedBuild<'a>,
    pub(super) harness: &'a TestRunner<'a>,
    pub(super) tests: &'a TestOptions,
    pub(super) options: &'a MeasureOptions,
    /// The tests that the user chose, unless that is all of them.
    pub(super) selection: Option<Selection>,
}

/// What running the tests gave.
struct TestResults {
    summary: Summary,
    gathered: Gathered,
}

impl PerTestRun<'_> {
    /// Runs the tests and stores the new index. Tests that need not run are taken out of `chosen`.
    pub(super) fn run(
        &self,
        chosen: &mut ChosenTests<'_>,
        reporter: &mut dyn Reporter,
    ) -> Result<(Run, Summary)> {
        let listings = chosen.listings.as_mut_slice();
        let workspace = self.built.session.workspace;
        let host = self.built.session.host;
        let (loaded, sources) = rayon::join(|| Index::load(workspace), || Sources::read(workspace));
        let project = self.read_project(&sources, &loaded)?;

        let earlier = self.index_to_compare_with(loaded);
        let edited;
        let mut impact = None;
        if let Some(index) = &earlier {
            edited = parse_edited(index, &project.texts);
            let assessed = Impact::assess(index, &project, &edited);
            if let Some(run) = assessed.unchanged_run(listings) {
                let tests = counted(test_ids(listings).count(), "test");
                host.note(&format!(
                    "nothing has changed, so none of the {tests} is run"
                ));
                let summary = self.harness.run(&[], &[], reporter)?;
                return Ok((run, summary));
            }
            impact = Some(assessed);
        }

        let mut code = MeasuredCode::with_sources(sources.clone(), &self.built.binaries())?;
        let carried = impact
            .map(|impact| CarriedTests::take_from(listings, impact, &code.bodies, workspace, host));
        let mut results = self.run_tests(&code, listings, reporter)?;
        let new_index = self.index_tests(&mut code, carried, listings, &mut results)?;

        let mut run = self.built.count(&mut code, &results.gathered.total)?;
        run.branches = self.options.branches;
        run.set_selection(selection_after(self.selection.clone(), &results.summary));
        if !self.harness.matched_nothing(chosen, &results.summary) {
            self.store_index(new_index, &code, project, &run)?;
        }
        Ok((run, results.summary))
    }

    fn read_project<'s>(
        &self,
        sources: &'s Sources<'_>,
        loaded: &Result<Option<Index>>,
    ) -> Result<Project<'s>> {
        let earlier = match loaded {
            Ok(Some(index)) => Some(&index.state),
            Ok(None) | Err(_) => None,
        };
        let reader = ProjectReader {
            built: self.built,
            harness: self.harness,
            earlier,
        };
        reader.read(sources, &self.options.outputs)
    }

    /// The earlier index, if only affected tests are to run. If it is unusable, this says why.
    fn index_to_compare_with(&self, loaded: Result<Option<Index>>) -> Option<Index> {
        if !self.options.affected {
            return None;
        }
        let host = self.built.session.host;
        match loaded {
            Ok(Some(index)) => return Some(index),
            Ok(None) => host.note("running all tests, because none has been recorded yet"),
            Err(error) => {
                let message = error.to_string();
                let without_help = message.lines().next().unwrap_or_default();
                host.note(&format!("running all tests: {without_help}"));
            }
        }
        None
    }

    fn run_tests(
        &self,
        code: &MeasuredCode<'_>,
        listings: &[Listing<'_>],
        reporter: &mut dyn Reporter,
    ) -> Result<TestResults> {
        let assertions = self.built.assertion_checker(code, self.tests);
        let collector =
            ProfileCollector::new(self.built, &self.tests.harness, assertions.as_ref())?
                .keeping_each_test();
        let summary = self.harness.run(listings, &[&collector], reporter)?;
        let gathered = collector.finish()?;
        Ok(TestResults { summary, gathered })
    }

    /// Starts the new index with the carried tests, the tests that ran and the proc macros.
    ///
    /// The carried counts are also added to `code`, and the counters of no test to the total.
    fn index_tests(
        &self,
        code: &mut MeasuredCode<'_>,
        carried: Option<CarriedTests<'_>>,
        listings: &[Listing<'_>],
        results: &mut TestResults,
    ) -> Result<IndexBuilder<'_>> {
        let session = self.built.session;
        let Gathered { total, by_test, .. } = &mut results.gathered;
        let compile_time = self.built.compile_time_sums()?;
        let loose = self.built.take_loose_sums()?;
        let ran_outside_tests = !loose.binaries.is_empty();
        total.add(compile_time.clone());
        total.add(loose);
        self.built.load_other_binaries(code, total)?;

        let mut index = IndexBuilder::new(session.workspace, self.built.binaries(), &code.bodies);
        if let Some(carried) = carried {
            carried.add_to(&mut index, &mut code.bodies);
        }
        index.add_finished_tests(code, listings, &results.summary, by_test)?;
        index.add_compile_time(code.evaluate(&compile_time)?);
        if ran_outside_tests {
            session.host.note(
                "a program ran without its test's environment, so what it ran is counted, but for no test",
            );
            index.mark_all_opaque();
        }
        Ok(index)
    }

    fn store_index(
        &self,
        index: IndexBuilder<'_>,
        code: &MeasuredCode<'_>,
        mut project: Project<'_>,
        run: &Run,
    ) -> Result<()> {
        let session = self.built.session;
        let was_saved = |key: &String| {
            let path = paths::normalize(&session.workspace.repository.join(key));
            was_saved_since(&path, session.began)
        };
        // The text that we read may then not be the text that was compiled.
        if project.texts.keys().any(was_saved) {
            let mark = Setting::FileSavedDuringRun.key();
            project.state.settings.insert(mark, Digest::of(""));
        }
        let index = index.finish(&code.bodies, project, run);
        index.store(&Index::path(session.workspace))
    }
}
