//! Runs tests that share a process, as under `cargo test`.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;
use std::time::Instant;

use super::args::THREADS;
use super::check::Subject;
use super::context::Harness;
use super::event::Event;
use super::last_panic::panic_of;
use super::libtest::{Capture, Item, Plan, Verdict};
use super::listing::Listing;
use super::outcome::{Outcome, PROCESS_NAME};
use super::process::{Ended, Observer, Stop, check_time};
use super::scoreboard::Scoreboard;
use super::spawn::{Probes, Reading, Request, spawn};
use super::status::Status;
use super::transcript::Transcript;
use crate::build::Protocol;
use crate::system::paths;

/// How many bytes of names fit on a command line on any system.
const NAMES_LIMIT: usize = 24 << 10;
/// The reason for a failure that did not happen again.
const OUTPUT_LOST: &str = "the test failed, and its output was lost when the process ended early";

type Names = BTreeSet<String>;

/// The tests that one process runs.
struct Batch {
    names: Names,
    selection: Selection,
}

/// How a process is told which tests to run.
#[derive(Clone, Copy)]
enum Selection {
    UserFilters,
    ExactNames,
    /// By the exact name of a test that has failed, and runs again only for its output.
    FailedTest,
}

/// What becomes of the tests' `print!` and panic messages.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Printing {
    /// Libtest captures them.
    Captured,
    /// They are shown as they come.
    Shown,
    /// We keep them for every test that is running. With `--fail-fast` we end the process at the
    /// first failure, and libtest's stable text would hold them back until the last test has run.
    Collected,
}

impl Printing {
    fn of(harness: &Harness<'_>, listing: &Listing<'_>) -> Self {
        let settings = harness.settings;
        if harness.args.no_capture
            || (settings.live_output && listing.protocol == Protocol::Libtest)
        {
            Self::Shown
        } else if settings.fail_fast && !listing.dialect.json {
            Self::Collected
        } else {
            Self::Captured
        }
    }
}

/// What a process that went wrong left without a verdict.
struct Crash {
    /// The tests that had started.
    running: Names,
    /// The tests that had not started.
    waiting: Names,
    /// The tests that had failed, and whose output was lost.
    failed: Names,
    /// The outcome for whichever test is at fault.
    outcome: Outcome,
}

/// Runs the tests of one suite, in one process if all goes well.
///
/// A process that dies takes its running tests with it. Each of those is then tried again in a
/// process of its own, and the rest run after them.
pub(super) fn run_suite(harness: &Harness<'_>, scoreboard: &Scoreboard<'_>, listing: &Listing<'_>) {
    let started = Instant::now();
    let mut queue = VecDeque::from(first_batches(listing));
    // The crashes that no test has been blamed for yet, each with the tests that were running.
    let mut unexplained: Vec<(Names, Outcome)> = Vec::new();
    while let Some(batch) = queue.pop_front() {
        if scoreboard.is_over() {
            if matches!(batch.selection, Selection::FailedTest) {
                blame(
                    scoreboard,
                    listing,
                    batch.names,
                    &failure_without_output(listing),
                );
            }
            continue;
        }
        let Some(crash) = run_batch(harness, scoreboard, listing, batch) else {
            continue;
        };
        let has_run_tests = !crash.running.is_empty() || !crash.failed.is_empty();
        for name in crash.failed {
            queue.push_back(Batch {
                names: Names::from([name]),
                selection: Selection::FailedTest,
            });
        }
        if !has_run_tests && !crash.waiting.is_empty() {
            unexplained.retain(|(suspects, _)| suspects.is_disjoint(&crash.waiting));
            blame(scoreboard, listing, crash.waiting, &crash.outcome);
            continue;
        }
        if crash.running.len() > 1 && listing.protocol == Protocol::Libtest {
            // Any of the running tests may be at fault.
            for name in &crash.running {
                queue.extend(batches_by_name(Names::from([name.clone()])));
            }
            unexplained.push((crash.running, crash.outcome));
        } else if crash.running.is_empty() {
            unexplained.push((crash.running, crash.outcome));
        } else {
            unexplained.retain(|(suspects, _)| suspects.is_disjoint(&crash.running));
            blame(scoreboard, listing, crash.running, &crash.outcome);
        }
        queue.extend(batches_by_name(crash.waiting));
    }
    for (_, outcome) in unexplained {
        if !scoreboard.is_over() {
            scoreboard.finish_test(listing, outcome);
        }
    }
    scoreboard.finish_suite(listing, Some(started.elapsed()));
}

