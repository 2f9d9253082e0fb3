//! Deciding what runs when, and keeping the score.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Event, Harness, Listing, Outcome, Reporter, Status, Test, Totals};
use crate::build::{Protocol, Suite};
use crate::system::{Error, Result, Stored, os, text};

/// The version of the event stream.
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct TestId {
    pub(crate) binary: String,
    pub(crate) name: String,
}

impl TestId {
    pub(crate) fn new(suite: &Suite, test: &Test) -> Self {
        Self {
            binary: suite.id.clone(),
            name: test.name.clone(),
        }
    }
}

impl std::fmt::Display for TestId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} {}",
            text::one_line(&self.binary),
            text::one_line(&self.name)
        )
    }
}

#[derive(Default)]
pub(crate) struct Summary {
    pub(crate) totals: Totals,
    pub(crate) statuses: BTreeMap<TestId, Status>,
    /// Some tests were not started, because one had not passed.
    pub(crate) stopped_early: bool,
}

/// How long each test took when it last ran alone.
#[derive(Default, Serialize, Deserialize)]
struct Times(HashMap<TestId, Duration>);

impl Stored for Times {
    const KIND: &str = "table of times";
    const VERSION: u32 = 1;
}

/// A run in progress, shared by its threads.
pub(super) struct Run<'a> {
    pub(super) harness: &'a Harness<'a>,
    score: Mutex<Score<'a>>,
    stopping: AtomicBool,
}

struct Score<'a> {
    reporter: &'a mut dyn Reporter,
    summary: Summary,
    /// For each suite, its totals and how many of its listed tests are still to come.
    suites: HashMap<&'a str, (Totals, usize)>,
    times: Times,
    broken: Option<std::io::Error>,
}

impl Harness<'_> {
    /// `times` is where the tests' durations are kept from run to run.
    pub(crate) fn run(
        &self,
        listings: &[Listing<'_>],
        times: &Path,
        reporter: &mut dyn Reporter,
    ) -> Result<Summary> {
        let started = Instant::now();
        let known = if self.settings.isolate {
            Times::restore(times).ok().flatten()
        } else {
            None
        };
        let suites = listings
            .iter()
            .map(|listing| (&*listing.suite.id, (Totals::default(), listing.tests.len())))
            .collect();
        let score = Score {
            reporter,
            summary: Summary::default(),
            suites,
            times: known.unwrap_or_default(),
            broken: None,
        };
        let run = Run {
            harness: self,
            score: Mutex::new(score),
            stopping: AtomicBool::new(false),
        };
        let countable = || {
            listings
                .iter()
                .filter(|listing| listing.protocol != Protocol::Rustdoc)
        };
        let tests = countable().map(|listing| listing.tests.len()).sum();
        run.emit(&Event::RunStarted {
            version: VERSION,
            settings: &self.settings.description,
            tests,
        });

        let orphans = os::Orphans::adopt();
        let (apart, together): (Vec<_>, Vec<_>) = listings
            .iter()
            .partition(|listing| self.settings.isolate && listing.protocol != Protocol::Rustdoc);
        run.in_parallel(&apart);
        together
            .into_iter()
            .filter(|_| !run.is_over())
            .for_each(|listing| run.in_turn(listing));
        drop(orphans);

        let mut score = run.score();
        let not_run = countable()
            .map(|listing| {
                score
                    .suites
                    .get(&*listing.suite.id)
                    .map_or(0, |suite| suite.1)
            })
            .sum();
        let mut summary = std::mem::take(&mut score.summary);
        summary.totals.duration = started.elapsed();
        summary.stopped_early = run.stopping.load(Ordering::Relaxed);
        score.emit(&Event::RunFinished {
            totals: &summary.totals,
            not_run,
            interrupted: self.host.cancelled(),
        });
        self.host.check_cancelled()?;
        if self.settings.isolate && summary.totals.tests() > 0 {
            score.times.store(times)?;
        }
        score.broken.take().map_or(Ok(summary), |error| {
            Err(Error::input(format!("cannot report the tests: {error}")))
        })
    }
}

impl<'a> Run<'a> {
    fn in_turn(&self, listing: &Listing<'_>) {
        self.skip_ignored(listing);
        match listing.protocol {
            Protocol::ExitCode => listing
                .tests
                .iter()
                .for_each(|test| self.run_alone(listing, test)),
            _ => self.run_together(listing),
        }
    }

