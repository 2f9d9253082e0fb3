//! Runs tests that share a process, as under `cargo test`.

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;
use std::time::Instant;

use super::check::Subject;
use super::context::Harness;
use super::event::Event;
use super::last_panic::failure_reason;
use super::libtest::{Item, Verdict};
use super::listing::Listing;
use super::outcome::Outcome;
use super::process::{Ended, Observer, Stop, check_time};
use super::scoreboard::Scoreboard;
use super::spawn::{Probes, Request, spawn};
use super::status::Status;
use super::transcript::Transcript;
use crate::build::Protocol;
use crate::system::paths;

/// The name on the verdict for a process that went wrong outside any test.
const PROCESS_NAME: &str = "(process)";
/// How many bytes of names fit on a command line on any system.
const NAMES_LIMIT: usize = 24 << 10;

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
}

/// What a process that went wrong left without a verdict.
struct Crash {
    /// The tests that had started.
    running: Names,
    /// The tests that had not started.
    waiting: Names,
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
    // The outcome of the latest crash, as long as no test has been blamed for it.
    let mut unexplained = None;
    while let Some(batch) = queue.pop_front() {
        if scoreboard.is_over() {
            break;
        }
        let Some(crash) = run_batch(harness, scoreboard, listing, batch) else {
            continue;
        };
        if crash.running.len() > 1 && listing.protocol == Protocol::Libtest {
            // Any of the running tests may be at fault.
            for name in crash.running {
                queue.extend(batches_by_name(Names::from([name])));
            }
            queue.extend(batches_by_name(crash.waiting));
            unexplained = Some(crash.outcome);
        } else if !crash.running.is_empty() {
            blame(scoreboard, listing, crash.running, &crash.outcome);
            queue.extend(batches_by_name(crash.waiting));
            unexplained = None;
        } else if !crash.waiting.is_empty() {
            blame(scoreboard, listing, crash.waiting, &crash.outcome);
            unexplained = None;
        } else {
            unexplained = Some(crash.outcome);
        }
    }
    if let Some(outcome) = unexplained
        && !scoreboard.is_over()
    {
        scoreboard.finish_test(listing, outcome);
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
    let request = request_for(harness, listing, &batch);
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
        failures: 0,
        uncaptured: Transcript::new(spawned.output_path.clone()),
        output_path: spawned.output_path,
        last_event: Instant::now(),
    };
    let ended = spawned.process.follow(&mut observer);
    observer.finish(ended)
}

fn request_for(harness: &Harness<'_>, listing: &Listing<'_>, batch: &Batch) -> Request {
    let user = harness.args;
    let mut args = user.flags.clone();
    if user.no_capture || (harness.settings.live_output && listing.protocol == Protocol::Libtest) {
        args.push("--nocapture".to_owned());
    }
    if user.show_output {
        args.push("--show-output".to_owned());
    }
    if listing.dialect.fail_fast {
        args.push("--fail-fast".to_owned());
    }
    match batch.selection {
        Selection::UserFilters => args.extend_from_slice(&user.filters),
        Selection::ExactNames => {
            args.push("--exact".to_owned());
            args.extend(batch.names.iter().cloned());
        }
    }
    Request {
        args,
        decode_events: true,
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

/// Follows the process of one batch, and reports each test as it ends.
struct BatchObserver<'a, 'run> {
    harness: &'a Harness<'a>,
    scoreboard: &'a Scoreboard<'run>,
    listing: &'a Listing<'a>,
    probes: Probes<'a>,
    waiting: Names,
    running: Names,
    failures: usize,
    /// The output that libtest did not capture.
    uncaptured: Transcript,
    output_path: PathBuf,
    /// When a test last started or ended.
    last_event: Instant,
}

impl BatchObserver<'_, '_> {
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
        let suite = self.listing.suite;
        let mut outcome = Outcome {
            status: verdict.status,
            duration: verdict.duration,
            ..Outcome::passed(&suite.id, &verdict.name)
        };
        if verdict.status == Status::Failed {
            self.failures += 1;
            let path = paths::with_suffix(&self.output_path, &format!(".{}", self.failures));
            let mut transcript = Transcript::new(path);
            transcript.push(verdict.output.as_bytes());
            outcome.reason = Some(failure_reason(verdict.message, &verdict.output));
            outcome.output = transcript.excerpt();
            outcome.output_file = transcript.keep();
        } else {
            outcome.reason = verdict.message;
            self.scoreboard
                .emit_output(suite, Some(&verdict.name), verdict.output.as_bytes());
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
        let all_finished = self.running.is_empty() && self.waiting.is_empty();
        let exit_is_explained = ended.succeeded() || self.failures > 0;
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
            outcome,
        })
    }
}

impl Observer for BatchObserver<'_, '_> {
    fn receive(&mut self, item: Item<'_>) {
        match item {
            Item::Output(bytes) => {
                self.uncaptured.push(bytes);
                self.scoreboard.emit_output(self.listing.suite, None, bytes);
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
