//! Running the tests so that every mismatch is written down, and finding what was written.
//!
//! The tests pass whatever they see, so those files are the only sign of a mismatch: one that is missed is exit 0.

mod backup;
mod collect;
mod effects;
mod insta_check;
mod rechecks;

use std::collections::BTreeSet;
use std::path::PathBuf;

use backup::Backup;
use collect::Found;
use effects::Recorder;
use insta_check::{InstaCheck, Mode, Seen};

use super::prune::{Evidence, Unused};
use super::{Decided, Decision, Pending, Snapshots, Update};
use crate::build::{Build, Protocol};
use crate::harness::{Check, Listing, Reporter, Status, Summary, TestId};
use crate::run::measure::{Built, Collector, changed_lines_run};
use crate::run::options::TestOptions;
use crate::run::session::{Chosen, Session, Tests, Verdict};
use crate::system::{Error, Result, process};
use crate::workspace::Tool;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    pub update: Update,
    pub require_full_match: bool,
    pub glob_filter: Vec<String>,
    /// Have nextest run the tests, with these arguments first.
    pub nextest: Option<Vec<String>>,
    pub no_doctests: bool,
    pub find_unused: bool,
    /// Find the lines, changed since this revision, that each snapshot's test ran. The tests must be isolated.
    pub why: Option<String>,
}

/// What a run of the tests found.
#[non_exhaustive]
pub struct Collected {
    /// This run's mismatches, as they were before any was accepted.
    pub pending: Pending,
    pub accepted: Decided,
    /// Mismatches that left nothing to accept, each as its place and the reason.
    pub unrepairable: Vec<String>,
    /// How many other snapshots are still pending from earlier runs.
    pub earlier: usize,
    pub unused: Unused,
    /// Leaving aside tests that failed only by a mismatch.
    pub verdict: Verdict,
}

/// One run, once it is built.
struct TestRun<'a> {
    snapshots: &'a Snapshots<'a>,
    session: &'a Session<'a>,
    build: &'a Build,
    tests: &'a TestOptions,
    options: &'a RunOptions,
    /// The files that rustc read.
    sources: std::sync::OnceLock<BTreeSet<PathBuf>>,
}

impl Snapshots<'_> {
    pub fn test(
        &self,
        tests: &TestOptions,
        options: &RunOptions,
        reporter: &mut dyn Reporter,
    ) -> Result<Collected> {
        let _lock = self.lock()?;
        self.finish_interrupted()?;
        options
            .why
            .as_ref()
            .map(|base| crate::workspace::git::merge_base(&self.workspace.repository, base))
            .transpose()?;
        tests
            .cargo
            .only_doctests()
            .then(|| tests.check_doctests())
            .transpose()?;
        let counts = tests.harness.needs_counters() || options.why.is_some();
        let wanted = counts.then(|| crate::build::Instrumentation {
            no_cfg_coverage: true,
            ..Default::default()
        });
        let mut session =
            Session::open(Tool::Snap, self.workspace, &tests.cargo, wanted, self.host)?;
        let mut build = session.build(|builder| builder.tests())?;
        build
            .suites
            .retain(|suite| suite.protocol != Protocol::Rustdoc || !options.no_doctests);
        TestRun {
            snapshots: self,
            session: &session,
            build: &build,
            tests,
            options,
            sources: Default::default(),
        }
        .run(reporter)
    }
}