    /// Slowest first, so that no long test starts last. One never seen may be the slowest.
    fn in_parallel(&self, listings: &[&Listing<'_>]) {
        listings
            .iter()
            .for_each(|listing| self.skip_ignored(listing));
        let all = listings
            .iter()
            .flat_map(|&listing| listing.tests.iter().map(move |test| (listing, test)));
        let mut queue: Vec<_> = all.filter(|(_, test)| test.ignored.is_none()).collect();
        let score = self.score();
        queue.sort_by_cached_key(|(listing, test)| {
            std::cmp::Reverse(
                score
                    .times
                    .0
                    .get(&TestId::new(listing.suite, test))
                    .copied()
                    .unwrap_or(Duration::MAX),
            )
        });
        drop(score);
        let next = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            for _ in 0..self.harness.args.threads().min(queue.len()) {
                scope.spawn(|| {
                    while let Some((listing, test)) = queue
                        .get(next.fetch_add(1, Ordering::Relaxed))
                        .filter(|_| !self.is_over())
                    {
                        self.run_alone(listing, test);
                    }
                });
            }
        });
    }

    fn skip_ignored(&self, listing: &Listing<'_>) {
        for test in listing.tests.iter().filter(|test| test.ignored.is_some()) {
            let reason = test.ignored.clone().filter(|reason| !reason.is_empty());
            self.finish(
                listing,
                Outcome {
                    status: Status::Ignored,
                    reason,
                    attempts: 0,
                    ..outcome(listing, &test.name)
                },
            );
        }
    }

    fn score(&self) -> MutexGuard<'_, Score<'a>> {
        self.score.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether no new test may start.
    pub(super) fn is_over(&self) -> bool {
        self.stopping.load(Ordering::Relaxed) || self.harness.host.cancelled()
    }

    pub(super) fn emit(&self, event: &Event<'_>) {
        self.score().emit(event);
    }

    pub(super) fn pass_on(&self, suite: &Suite, name: Option<&str>, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.emit(&Event::Output {
                binary: &suite.id,
                name,
                text: &String::from_utf8_lossy(bytes),
            });
        }
    }

    pub(super) fn finish(&self, listing: &Listing<'_>, mut outcome: Outcome) {
        let settings = self.harness.settings;
        if outcome.status.fails_run() {
            outcome.rerun = Some(self.rerun_line(listing, &outcome.name));
            let stops =
                settings.fail_fast || settings.stop_on_blocked && outcome.status == Status::Blocked;
            self.stopping.fetch_or(stops, Ordering::Relaxed);
        }
        let mut score = self.score();
        score.emit(&Event::TestFinished(&outcome));
        score.summary.totals.add(outcome.status);
        let id = TestId {
            binary: outcome.binary,
            name: outcome.name,
        };
        if settings.isolate {
            score.times.0.insert(id.clone(), outcome.duration);
        }
        score.summary.statuses.insert(id, outcome.status);
        let Some((totals, to_come)) = score.suites.get_mut(&*listing.suite.id) else {
            return;
        };
        totals.add(outcome.status);
        totals.duration += outcome.duration;
        *to_come = to_come.saturating_sub(1);
        let is_last = *to_come == 0 && (settings.isolate || listing.protocol == Protocol::ExitCode);
        drop(score);
        if is_last && listing.protocol != Protocol::Rustdoc {
            self.finish_suite(listing, None);
        }
    }

    /// Without a `duration`, the suite took as long as its tests added up.
    pub(super) fn finish_suite(&self, listing: &Listing<'_>, duration: Option<Duration>) {
        let mut score = self.score();
        let mut totals = score
            .suites
            .get(&*listing.suite.id)
            .map(|suite| suite.0.clone())
            .unwrap_or_default();
        totals.duration = duration.unwrap_or(totals.duration);
        if totals.tests() > 0 {
            score.emit(&Event::SuiteFinished {
                binary: &listing.suite.id,
                totals: &totals,
            });
        }
    }

    fn rerun_line(&self, listing: &Listing<'_>, name: &str) -> String {
        let mut words = vec!["-p", &listing.suite.package];
        words.extend(listing.suite.selector.iter().map(String::as_str));
        if listing.protocol == Protocol::Libtest
            && listing.tests.iter().any(|test| test.name == name)
        {
            words.extend(["--", "--exact", name]);
            words.extend(
                self.harness
                    .args
                    .flags
                    .iter()
                    .map(String::as_str)
                    .filter(|flag| flag.ends_with("ignored")),
            );
        }
        words
            .into_iter()
            .fold(self.harness.settings.rerun.clone(), |line, word| {
                format!("{line} {}", text::shell_word(word))
            })
    }
}

impl Score<'_> {
    fn emit(&mut self, event: &Event<'_>) {
        if let Err(error) = self.reporter.report(event) {
            self.broken.get_or_insert(error);
        }
    }
}

/// A pass, at the first attempt.
pub(super) fn outcome(listing: &Listing<'_>, name: &str) -> Outcome {
    Outcome {
        binary: listing.suite.id.clone(),
        name: name.to_owned(),
        attempts: 1,
        ..Outcome::default()
    }
}
