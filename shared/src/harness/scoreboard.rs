//! Counts the verdicts of a run, reports its events, and knows when it must stop.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::context::Harness;
use super::event::{Event, STREAM_VERSION};
use super::listing::{Listing, TestId};
use super::outcome::{Outcome, PROCESS_NAME};
use super::report::Reporter;
use super::status::{Status, Totals};
use crate::build::{Protocol, Suite};
use crate::system::text::shell_word;

/// How a run went.
#[derive(Default)]
pub(crate) struct Summary {
    pub(crate) totals: Totals,
    pub(crate) statuses: BTreeMap<TestId, Status>,
    /// Whether the run stopped starting tests, because one had not passed.
    pub(crate) stopped_early: bool,
}

/// What a [`Scoreboard`] has gathered.
#[derive(Default)]
pub(super) struct Results {
    pub(super) summary: Summary,
    /// How long each test took. It is filled only when tests are isolated.
    pub(super) durations: HashMap<TestId, Duration>,
    /// The first error that the reporter returned.
    pub(super) report_error: Option<io::Error>,
}

/// The state of a run in progress, which its threads share.
pub(super) struct Scoreboard<'a> {
    harness: &'a Harness<'a>,
    listings: &'a [Listing<'a>],
    state: Mutex<State<'a>>,
    stopping: AtomicBool,
}

struct State<'a> {
    reporter: &'a mut dyn Reporter,
    suites: HashMap<&'a str, SuiteProgress>,
    results: Results,
}

struct SuiteProgress {
    totals: Totals,
    /// How many of the listed tests have no verdict yet.
    remaining: usize,
}

impl State<'_> {
    fn emit(&mut self, event: &Event<'_>) {
        if let Err(error) = self.reporter.report(event) {
            self.results.report_error.get_or_insert(error);
        }
    }
}

impl<'a> Scoreboard<'a> {
    /// Reports the start of a run.
    pub(super) fn start_run(
        harness: &'a Harness<'a>,
        listings: &'a [Listing<'a>],
        reporter: &'a mut dyn Reporter,
    ) -> Self {
        let mut state = State {
            reporter,
            suites: HashMap::new(),
            results: Results::default(),
        };
        let mut tests = 0;
        for listing in listings {
            let progress = SuiteProgress {
                totals: Totals::default(),
                remaining: listing.tests.len(),
            };
            state.suites.insert(&listing.suite.id, progress);
            if !listing.is_doctests() {
                tests += listing.tests.len();
            }
        }
        state.emit(&Event::RunStarted {
            version: STREAM_VERSION,
            settings: &harness.settings.description,
            tests,
        });
        Self {
            harness,
            listings,
            state: Mutex::new(state),
            stopping: AtomicBool::new(false),
        }
    }

    /// Whether no new test may start.
    pub(super) fn is_over(&self) -> bool {
        self.stopping.load(Ordering::Relaxed) || self.harness.host.cancelled()
    }

    /// Passes an event to the reporter.
    pub(super) fn emit(&self, event: &Event<'_>) {
        self.lock().emit(event);
    }

    /// Reports what a process printed, unless that is nothing.
    pub(super) fn emit_output(&self, suite: &Suite, name: Option<&str>, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.emit(&Event::Output {
                binary: &suite.id,
                name,
                text: &String::from_utf8_lossy(bytes),
            });
        }
    }

    /// Reports and counts the final verdict on a test.
    pub(super) fn finish_test(&self, listing: &Listing<'_>, mut outcome: Outcome) {
        if outcome.status.fails_run() {
            outcome.rerun = Some(self.rerun_line(listing, &outcome.name));
            if self.stops_run(outcome.status) {
                self.stopping.store(true, Ordering::Relaxed);
            }
        }
        let remaining = self.record(listing, &outcome);
        // A suite whose tests share a process is finished by the code that runs that process.
        let runs_one_by_one = match listing.protocol {
            Protocol::Libtest => self.harness.settings.isolate,
            Protocol::ExitCode => true,
            Protocol::Rustdoc => false,
        };
        if remaining == Some(0) && runs_one_by_one {
            self.finish_suite(listing, None);
        }
    }

    /// Reports the end of a suite. Without a `duration`, it took as long as its tests added up.
    pub(super) fn finish_suite(&self, listing: &Listing<'_>, duration: Option<Duration>) {
        let binary = listing.suite.id.as_str();
        let mut state = self.lock();
        let Some(progress) = state.suites.get(binary) else {
            return;
        };
        let mut totals = progress.totals.clone();
        if let Some(duration) = duration {
            totals.duration = duration;
        }
        if totals.tests() > 0 {
            let totals = &totals;
            state.emit(&Event::SuiteFinished { binary, totals });
        }
    }

    /// Reports the end of a run that took `duration`.
    pub(super) fn finish_run(self, duration: Duration) -> Results {
        let mut state = self
            .state
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let not_run = self
            .listings
            .iter()
            .filter(|listing| !listing.is_doctests())
            .filter_map(|listing| state.suites.get(listing.suite.id.as_str()))
            .map(|progress| progress.remaining)
            .sum();
        let summary = &mut state.results.summary;
        summary.totals.duration = duration;
        summary.stopped_early = self.stopping.into_inner();
        let totals = summary.totals.clone();
        state.emit(&Event::RunFinished {
            totals: &totals,
            not_run,
            interrupted: self.harness.host.cancelled(),
        });
        state.results
    }

    /// Whether a failure with this status keeps further tests from starting.
    fn stops_run(&self, status: Status) -> bool {
        let settings = self.harness.settings;
        settings.fail_fast || (settings.stop_on_blocked && status == Status::Blocked)
    }

    /// Reports and counts an outcome. Returns how many tests of its suite remain.
    fn record(&self, listing: &Listing<'_>, outcome: &Outcome) -> Option<usize> {
        let mut state = self.lock();
        state.emit(&Event::TestFinished(outcome));

        let id = outcome.id();
        if self.harness.settings.isolate {
            state.results.durations.insert(id.clone(), outcome.duration);
        }
        state.results.summary.totals.add(outcome.status);
        state.results.summary.statuses.insert(id, outcome.status);

        let progress = state.suites.get_mut(listing.suite.id.as_str())?;
        progress.totals.add(outcome.status);
        progress.totals.duration += outcome.duration;
        progress.remaining = progress.remaining.saturating_sub(1);
        Some(progress.remaining)
    }

    /// A shell line that runs the test again, or its whole suite if it cannot be picked by name.
    fn rerun_line(&self, listing: &Listing<'_>, name: &str) -> String {
        let mut words = vec!["-p", &listing.suite.package];
        words.extend(listing.suite.selector.iter().map(String::as_str));
        if listing.protocol == Protocol::Libtest && name != PROCESS_NAME {
            words.extend(["--", "--exact", name]);
            // An ignored test needs `--ignored` or `--include-ignored` again.
            let flags = self.harness.args.flags.iter().map(String::as_str);
            words.extend(flags.filter(|flag| flag.ends_with("ignored")));
        }
        let mut line = self.harness.settings.rerun.clone();
        for word in words {
            line.push(' ');
            line.push_str(&shell_word(word));
        }
        line
    }

    fn lock(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