impl TestRun<'_> {
    fn run(&self, reporter: &mut dyn Reporter) -> Result<Collected> {
        let update = self.options.update;
        let mut backup = Backup::take(self, update)?;
        let built = Built::new(self.session, self.build);
        let code = built.as_ref().map(Built::read_code).transpose()?;
        let judge = built
            .as_ref()
            .zip(code.as_ref())
            .and_then(|(built, code)| built.judge(code, self.tests));
        let counter = built
            .as_ref()
            .map(|built| Collector::new(built, &self.tests.harness, judge.as_ref()))
            .transpose()?;
        let counter = counter.map(|counter| {
            if self.options.why.is_some() {
                counter.keeping_each()
            } else {
                counter
            }
        });
        let others: Vec<&dyn Check> = counter.iter().map(|counter| counter as _).collect();

        let (harness, insta) = (
            self.session.tests(self.tests),
            InstaCheck::new(self, Mode::Collect)?,
        );
        let checks = [&others[..], &[&insta]].concat();
        let chosen = harness.choose(self.build, &checks)?;
        let mut recorder = Recorder {
            reporter,
            effects: Default::default(),
        };
        let ran = self.run_tests(&harness, &chosen, &checks, &insta, &mut recorder);
        let mut seen = insta.into_seen();
        backup.watch(self.candidates(&seen));
        let (summary, outside) = ran?;
        self.rerun_shared_names(&chosen.listings, &others, &mut seen)?;
        self.rerun_doctests(&chosen.listings, &others, &mut seen)?;
        self.compare_effects(&chosen.listings, &recorder.effects, &mut seen)?;
        backup.watch(self.candidates(&seen));

        let Found {
            mut pending,
            earlier,
            writers,
        } = self.collect(&seen, &backup)?;
        let ran = match (&self.options.why, &code, &counter) {
            (Some(base), Some(code), Some(counter)) => changed_lines_run(
                code,
                &counter.finish()?.each,
                base,
                self.snapshots.workspace,
            )?,
            _ => Default::default(),
        };
        pending.snapshots.iter_mut().for_each(|snapshot| {
            snapshot.changed_lines = writers
                .get(&snapshot.id)
                .and_then(|test| ran.get(test).cloned())
        });
        self.snapshots.keep_causes(&pending.snapshots)?;
        let accepts = |snapshot: &&super::Snapshot| match update {
            Update::Accept | Update::Force => true,
            Update::AcceptUnseen => snapshot.old.is_none(),
            Update::LeavePending | Update::Check => false,
        };
        let chosen_snapshots: Vec<_> = pending.snapshots.iter().filter(accepts).collect();
        let accepted = self.snapshots.decide_locked(
            Decision::Accept,
            &chosen_snapshots,
            backup.rewritten(&seen)?,
        )?;
        let mut unrepairable = seen.unrepairable.clone();
        if unrepairable.is_empty() && accepted.done.len() == pending.snapshots.len() {
            unrepairable = self.recheck(&chosen.listings, &others, &seen)?;
        }
        backup.restore()?;

        let unused = if self.options.find_unused {
            self.snapshots
                .unused(&self.evidence(&chosen.listings, &summary, &seen))?
        } else {
            Unused::default()
        };
        let failures = summary
            .totals
            .failures()
            .saturating_sub(seen.failed_by_mismatch);
        let verdict = match (outside, harness.verdict(&chosen, &summary, failures)) {
            (Some(Verdict::NoMatch), _) if !self.tests.is_partial() => Verdict::Passed,
            (Some(outside), Verdict::Passed | Verdict::NoMatch) => outside,
            (_, verdict) => verdict,
        };
        Ok(Collected {
            pending,
            accepted,
            unrepairable,
            earlier,
            unused,
            verdict,
        })
    }

    /// Also gives nextest's verdict, where it ran all but the doctests.
    fn run_tests(
        &self,
        harness: &Tests<'_>,
        chosen: &Chosen<'_>,
        checks: &[&dyn Check],
        insta: &InstaCheck<'_>,
        reporter: &mut dyn Reporter,
    ) -> Result<(Summary, Option<Verdict>)> {
        let Some(args) = self
            .options
            .nextest
            .as_ref()
            .filter(|_| !self.tests.cargo.only_doctests())
        else {
            return Ok((harness.run(&chosen.listings, checks, reporter)?, None));
        };
        if harness.settings.isolate || self.tests.harness.partition.is_some() {
            return Err(Error::with_help(
                "the harness's options have no effect under nextest",
                "add --test-runner cargo-test",
            ));
        }
        let mut command = self.session.builder().nextest();
        command
            .args(["--no-fail-fast"])
            .args(args)
            .args(&self.tests.args)
            .stdout(std::io::stderr());
        let status = insta.around(&mut command, |command| {
            process::run(command, self.session.host, |_, _| {})
        })?;
        let verdict = Verdict::of_nextest(status.code())?;
        let doctests: Vec<_> = chosen
            .listings
            .iter()
            .filter(|listing| listing.protocol == Protocol::Rustdoc)
            .cloned()
            .collect();
        let mut summary = Summary::default();
        if !doctests.is_empty() {
            self.session
                .host
                .note("running the doctests, which nextest leaves out");
            summary = harness.run(&doctests, checks, reporter)?;
        }
        // A filter in nextest's own configuration is hidden from us, so only a plain run proves that all ran.
        let is_whole = verdict == Verdict::Passed && args.is_empty() && !self.nextest_may_filter();
        for listing in chosen
            .listings
            .iter()
            .filter(|listing| is_whole && listing.protocol != Protocol::Rustdoc)
        {
            let status = |ignored: bool| {
                if ignored {
                    Status::Ignored
                } else {
                    Status::Passed
                }
            };
            summary.statuses.extend(listing.tests.iter().map(|test| {
                (
                    TestId::new(listing.suite, test),
                    status(test.ignored.is_some()),
                )
            }));
        }
        Ok((summary, Some(verdict)))
    }

    fn nextest_may_filter(&self) -> bool {
        let config = self.snapshots.workspace.root.join(".config/nextest.toml");
        crate::system::files::read_source(&config).is_ok_and(|text| text.contains("default-filter"))
    }

    fn evidence<'e>(
        &self,
        listings: &'e [Listing<'e>],
        summary: &Summary,
        seen: &Seen,
    ) -> Evidence<'e> {
        let filtered = self.tests.is_partial()
            || !self.options.glob_filter.is_empty()
            || summary.stopped_early;
        let short: BTreeSet<_> = summary
            .statuses
            .iter()
            .filter(|(_, status)| !matches!(status, Status::Passed | Status::Flaky))
            .map(|(id, _)| &id.binary)
            .collect();
        let ran_whole = |listing: &&Listing<'_>| {
            let all_ran = || {
                listing.tests.iter().all(|test| {
                    summary
                        .statuses
                        .contains_key(&TestId::new(listing.suite, test))
                })
            };
            !short.contains(&listing.suite.id)
                && (listing.protocol == Protocol::Rustdoc || all_ran())
        };
        let mut referenced: BTreeSet<_> = seen
            .processes
            .iter()
            .flat_map(|process| process.references.clone())
            .collect();
        // A test's effects are in use for as long as the test exists, whether or not this run recorded them.
        referenced.extend(self.effect_files(listings).map(|(_, _, path)| path));
        Evidence {
            filtered,
            whole: listings
                .iter()
                .filter(ran_whole)
                .map(|listing| listing.suite)
                .collect(),
            referenced,
        }
    }
}
