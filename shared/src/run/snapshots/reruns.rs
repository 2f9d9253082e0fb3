//! In a few cases one run of the tests cannot show every mismatch. A part of the tests is then run
//! again, and the user sees nothing of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::backup::Backup;
use super::context::RunContext;
use super::insta_check::{InstaCheck, Mode};
use super::observed::{Mismatch, Observed, Process};
use super::writers::Writers;
use crate::build::Protocol;
use crate::harness::{Check, Listing, Settings, Silent, Summary, TestId};
use crate::snapshot::SNAP_SUFFIX;
use crate::system::Result;
use crate::system::files::FileStamp;
use crate::system::paths::file_name;

/// How many tests of a process run at once.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Threads {
    AsTheUserAsked,
    One,
    /// Each test has a process to itself.
    Alone,
}

/// What came of running tests again.
struct Rerun {
    observed: Observed,
    summary: Summary,
}

impl Rerun {
    fn has_failed(&self, test: &TestId) -> bool {
        let status = self.summary.statuses.get(test);
        status.is_some_and(|status| status.fails_run())
    }
}

/// For each snapshot file, the suite of each assertion on it. `None` is any suite under nextest.
type SuitesByFile<'a> = BTreeMap<&'a Path, Vec<Option<&'a str>>>;

/// Runs some of the tests of a run again.
pub(super) struct Reruns<'a> {
    pub(super) context: &'a RunContext<'a>,
    /// The tests of the first run.
    pub(super) listings: &'a [Listing<'a>],
    /// The checks of the first run, apart from insta's.
    pub(super) other_checks: &'a [&'a dyn Check],
}

impl Reruns<'_> {
    /// Tests that share a function get the snapshots `f`, `f-2` and so on in one process, but all
    /// get `f` when they are isolated. Those tests are run again in one process, in the order of
    /// their names, and only that run's snapshots count.
    pub(super) fn rerun_shared_names(&self, observed: &mut Observed) -> Result<()> {
        let mut sharing = tests_that_share_a_file(&observed.processes);
        if sharing.is_empty() {
            return Ok(());
        }
        let rerun = self.run(&self.listings_of(&sharing), Mode::CollectAll, Threads::One)?;
        let when = "in one process with the tests that share its snapshot's name";
        self.report_failures(&rerun, when, observed);
        // A test that failed may have stopped before an assertion, so its first run still counts.
        sharing.retain(|test| !rerun.has_failed(test));
        discard(observed, &sharing);
        observed.processes.extend(rerun.observed.processes);
        Ok(())
    }

    /// Names the tests that failed in a rerun, which the user did not see, and fails the run.
    fn report_failures(&self, rerun: &Rerun, when: &str, observed: &mut Observed) {
        for test in rerun.summary.statuses.keys() {
            if rerun.has_failed(test) {
                let host = self.context.session.host;
                host.warn(&format!("{test} failed when it was run again {when}"));
                observed.failed_in_rerun = true;
            }
        }
    }

    /// An inline record from a helper function does not show which of the tests that ran at that
    /// moment wrote it. Where that matters, those tests are run again with nothing beside them.
    pub(super) fn rerun_unclear_writers(
        &self,
        observed: &mut Observed,
        backup: &Backup<'_>,
    ) -> Result<()> {
        let writers = Writers::find(self.context, observed, backup);
        let mut unclear = writers.confused_with_discarded();
        if self.context.options.why.is_some() {
            unclear.extend(writers.confused_with_each_other());
        }
        for test in unclear {
            let test = BTreeSet::from([test]);
            let rerun = self.run(&self.listings_of(&test), Mode::CollectAll, Threads::Alone)?;
            if rerun.summary.totals.failures() == 0 {
                discard(observed, &test);
                observed.processes.extend(rerun.observed.processes);
            } else {
                // It may have stopped before an assertion, so the first run still counts.
                observed.discarded.extend(rerun.observed.processes);
            }
        }
        Ok(())
    }

    /// The listings of the first run, cut down to some tests.
    pub(super) fn listings_of(&self, tests: &BTreeSet<TestId>) -> Vec<Listing<'_>> {
        let mut listings = Vec::new();
        for listing in self.listings {
            let suite = listing.suite;
            if tests.iter().any(|test| test.binary == suite.id) {
                let mut listing = listing.clone();
                listing.pick(|test| tests.contains(&TestId::new(suite, test)));
                listings.push(listing);
            }
        }
        listings
    }

    /// Runs again the doctests that stopped at their first mismatch, since they may have more.
    pub(super) fn rerun_stopped_doctests(&self, observed: &mut Observed) -> Result<()> {
        let stopped: Vec<_> = self
            .listings
            .iter()
            .filter(|listing| observed.stopped_doctests.contains(&listing.suite.id))
            .cloned()
            .collect();
        let rerun = self.run(&stopped, Mode::CollectAll, Threads::AsTheUserAsked)?;
        self.report_failures(&rerun, "past its snapshot mismatches", observed);
        observed.processes.extend(rerun.observed.processes);
        Ok(())
    }

    /// Before a success is claimed, runs strictly the suites that may have hidden a mismatch, and
    /// describes the mismatches that it finds.
    ///
    /// A doctest may have had an inline mismatch after its first. And where two assertions share a
    /// file, the one that passes deletes what the other wrote, which leaves no trace except in the
    /// time of the folder.
    pub(super) fn find_hidden_mismatches(&self, observed: &Observed) -> Result<Vec<String>> {
        let shared = self.suspect_files(observed);
        let suites: BTreeSet<_> = shared.values().flatten().copied().collect();
        let is_suspect = |listing: &&Listing<'_>| match listing.protocol {
            Protocol::Rustdoc => observed.stopped_doctests.contains(&listing.suite.id),
            _ => suites.contains(&Some(listing.suite.id.as_str())) || suites.contains(&None),
        };
        let suspects: Vec<_> = self.listings.iter().filter(is_suspect).cloned().collect();
        let strict = self.run(&suspects, Mode::Strict, Threads::AsTheUserAsked)?;

        // The binaries still hold the inline values from before any accept, so outside doctests
        // only a mismatch with a shared file counts.
        let counts = |mismatch: &&Mismatch| {
            shared
                .keys()
                .any(|path| is_file_of(path, &mismatch.snapshot))
                || self.is_doctest_suite(&mismatch.test.binary)
        };
        let hidden = strict.observed.mismatches.iter().filter(counts);
        Ok(hidden.map(Mismatch::describe_with_snapshot).collect())
    }

    /// The snapshot files that several assertions share, in folders that the run wrote in.
    fn suspect_files<'o>(&self, observed: &'o Observed) -> SuitesByFile<'o> {
        let mut files = SuitesByFile::new();
        for process in &observed.processes {
            let suite = process.suite.as_deref();
            if suite.is_some_and(|suite| self.is_doctest_suite(suite)) {
                continue;
            }
            for path in &process.references {
                files.entry(path).or_default().push(suite);
            }
        }
        files.retain(|path, suites| suites.len() > 1 && self.wrote_beside(path));
        files
    }

    /// Whether the folder for a snapshot's pending file has changed since the run began.
    fn wrote_beside(&self, path: &Path) -> bool {
        // An old insta writes beside the snapshot even if there is a pending folder.
        let placed = self.context.finder.pending_folder.place(path);
        [path, &placed]
            .into_iter()
            .filter_map(|path| FileStamp::of(path.parent()?))
            .any(|stamp| stamp.modified >= self.context.session.began)
    }

    fn is_doctest_suite(&self, suite: &str) -> bool {
        self.listings
            .iter()
            .any(|listing| listing.suite.id == suite && listing.protocol == Protocol::Rustdoc)
    }

    fn run(&self, listings: &[Listing<'_>], mode: Mode, threads: Threads) -> Result<Rerun> {
        let context = self.context;
        let insta = InstaCheck::new(context, mode)?;
        let mut summary = Summary::default();
        if !listings.is_empty() {
            let mut harness = context.session.tests(context.tests);
            if threads == Threads::One {
                harness.args = harness.args.serial();
            }
            harness.settings = Settings {
                // Under nextest, the names of snapshots depend on each test having its own process.
                isolate: context.options.nextest.is_some() || threads == Threads::Alone,
                timeout: harness.settings.timeout,
                ..Settings::default()
            };
            let checks = [self.other_checks, &[&insta]].concat();
            summary = harness.run(listings, &checks, &mut Silent)?;
        }
        Ok(Rerun {
            observed: insta.into_observed(),
            summary,
        })
    }
}

