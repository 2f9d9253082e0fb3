//! The steps of a run that records what each test ran, and can spare the tests that no change affects.
//!
//! `cargo cov` and `cargo snap` run the tests in their own ways, between [`Recording::choose`] and
//! [`Chosen::finish`].

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::built_code::read_built_code;
use super::collector::Gathered;
use super::instrumented_build::InstrumentedBuild;
use super::project_state::ProjectReader;
use crate::affected::{
    AffectedTest, BuiltCode, CarriedTests, Impact, Index, IndexBuilder, Observations, Project,
    ReadRecorder, Setting, test_ids,
};
use crate::coverage::Run;
use crate::harness::{Listing, Summary, TestId};
use crate::profiles::{MeasuredCode, Sources, was_saved_since};
use crate::run::options::TestOptions;
use crate::run::session::TestRunner;
use crate::system::{Digest, Host, Result, Stored, os, paths};
use crate::workspace::Tool;

/// A user sets this variable to 0 for tests that cannot run under seccomp.
const OBSERVES_READS: &str = "COVSNAP_OBSERVE_READS";

/// What a recording is for.
pub(crate) struct Purpose<'a> {
    /// Each tool has an index of its own.
    pub(crate) tool: Tool,
    /// Whether to spare the tests that no change affects.
    pub(crate) only_affected: bool,
    /// The paths that this run's reports go to.
    pub(crate) outputs: &'a [PathBuf],
    /// The tool's own options that bear on a verdict, in any words.
    pub(crate) flags: String,
}

/// A recorded run whose tests have not been chosen yet.
pub(crate) struct Recording<'a> {
    built: &'a InstrumentedBuild<'a>,
    sources: Sources<'a>,
    project: Project,
    index_path: PathBuf,
    /// It is present if there is an earlier index to compare with.
    impact: Option<Impact>,
    /// Why reads cannot be observed, if they were to be.
    unobserved: Option<String>,
    /// If so, the text that we read may not be the text that was compiled.
    was_saved_during_build: bool,
}

/// A recorded run whose tests are chosen.
pub(crate) struct Chosen<'a> {
    recording: Recording<'a>,
    code: BuiltCode,
    carried: Option<CarriedTests>,
    /// The tests that are to run.
    affected: Vec<AffectedTest>,
}

/// What running the chosen tests gave.
pub(crate) struct Results<'a> {
    pub(crate) listings: &'a [Listing<'a>],
    pub(crate) summary: &'a Summary,
    pub(crate) gathered: Gathered,
    pub(crate) reads: Option<&'a ReadRecorder>,
    /// The tests that must run again though the harness passed them.
    pub(crate) failed: BTreeSet<TestId>,
}

impl<'a> Recording<'a> {
    /// Reads the project and the earlier index, and compares their settings and files.
    pub(crate) fn open(
        built: &'a InstrumentedBuild<'a>,
        harness: &TestRunner<'_>,
        tests: &TestOptions,
        purpose: &Purpose<'_>,
    ) -> Result<Self> {
        let workspace = built.session.workspace;
        let index_path = Index::path(workspace, purpose.tool);
        let (loaded, sources) = rayon::join(
            || Index::load_from(&index_path),
            || Sources::read(workspace),
        );
        // Observing slows each test down, and is of use only for sparing tests.
        let observing = purpose.only_affected.then(|| can_observe_reads(built));
        let observes_reads = matches!(observing, Some(Ok(())));
        let earlier = loaded.as_ref().ok().and_then(Option::as_ref);
        let reader = ProjectReader {
            built,
            harness,
            earlier: earlier.map(|index| &index.state),
            observes_reads,
            needs_data: !observes_reads || earlier.is_some_and(Index::has_unobserved_tests),
        };
        let project = reader.read(&sources, purpose.outputs, &purpose.flags)?;
        let was_saved_during_build = project.texts.keys().any(|key| {
            let path = paths::normalize(&workspace.repository.join(key));
            was_saved_since(&path, built.session.began)
        });

        let mut impact = None;
        if purpose.only_affected
            && let Some(index) = usable(loaded, built.session.host)
        {
            let assessed = impact.insert(Impact::assess(index, &project, &workspace.repository));
            if tests.harness.requires_assertions() {
                assessed.follow_texts(&project);
            }
        }
        Ok(Self {
            built,
            sources,
            project,
            index_path,
            impact,
            unobserved: observing.and_then(Result::err),
            was_saved_during_build,
        })
    }

    /// The recorded run, if nothing has changed and these are exactly its tests.
    pub(super) fn unchanged_run(&self, listings: &[Listing<'_>]) -> Option<Run> {
        self.impact.as_ref()?.unchanged_run(listings)
    }

    pub(super) fn read_code(&self) -> Result<MeasuredCode<'a>> {
        MeasuredCode::with_sources(self.sources.clone(), &self.built.binaries())
    }