/// Gives each of the named tests the outcome of a crash.
fn blame(scoreboard: &Scoreboard<'_>, listing: &Listing<'_>, names: Names, outcome: &Outcome) {
    for name in names {
        scoreboard.finish_test(
            listing,
            Outcome {
                name,
                ..outcome.clone()
            },
        );
    }
}

fn first_batches(listing: &Listing<'_>) -> Vec<Batch> {
    let names: Names = listing.runnable().map(|test| test.name.clone()).collect();
    if listing.matches_filters && !names.is_empty() {
        vec![Batch {
            names,
            selection: Selection::UserFilters,
        }]
    } else {
        batches_by_name(names)
    }
}

/// Splits names into batches that each fit on a command line.
fn batches_by_name(names: Names) -> Vec<Batch> {
    let mut batches = Vec::new();
    let mut rest = names.into_iter().peekable();
    while rest.peek().is_some() {
        let mut names = Names::new();
        let mut size = 0;
        while size < NAMES_LIMIT
            && let Some(name) = rest.next()
        {
            size += name.len() + " ".len();
            names.insert(name);
        }
        batches.push(Batch {
            names,
            selection: Selection::ExactNames,
        });
    }
    batches
}

/// Runs one process. Returns `None` if it ended as it should, whether or not tests failed.
fn run_batch(
    harness: &Harness<'_>,
    scoreboard: &Scoreboard<'_>,
    listing: &Listing<'_>,
    batch: Batch,
) -> Option<Crash> {
    let printing = Printing::of(harness, listing);
    let request = request_for(harness, listing, &batch, printing);
    // The one name that doctests are listed under is not the name of any of them.
    let waiting = if listing.is_doctests() {
        Names::new()
    } else {
        batch.names
    };
    let subject = Subject {
        suite: listing.suite,
        alone: None,
    };
    let spawned = match spawn(harness, subject, request) {
        Ok(spawned) => spawned,
        Err(error) => {
            return Some(Crash {
                running: Names::new(),
                waiting,
                failed: Names::new(),
                outcome: process_error(listing, error.to_string()),
            });
        }
    };

    let mut observer = BatchObserver {
        harness,
        scoreboard,
        listing,
        probes: spawned.probes,
        waiting,
        running: Names::new(),
        selection: batch.selection,
        printing,
        failures: 0,
        failed_unheard: Names::new(),
        transcripts: HashMap::new(),
        transcripts_begun: 0,
        uncaptured: Transcript::new(spawned.output_path.clone()),
        output_path: spawned.output_path,
        last_event: Instant::now(),
    };
    let ended = spawned.process.follow(&mut observer);
    observer.finish(ended)
}

fn request_for(
    harness: &Harness<'_>,
    listing: &Listing<'_>,
    batch: &Batch,
    printing: Printing,
) -> Request {
    let user = harness.args;
    let mut args = user.flags.clone();
    let mut plan = Plan {
        order: Vec::new(),
        threads: user.threads(listing.suite.variable(THREADS)),
        capture: Capture::On,
        lists_successes: user.show_output,
    };
    for test in &listing.tests {
        if matches!(batch.selection, Selection::UserFilters) || batch.names.contains(&test.name) {
            plan.order.push(test.name.clone());
        }
    }
    if printing != Printing::Captured {
        args.push("--nocapture".to_owned());
        plan.capture = Capture::Off;
    }
    if user.show_output {
        args.push("--show-output".to_owned());
    }
    if listing.dialect.fail_fast {
        args.push("--fail-fast".to_owned());
    }
    match batch.selection {
        Selection::UserFilters => args.extend_from_slice(&user.filters),
        Selection::ExactNames | Selection::FailedTest => {
            args.push("--exact".to_owned());
            args.extend(batch.names.iter().cloned());
        }
    }
    Request {
        args,
        reading: Reading::of(listing, plan),
        write_log: listing.dialect.logfile,
    }
}

