//! Runs the tests so that every mismatch is written down, and then finds what was written.
//!
//! The tests pass whatever they see, so those files are the only sign of a mismatch. If one is
//! missed, the command wrongly exits with 0.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::affected::{open_recording, tests_with_mismatches};
use super::backup::Backup;
use super::collect::collect_pending;
use super::config::Update;
use super::context::RunContext;
use super::effects::{EffectsRecorder, compare_effects};
use super::evidence::gather_evidence;
use super::failures::Failures;
use super::glob_filter::warn_of_idle_filters;
use super::insta_check::{InstaCheck, Mode};
use super::narrowing::{keep_tests_of_conflicts, may_narrow};
use super::nextest::{self, TestResults};
use super::observed::{Mismatch, Observed};
use super::other_libraries::StopCheck;
use super::reruns::Reruns;
use crate::affected::ReadRecorder;
use crate::coverage::Run;
use crate::harness::{Check, Reporter};
use crate::profiles::changed_lines_run;
use crate::run::measure::{InstrumentedBuild, Keep, ProfileCollector, Recording, Results};
use crate::run::session::{ChosenTests, TestRunner, Verdict};
use crate::snapshot::{
    CauseStore, Decided, Decision, Evidence, MoveStore, Pending, SavedMismatches, Snapshot, Step,
    Unused, decide, find_unused, possible_origins,
};
use crate::system::{Result, Stored};

/// What a run of the tests found.
#[non_exhaustive]
pub struct Collected {
    /// This run's mismatches, as they were before any was accepted.
    pub pending: Pending,
    /// The mismatches that the run accepted because its options said to.
    pub accepted: Decided,
    /// Mismatches that left nothing to accept, each as its place and the reason.
    pub unrepairable: Vec<String>,
    /// The number of other snapshots that are still pending from earlier runs.
    pub earlier: usize,
    /// The snapshots that no test referred to, if the run was asked to find them.
    pub unused: Unused,
    /// How the tests went, leaving aside those that failed only because of a mismatch.
    pub verdict: Verdict,
    /// The names of the tests that failed for another reason than a mismatch. Those that nextest
    /// ran are not known.
    pub failed_tests: Vec<String>,
    /// The snapshot files that the tests referred to.
    pub(super) referenced: BTreeSet<PathBuf>,
    /// The files that rustc read.
    pub(super) sources: BTreeSet<PathBuf>,
}