    /// The check that records each test's reads, if they are observed.
    pub(crate) fn read_recorder(&self) -> Option<ReadRecorder> {
        let workspace = self.built.session.workspace;
        let is_wanted = self.project.state.observes_reads;
        is_wanted.then(|| ReadRecorder::new(workspace, self.built.binaries()))
    }

    /// The tests that [`Self::choose`] would leave to run.
    pub(crate) fn affected_tests(self, listings: &mut [Listing<'_>]) -> Result<Vec<AffectedTest>> {
        if self.unchanged_run(listings).is_some() {
            return Ok(Vec::new());
        }
        let code = self.read_code()?;
        Ok(self.choose(&code, listings).affected)
    }

    /// Takes the tests that need not run out of `listings`.
    pub(crate) fn choose(
        mut self,
        code: &MeasuredCode<'_>,
        listings: &mut [Listing<'_>],
    ) -> Chosen<'a> {
        let built_code = read_built_code(self.built, code);
        let (carried, affected) = match self.impact.take() {
            Some(mut impact) => {
                let workspace = self.built.session.workspace;
                impact.follow_code(&built_code, &code.bodies, &self.project, workspace);
                let (carried, affected) = CarriedTests::take_from(listings, impact);
                (Some(carried), affected)
            }
            None => (
                None,
                test_ids(listings).map(AffectedTest::unrecorded).collect(),
            ),
        };
        Chosen {
            recording: self,
            code: built_code,
            carried,
            affected,
        }
    }
}

impl Chosen<'_> {
    /// Tells the user how many tests run, and why.
    pub(crate) fn explain(&self) {
        let Some(carried) = &self.carried else {
            return;
        };
        let mut note = carried.explain(&self.affected);
        if let Some(cause) = &self.recording.unobserved
            && !self.affected.is_empty()
        {
            note.push_str(&format!(
                "\n  the files that each test reads are not known: {cause}"
            ));
        }
        self.recording.built.session.host.note(&note);
    }

    /// Adds the carried counts to `code`, has `count` make the run, and stores the new index.
    ///
    /// `count` gets the counters of the tests that ran.
    pub(crate) fn finish<'c>(
        mut self,
        code: &mut MeasuredCode<'c>,
        results: Results<'_>,
        count: impl FnOnce(&mut MeasuredCode<'c>, &Gathered) -> Result<(Run, Keep)>,
    ) -> Result<Run> {
        let built = self.recording.built;
        let session = built.session;
        let mut gathered = results.gathered;
        let compile_time = built.compile_time_sums()?;
        let loose = built.take_loose_sums()?;
        let ran_outside_tests = !loose.binaries.is_empty();
        gathered.total.add(compile_time.clone());
        gathered.total.add(loose);
        built.load_other_binaries(code, &gathered.total)?;

        let project = &self.recording.project;
        let workspace = session.workspace;
        let mut index = IndexBuilder::new(workspace, &self.code, &project.state, &code.bodies);
        if let Some(carried) = self.carried.take() {
            carried.add_to(&mut index, &mut code.bodies, &self.code, project, workspace);
        }
        let observed = Observations {
            summary: results.summary,
            sums: &gathered.by_test,
            reads: &results.reads.map(ReadRecorder::finish).unwrap_or_default(),
            has_loose_profiles: ran_outside_tests,
        };
        index.add_finished_tests(code, results.listings, &observed)?;
        index.add_compile_time(code.evaluate(&compile_time)?);
        index.fail(&results.failed);
        if ran_outside_tests {
            session.host.note(
                "a program ran without its test's environment, so what it ran is counted, but for no test",
            );
        }

        let (run, keep) = count(code, &gathered)?;
        if keep == Keep::NewIndex {
            let mut index = index.finish(&code.bodies, project, &run);
            if self.recording.was_saved_during_build {
                let mark = Setting::FileSavedDuringRun.key();
                index.state.settings.insert(mark, Digest::of(""));
            }
            index.store(&self.recording.index_path)?;
        }
        Ok(run)
    }
}

/// Which index a run leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    NewIndex,
    /// The filters matched no test.
    EarlierIndex,
}

/// The earlier index. If there is none to use, this says why.
fn usable(loaded: Result<Option<Index>>, host: &dyn Host) -> Option<Index> {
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

/// Checks that what the tests read can be observed. The error says why it cannot.
fn can_observe_reads(built: &InstrumentedBuild<'_>) -> Result<(), String> {
    if std::env::var_os(OBSERVES_READS).is_some_and(|value| value == "0") {
        return Err(format!("{OBSERVES_READS} is 0"));
    }
    os::can_observe()?;
    let has_runner = built.build.suites.iter().any(|suite| {
        let binary = suite.executable.as_ref();
        binary.is_some_and(|binary| suite.command.len() > 1 || *binary != suite.command[0])
    });
    if has_runner || !built.session.toolchain.builds_for_our_processor() {
        return Err("the tests have a runner, or are for another processor".to_owned());
    }
    Ok(())
}