fn process_error(listing: &Listing<'_>, reason: String) -> Outcome {
    Outcome {
        status: Status::Error,
        reason: Some(reason),
        ..Outcome::passed(&listing.suite.id, PROCESS_NAME)
    }
}

fn failure_without_output(listing: &Listing<'_>) -> Outcome {
    Outcome {
        status: Status::Failed,
        ..process_error(listing, OUTPUT_LOST.to_owned())
    }
}

/// Follows the process of one batch, and reports each test as it ends.
struct BatchObserver<'a, 'run> {
    harness: &'a Harness<'a>,
    scoreboard: &'a Scoreboard<'run>,
    listing: &'a Listing<'a>,
    probes: Probes<'a>,
    waiting: Names,
    running: Names,
    selection: Selection,
    printing: Printing,
    failures: usize,
    /// The tests that failed, and whose output was lost.
    failed_unheard: Names,
    /// What each test without a verdict has printed.
    transcripts: HashMap<String, Transcript>,
    transcripts_begun: usize,
    /// The output that libtest did not capture.
    uncaptured: Transcript,
    output_path: PathBuf,
    /// When a test last started or ended.
    last_event: Instant,
}

impl BatchObserver<'_, '_> {
    /// Whether the run is over, and the process only goes on because it has not been ended yet.
    fn is_cut_short(&self) -> bool {
        self.failures > 0 && self.harness.settings.fail_fast && !self.listing.dialect.json
    }

    /// The transcript of a test, which the first call begins.
    fn transcript(&mut self, name: &str) -> &mut Transcript {
        self.transcripts.entry(name.to_owned()).or_insert_with(|| {
            self.transcripts_begun += 1;
            let suffix = format!(".{}", self.transcripts_begun);
            Transcript::new(paths::with_suffix(&self.output_path, &suffix))
        })
    }

    fn process_printed(&mut self, bytes: &[u8]) {
        self.uncaptured.push(bytes);
        let is_collected = self.printing == Printing::Collected && !self.running.is_empty();
        if is_collected {
            for transcript in self.transcripts.values_mut() {
                transcript.push(bytes);
            }
        }
        if !is_collected || self.harness.args.show_output {
            self.scoreboard.emit_output(self.listing.suite, None, bytes);
        }
    }

    fn test_started(&mut self, name: String) {
        let is_expected = self.waiting.remove(&name) || self.listing.is_doctests();
        if !is_expected {
            return;
        }
        self.scoreboard.emit(&Event::TestStarted {
            binary: &self.listing.suite.id,
            name: &name,
            attempt: 1,
        });
        if self.printing == Printing::Collected {
            self.transcript(&name);
        }
        self.running.insert(name);
        self.last_event = Instant::now();
    }

    fn test_finished(&mut self, verdict: Verdict) {
        // Doctests that a macro repeats can share a name, so any verdict on a doctest counts.
        let is_expected = self.running.remove(&verdict.name)
            || self.waiting.remove(&verdict.name)
            || self.listing.is_doctests();
        if !is_expected {
            return;
        }
        let is_rerun = matches!(self.selection, Selection::FailedTest);
        let has_failed = verdict.status == Status::Failed;
        self.failures += usize::from(has_failed);
        if has_failed && verdict.is_output_lost && !is_rerun && !self.scoreboard.is_over() {
            self.failed_unheard.insert(verdict.name);
            return;
        }
        let mut outcome = Outcome {
            status: verdict.status,
            duration: verdict.duration,
            reason: verdict.message,
            ..Outcome::passed(&self.listing.suite.id, &verdict.name)
        };
        let transcript = self.transcripts.remove(&verdict.name);
        if has_failed && !verdict.is_output_lost {
            let transcript = transcript.unwrap_or_else(|| Transcript::new(PathBuf::new()));
            outcome.output = transcript.excerpt();
            if self.printing == Printing::Collected && outcome.reason.is_none() {
                outcome.reason = panic_of(&verdict.name, &outcome.output);
            }
            outcome.reason = Some(transcript.failure_reason(outcome.reason));
            outcome.output_file = transcript.keep();
        } else if let Some(transcript) = transcript {
            transcript.discard();
        }
        if (has_failed && verdict.is_output_lost) || (is_rerun && !has_failed) {
            outcome.status = Status::Failed;
            outcome.reason.get_or_insert_with(|| OUTPUT_LOST.to_owned());
        }
        for probe in &mut self.probes {
            probe.amend(&mut outcome);
        }
        self.scoreboard.finish_test(self.listing, outcome);
        self.last_event = Instant::now();
    }