/// Runs the tests that have been built.
pub(super) fn run(context: &RunContext<'_>, reporter: &mut dyn Reporter) -> Result<Collected> {
    let workspace = context.session.workspace;
    let options = context.options;
    let mut backup = Backup::take(context)?;

    // An instrumented build gets one more check, which reads the counters of each process.
    let built = InstrumentedBuild::new(context.session, context.build);
    let mut code = built
        .as_ref()
        .map(InstrumentedBuild::read_code)
        .transpose()?;
    let assertion_checker = match (&built, &code) {
        (Some(built), Some(code)) => built.assertion_checker(code, context.tests),
        _ => None,
    };
    let mut collector = match &built {
        Some(built) => Some(ProfileCollector::new(
            built,
            &context.tests.harness,
            assertion_checker.as_ref(),
        )?),
        None => None,
    };
    if options.why.is_some() || options.affected {
        collector = collector.map(ProfileCollector::keeping_each_test);
    }
    let mut other_checks: Vec<&dyn Check> = Vec::new();
    if let Some(collector) = &collector {
        other_checks.push(collector);
    }

    let harness = context.session.tests(context.tests);
    let recording = match &built {
        Some(built) if options.affected => Some(open_recording(context, built, &harness)?),
        _ => None,
    };
    let reads = recording.as_ref().and_then(Recording::read_recorder);
    let insta = InstaCheck::new(context, Mode::Collect)?;
    let mut chosen = harness.choose(context.build, &[&other_checks[..], &[&insta]].concat())?;
    if may_narrow(options) {
        keep_tests_of_conflicts(context, &mut chosen.listings);
    }
    let recorded = recording.zip(code.as_ref()).map(|(recording, code)| {
        let recorded = recording.choose(code, &mut chosen.listings);
        recorded.explain();
        recorded
    });
    let checks = Checks {
        others: &other_checks,
        insta,
        reads: reads.as_ref(),
    };
    let executed = execute(context, &harness, chosen, checks, &mut backup, reporter)?;
    let mut found = collect_pending(context, &executed.observed, &backup)?;

    let gathered = match &collector {
        Some(collector) if options.why.is_some() || options.affected => Some(collector.finish()?),
        _ => None,
    };
    let changed_lines = match (&options.why, &code, &gathered) {
        (Some(base), Some(code), Some(gathered)) => {
            changed_lines_run(code, &gathered.by_test, base, workspace)?
        }
        _ => HashMap::new(),
    };
    executed.find_renames(context, &mut found.pending.snapshots)?;
    found.set_changed_lines(&changed_lines);
    let mut failures = executed.failures();
    found.mark_failures(&mut failures, &executed.observed);
    warn_of_idle_filters(context, &executed.observed);
    CauseStore::new(workspace).save(&found.pending.snapshots)?;

    let saved = match &options.save {
        Some(path) => Some((
            path,
            SavedMismatches::read(&workspace.root, &found.pending)?,
        )),
        None => None,
    };

    let rewrites = backup.forced_rewrites(&executed.observed)?;
    let accepted = accept_as_asked(context, &found.pending, rewrites)?;
    let mismatches = &executed.observed.mismatches;
    let all_accepted = accepted.done.len() == found.pending.snapshots.len();
    let unrepairable: Vec<String> = if mismatches.is_empty() && all_accepted {
        executed
            .reruns(context, &other_checks)
            .find_hidden_mismatches(&executed.observed)?
    } else {
        mismatches.iter().map(Mismatch::describe).collect()
    };
    backup.restore()?;
    if let Some((path, mut saved)) = saved {
        saved.left_out.extend(unrepairable.iter().cloned());
        saved.store(path)?;
    }

    drop(collector);
    drop(assertion_checker);
    if let (Some(recorded), Some(code), Some(gathered)) = (recorded, &mut code, gathered) {
        let listings = &executed.chosen.listings;
        let summary = &executed.results.summary;
        let is_all_found = unrepairable.is_empty();
        let results = Results {
            listings,
            summary,
            gathered,
            reads: reads.as_ref(),
            failed: tests_with_mismatches(&found, is_all_found, &executed.observed, listings),
        };
        let keep = match harness.matched_nothing(&executed.chosen, summary) {
            true => Keep::EarlierIndex,
            false => Keep::NewIndex,
        };
        recorded.finish(code, results, |_, _| Ok((Run::default(), keep)))?;
    }

    let mut unused = executed.unused_snapshots(context);
    if options.find_renames {
        let origins = found.pending.snapshots.iter().flat_map(|it| &it.moved_from);
        let moved: BTreeSet<_> = origins.map(|it| it.path.as_path()).collect();
        unused.retain(|path| !moved.contains(path));
    }
    Ok(Collected {
        referenced: executed.observed.references().cloned().collect(),
        sources: context.sources().clone(),
        pending: found.pending,
        accepted,
        unrepairable,
        earlier: found.earlier,
        unused,
        verdict: executed.verdict(context, &harness),
        failed_tests: failures.failed.iter().map(|it| it.name.clone()).collect(),
    })
}

/// The tests that were run, and what came of it.
struct Executed<'a> {
    chosen: ChosenTests<'a>,
    results: TestResults,
    observed: Observed,
}

/// The checks of a run, in the order in which they prepare a process.
struct Checks<'a> {
    others: &'a [&'a dyn Check],
    insta: InstaCheck<'a>,
    reads: Option<&'a ReadRecorder>,
}

