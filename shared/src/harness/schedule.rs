//! Decides which test runs when.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::args::THREADS;
use super::context::Harness;
use super::listing::{Listing, Test, TestId};
use super::outcome::Outcome;
use super::report::Reporter;
use super::scoreboard::{Scoreboard, Summary};
use super::status::Status;
use super::{isolated, shared};
use crate::build::Protocol;
use crate::system::{InputError, Result, Stored, os};

#[derive(Debug, thiserror::Error)]
enum RunError {
    #[error("cannot report the tests: {cause}")]
    ReporterFailed { cause: io::Error },
}

impl InputError for RunError {}

/// How long each test took when it last ran alone.
#[derive(Default, Serialize, Deserialize)]
struct Times {
    durations: HashMap<TestId, Duration>,
}

impl Stored for Times {
    const KIND: &str = "table of times";
    const VERSION: u32 = 1;
}

/// A test that waits for a process of its own.
struct Job<'a> {
    listing: &'a Listing<'a>,
    test: &'a Test,
}

impl Harness<'_> {
    /// Runs the listed tests. `times_path` keeps their durations from one run to the next.
    pub(crate) fn run(
        &self,
        listings: &[Listing<'_>],
        times_path: &Path,
        reporter: &mut dyn Reporter,
    ) -> Result<Summary> {
        let started = Instant::now();
        let mut times = Times::default();
        if self.settings.isolate
            && let Ok(Some(known)) = Times::restore(times_path)
        {
            times = known;
        }

        let scoreboard = Scoreboard::start_run(self, listings, reporter);
        run_all(self, &scoreboard, listings, &times);
        let results = scoreboard.finish_run(started.elapsed());

        self.host.check_cancelled()?;
        if !results.durations.is_empty() {
            times.durations.extend(results.durations);
            times.store(times_path)?;
        }
        match results.report_error {
            Some(cause) => Err(RunError::ReporterFailed { cause }.into()),
            None => Ok(results.summary),
        }
    }
}

/// Runs the isolated tests of all suites side by side, and then each other suite in turn.
fn run_all(
    harness: &Harness<'_>,
    scoreboard: &Scoreboard<'_>,
    listings: &[Listing<'_>],
    times: &Times,
) {
    // When this is dropped, it ends the processes that the tests left behind.
    let _orphans = os::Orphans::adopt();

    let mut jobs = Vec::new();
    let mut other_suites = Vec::new();
    for listing in listings {
        if harness.settings.isolate && !listing.is_doctests() {
            report_ignored(scoreboard, listing);
            jobs.extend(listing.runnable().map(|test| Job { listing, test }));
        } else {
            other_suites.push(listing);
        }
    }

    sort_slowest_first(&mut jobs, times);
    run_jobs(harness, scoreboard, &jobs);

    for listing in other_suites {
        if !scoreboard.is_over() {
            run_suite(harness, scoreboard, listing);
        }
    }
}

/// Sorts the jobs so that no long test starts last. A test never seen before may be the slowest.
fn sort_slowest_first(jobs: &mut [Job<'_>], times: &Times) {
    jobs.sort_by_cached_key(|job| {
        let id = TestId::new(job.listing.suite, job.test);
        Reverse(times.durations.get(&id).copied().unwrap_or(Duration::MAX))
    });
}

/// Starts the jobs in order, on as many threads as libtest would use.
fn run_jobs(harness: &Harness<'_>, scoreboard: &Scoreboard<'_>, jobs: &[Job<'_>]) {
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            if scoreboard.is_over() {
                break;
            }
            isolated::run_test(harness, scoreboard, job.listing, job.test);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..harness
            .args
            .threads(std::env::var_os(THREADS))
            .min(jobs.len())
        {
            scope.spawn(work);
        }
    });
}

fn run_suite(harness: &Harness<'_>, scoreboard: &Scoreboard<'_>, listing: &Listing<'_>) {
    report_ignored(scoreboard, listing);
    match listing.protocol {
        Protocol::ExitCode => {
            for test in &listing.tests {
                isolated::run_test(harness, scoreboard, listing, test);
            }
        }
        Protocol::Libtest | Protocol::Rustdoc => shared::run_suite(harness, scoreboard, listing),
    }
}

fn report_ignored(scoreboard: &Scoreboard<'_>, listing: &Listing<'_>) {
    for test in &listing.tests {
        let Some(reason) = &test.ignored else {
            continue;
        };
        let outcome = Outcome {
            status: Status::Ignored,
            reason: (!reason.is_empty()).then(|| reason.clone()),
            attempts: 0,
            ..Outcome::passed(&listing.suite.id, &test.name)
        };
        scoreboard.finish_test(listing, outcome);
    }
}