    /// Keeps what the probes found, and says whether the process crashed.
    fn finish(self, ended: Ended) -> Option<Crash> {
        for probe in self.probes {
            probe.keep();
        }
        for transcript in self.transcripts.into_values() {
            transcript.discard();
        }
        let all_finished =
            self.running.is_empty() && self.waiting.is_empty() && self.failed_unheard.is_empty();
        let exit_is_explained = ended.succeeded() || (self.failures > 0 && ended.exited());
        if self.scoreboard.is_over() || (all_finished && exit_is_explained) {
            self.uncaptured.discard();
            return None;
        }

        let reason = format!("the test process ended with {}", ended.describe());
        let mut outcome = process_error(self.listing, reason);
        if let Some(Stop::PastLimit { overrun, stacks }) = ended.stop {
            outcome.record_limit(overrun.limit, overrun.reason);
            outcome.stacks = stacks;
        }
        outcome.output = self.uncaptured.excerpt();
        outcome.output_file = self.uncaptured.keep();
        Some(Crash {
            running: self.running,
            waiting: self.waiting,
            failed: self.failed_unheard,
            outcome,
        })
    }
}

impl Observer for BatchObserver<'_, '_> {
    fn receive(&mut self, item: Item<'_>) {
        if self.is_cut_short() {
            return;
        }
        match item {
            Item::Output(bytes) => self.process_printed(bytes),
            Item::Captured {
                name,
                status: Status::Failed,
                bytes,
            } => self.transcript(name).push(bytes),
            Item::Captured { name, bytes, .. } => {
                self.scoreboard
                    .emit_output(self.listing.suite, Some(name), bytes);
            }
            Item::Started(name) => self.test_started(name),
            Item::Finished(verdict) => self.test_finished(verdict),
        }
    }

    fn tick(&mut self, pid: u32) -> Option<Stop> {
        if self.scoreboard.is_over() {
            return Some(Stop::Abandoned);
        }
        // Only doctests come here with a timeout. Until the first starts, rustdoc is compiling.
        if self.running.is_empty() {
            return None;
        }
        check_time(self.last_event, self.harness.settings.timeout?, pid)
    }

    fn is_urgent(&self) -> bool {
        self.scoreboard.is_over()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Splits `count` names of `length` bytes, and compares the sizes of the batches.
    #[track_caller]
    fn check(count: usize, length: usize, expected: &[usize]) {
        let names = (0..count)
            .map(|index| format!("{index:0length$}"))
            .collect();
        let batches = batches_by_name(names);
        let sizes: Vec<_> = batches.iter().map(|batch| batch.names.len()).collect();
        assert_eq!(sizes, expected);
    }

    #[test]
    fn no_names_make_no_batch() {
        check(0, 10, &[]);
    }

    #[test]
    fn a_batch_ends_when_the_command_line_is_full() {
        check(3, 10, &[3]);
        check(24, 1023, &[24]);
        check(50, 1023, &[24, 24, 2]);
    }

    #[test]
    fn a_name_longer_than_the_limit_still_gets_a_batch() {
        check(2, NAMES_LIMIT + 1, &[1, 1]);
    }
}