/// Runs the tests, and then again those that need it, until every mismatch is in a pending file.
fn execute<'a>(
    context: &RunContext<'a>,
    harness: &TestRunner<'_>,
    chosen: ChosenTests<'a>,
    checks: Checks<'_>,
    backup: &mut Backup<'_>,
    reporter: &mut dyn Reporter,
) -> Result<Executed<'a>> {
    let Checks {
        others: other_checks,
        insta,
        reads,
    } = checks;
    let stops = StopCheck::new(context);
    let mut checks = [other_checks, &[&insta, &stops]].concat();
    if let Some(reads) = reads {
        checks.push(reads);
    }
    let listings = &chosen.listings;

    let mut recorder = EffectsRecorder::new(reporter);
    let results = match &context.options.nextest {
        Some(args) if !context.tests.cargo.only_doctests() => nextest::run(
            context,
            args,
            harness,
            listings,
            &checks,
            &insta,
            &mut recorder,
        ),
        _ => harness
            .run(listings, &checks, &mut recorder)
            .map(TestResults::without_nextest),
    };
    // Even a run that ended in an error may have written files, which the backup must know of.
    let mut observed = insta.into_observed();
    backup.watch(context.reachable_pending_files(&observed));
    let mut results = results?;

    let reruns = Reruns {
        context,
        listings,
        other_checks,
    };
    reruns.rerun_shared_names(&mut observed)?;
    reruns.rerun_unclear_writers(&mut observed, backup)?;
    reruns.rerun_stopped_doctests(&mut observed)?;
    stops.collect(&reruns, &mut results.summary, &mut observed)?;
    compare_effects(
        context.session.workspace,
        context.finder.pending_folder,
        listings,
        &recorder.effects,
        &mut observed,
    )?;
    backup.watch(context.reachable_pending_files(&observed));
    Ok(Executed {
        chosen,
        results,
        observed,
    })
}

impl Executed<'_> {
    fn reruns<'a>(
        &'a self,
        context: &'a RunContext<'a>,
        other_checks: &'a [&'a dyn Check],
    ) -> Reruns<'a> {
        Reruns {
            context,
            listings: &self.chosen.listings,
            other_checks,
        }
    }

    /// The tests that failed for another reason than a mismatch.
    fn failures(&self) -> Failures<'_> {
        let mismatches = &self.observed.mismatches;
        let mut failures = Failures::of(&self.results.summary);
        failures
            .failed
            .retain(|&test| mismatches.iter().all(|mismatch| mismatch.test != *test));
        failures
    }

    fn unused_snapshots(&self, context: &RunContext<'_>) -> Unused {
        if !context.options.find_unused {
            return Unused::default();
        }
        find_unused(context.finder, &self.evidence(context))
    }

    /// Only a snapshot that no test can use any more can be the old file of a new one.
    fn find_renames(&self, context: &RunContext<'_>, snapshots: &mut [Snapshot]) -> Result<()> {
        let mut unused = Vec::new();
        let may_search = context.options.find_renames && !context.options.affected;
        if may_search && snapshots.iter().any(Snapshot::is_new_file) {
            unused = possible_origins(context.finder, &self.evidence(context));
        }
        let referenced = self.observed.references().collect();
        MoveStore::new(context.session.workspace).update(snapshots, &unused, &referenced)
    }

    fn evidence<'a>(&'a self, context: &'a RunContext<'_>) -> Evidence<'a> {
        let listings = &self.chosen.listings;
        gather_evidence(context, listings, &self.results.summary, &self.observed)
    }

    /// Joins the verdict of our harness and that of nextest. A mismatch is no failure here.
    fn verdict(&self, context: &RunContext<'_>, harness: &TestRunner<'_>) -> Verdict {
        if self.observed.failed_in_rerun {
            return Verdict::Failed;
        }
        let summary = &self.results.summary;
        let failed_by_mismatch = self.observed.mismatches.len();
        let failures = summary.totals.failures().saturating_sub(failed_by_mismatch);
        let ours = harness.verdict(&self.chosen, summary, failures);
        match self.results.nextest_verdict {
            _ if ours == Verdict::Failed => ours,
            // Without a filter, this only means that there is no test for nextest to run.
            Some(Verdict::NoMatch) if !context.tests.is_partial() => Verdict::Passed,
            Some(nextest) => nextest,
            None => ours,
        }
    }
}

/// Accepts the snapshots that the options say to, in one entry of the journal with `rewrites`.
fn accept_as_asked(
    context: &RunContext<'_>,
    pending: &Pending,
    rewrites: Vec<Step>,
) -> Result<Decided> {
    let should_accept = |snapshot: &&Snapshot| match context.options.update {
        _ if context.options.resolve && !snapshot.settles_conflict() => false,
        Update::Accept | Update::Force => true,
        Update::AcceptUnseen => snapshot.old.is_none() || snapshot.moved_from.is_some(),
        Update::LeavePending | Update::Check => false,
    };
    let chosen: Vec<_> = pending.snapshots.iter().filter(should_accept).collect();
    let journal = context.journal();
    let decided = decide(&journal, Decision::Accept, &chosen, rewrites)?;
    if context.options.update == Update::Force {
        journal.end_forced_update()?;
    }
    Ok(decided)
}