/// Makes the results that these tests have had so far no longer count.
fn discard(observed: &mut Observed, tests: &BTreeSet<TestId>) {
    let replaced = observed.processes.extract_if(.., |process| {
        process.test_id().is_some_and(|id| tests.contains(&id))
    });
    observed.discarded.extend(replaced);
}

/// The tests that ran alone, and referred to the same file as another test of their suite.
fn tests_that_share_a_file(processes: &[Process]) -> BTreeSet<TestId> {
    let mut users: BTreeMap<_, BTreeSet<TestId>> = BTreeMap::new();
    for process in processes {
        let Some(test) = process.test_id() else {
            continue;
        };
        for path in &process.references {
            let tests = users.entry((&process.suite, path)).or_default();
            tests.insert(test.clone());
        }
    }
    let shared = users.into_values().filter(|tests| tests.len() > 1);
    shared.flatten().collect()
}

/// Whether insta would keep a snapshot of this name in this file.
fn is_file_of(path: &Path, snapshot: &str) -> bool {
    let name = snapshot.replace(['/', '\\'], "__");
    file_name(path).ends_with(&format!("{name}{SNAP_SUFFIX}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn process(suite: &str, test: &str, snapshot: &str) -> Process {
        Process {
            suite: Some(suite.to_owned()),
            test: Some(test.to_owned()),
            life: None,
            references: vec![snapshot.into()],
        }
    }

    #[test]
    fn only_different_tests_of_one_suite_share_a_file() {
        #[track_caller]
        fn check(second: Process, expected: &[&str]) {
            let sharing = tests_that_share_a_file(&[process("lib", "a", "f.snap"), second]);
            let names: Vec<_> = sharing.into_iter().map(|test| test.name).collect();
            assert_eq!(names, expected);
        }
        check(process("lib", "b", "f.snap"), &["a", "b"]);
        check(process("lib", "b", "g.snap"), &[]);
        check(process("bin", "b", "f.snap"), &[]);
        check(process("lib", "a", "f.snap"), &[]);
    }
}
