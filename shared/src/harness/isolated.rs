//! Runs a test in a process of its own, and so with limits and retries of its own.

use std::fs;
use std::path::Path;
use std::time::Instant;

use bytesize::ByteSize;

use super::args::THREADS;
use super::check::Subject;
use super::context::Harness;
use super::event::Event;
use super::libtest::{Capture, Item, Plan, Verdict};
use super::limit::{Limit, Overrun};
use super::listing::{Listing, Test};
use super::outcome::{Outcome, Violation};
use super::process::{Ended, Observer, Stop, check_time};
use super::scoreboard::Scoreboard;
use super::search::Search;
use super::spawn::{Probes, Reading, Request, spawn};
use super::status::Status;
use super::transcript::Transcript;
use crate::build::Protocol;
use crate::system::{Result, files, os};

/// The result of running a test once.
struct Attempt<'a> {
    outcome: Outcome,
    probes: Probes<'a>,
}

/// Runs a test until it passes or has no retries left, and reports its verdict.
pub(super) fn run_test(
    harness: &Harness<'_>,
    scoreboard: &Scoreboard<'_>,
    listing: &Listing<'_>,
    test: &Test,
) {
    let mut earlier_reason = None;
    for number in 1.. {
        scoreboard.emit(&Event::TestStarted {
            binary: &listing.suite.id,
            name: &test.name,
            attempt: number,
        });
        let mut outcome = Outcome {
            attempts: number,
            ..Outcome::passed(&listing.suite.id, &test.name)
        };
        let mut probes = Vec::new();
        match run_once(harness, scoreboard, listing, test, outcome.clone()) {
            Ok(Some(attempt)) => {
                outcome = attempt.outcome;
                probes = attempt.probes;
            }
            Ok(None) => return,
            Err(error) => {
                outcome.status = Status::Error;
                outcome.reason = Some(error.to_string());
            }
        }

        let has_retries_left = number <= harness.settings.retries;
        if may_pass_on_retry(outcome.status) && has_retries_left && !scoreboard.is_over() {
            scoreboard.emit(&Event::TestRetried(&outcome));
            earlier_reason = outcome.reason;
            continue;
        }
        if outcome.status == Status::Passed && number > 1 {
            outcome.status = Status::Flaky;
            outcome.reason = earlier_reason;
        }
        for probe in probes {
            probe.keep();
        }
        scoreboard.finish_test(listing, outcome);
        return;
    }
}

/// A refused call or a missing assertion would be the same again, so neither is retried.
fn may_pass_on_retry(status: Status) -> bool {
    matches!(status, Status::Failed | Status::Aborted | Status::Error)
}

/// Runs a test once and fills in `outcome`. Returns `None` if the run was cancelled meanwhile.
fn run_once<'a>(
    harness: &'a Harness<'a>,
    scoreboard: &'a Scoreboard<'_>,
    listing: &'a Listing<'a>,
    test: &'a Test,
    mut outcome: Outcome,
) -> Result<Option<Attempt<'a>>> {
    let subject = Subject {
        suite: listing.suite,
        alone: harness.settings.isolate.then_some(test),
    };
    let spawned = spawn(harness, subject, request_for(harness, listing, test))?;
    let mut observer = TestObserver {
        harness,
        scoreboard,
        listing,
        test,
        probes: spawned.probes,
        transcript: Transcript::new(spawned.output_path),
        search: harness.settings.fail_on_output.as_ref().map(Search::new),
        verdict: None,
        started: Instant::now(),
        sampled_memory: 0,
    };
    let ended = spawned.process.follow(&mut observer);
    if harness.host.cancelled() {
        observer.transcript.discard();
        if let Some(tmpdir) = &spawned.tmpdir {
            files::remove(tmpdir)?;
        }
        return Ok(None);
    }

    observer.judge(ended, &mut outcome);
    if outcome.status.fails_run() {
        outcome.output_file = observer.transcript.keep();
        outcome.tmpdir = spawned.tmpdir;
    } else {
        outcome.output.clear();
        observer.transcript.discard();
        if let Some(tmpdir) = &spawned.tmpdir {
            remove_tmpdir(tmpdir);
        }
    }
    Ok(Some(Attempt {
        outcome,
        probes: observer.probes,
    }))
}

fn request_for(harness: &Harness<'_>, listing: &Listing<'_>, test: &Test) -> Request {
    if listing.protocol != Protocol::Libtest {
        return Request {
            args: harness.args.all.clone(),
            reading: Reading::Plain,
            write_log: false,
        };
    }
    let mut args = harness.args.flags.clone();
    args.extend(["--nocapture", "--exact", &test.name].map(str::to_owned));
    let variable = listing.suite.variable(THREADS);
    let counts_processors = variable.is_none() && !harness.args.has_threads();
    let threads = harness.args.threads(variable);
    if counts_processors && listing.dialect.logfile {
        // Libtest would read six files of the system to find the same number.
        args.push(format!("--test-threads={threads}"));
    }
    let plan = Plan {
        order: vec![test.name.clone()],
        threads,
        capture: Capture::Off,
        lists_successes: false,
    };
    Request {
        args,
        reading: Reading::of(listing, plan),
        write_log: listing.dialect.logfile,
    }
}

/// Removes the folder if it can. Most are empty, and then the first call is enough.
fn remove_tmpdir(tmpdir: &Path) {
    if fs::remove_dir(tmpdir).is_err() {
        _ = fs::remove_dir_all(tmpdir);
    }
}

/// Follows the process of one test, and holds it to its limits.
struct TestObserver<'a, 'run> {
    harness: &'a Harness<'a>,
    scoreboard: &'a Scoreboard<'run>,
    listing: &'a Listing<'a>,
    test: &'a Test,
    probes: Probes<'a>,
    transcript: Transcript,
    /// The search for the pattern of `--fail-on-output`.
    search: Option<Search<'a>>,
    verdict: Option<Verdict>,
    started: Instant,
    /// The most memory that the process and its children had at any tick.
    sampled_memory: u64,
}

impl TestObserver<'_, '_> {
    /// Fills in the outcome of a test whose process has ended.
    fn judge(&mut self, ended: Ended, outcome: &mut Outcome) {
        outcome.duration = ended.duration;
        outcome.output = self.transcript.excerpt();
        outcome.peak_memory = ended.peak_memory.map(|peak| peak.max(self.sampled_memory));
        if let Some(reason) = self.why_it_failed(&ended) {
            outcome.status = Status::Failed;
            outcome.reason = Some(reason);
        }
        if let Some(Stop::PastLimit { overrun, stacks }) = ended.stop {
            outcome.record_limit(overrun.limit, overrun.reason);
            outcome.stacks = stacks;
        } else {
            self.record_missed_limits(&ended, outcome);
        }
        if let Some(line) = self.search.take().and_then(Search::finish) {
            outcome.violate(Violation {
                status: Status::Failed,
                reason: format!("its output matches --fail-on-output: {line}"),
            });
        }
        for probe in &mut self.probes {
            probe.amend(outcome);
        }
    }

    /// Goes by libtest's verdict and the exit status. Returns `None` if the test passed.
    fn why_it_failed(&self, ended: &Ended) -> Option<String> {
        let protocol = self.listing.protocol;
        match &self.verdict {
            Some(verdict) if verdict.status == Status::Passed && ended.succeeded() => None,
            Some(verdict) if verdict.status == Status::Failed => {
                Some(self.transcript.failure_reason(verdict.message.clone()))
            }
            None if protocol == Protocol::ExitCode && ended.succeeded() => None,
            None if protocol == Protocol::Libtest => Some(format!(
                "ended with {} before it finished",
                ended.describe()
            )),
            _ => Some(format!("ended with {}", ended.describe())),
        }
    }

    /// Catches a test that went past a limit and then ended between two ticks.
    fn record_missed_limits(&self, ended: &Ended, outcome: &mut Outcome) {
        let settings = self.harness.settings;
        // A child starts with our own peak, so only a higher one says anything about the test.
        let memory = match ended.peak_memory {
            Some(peak) if settings.max_memory.is_some() && peak > os::own_peak_memory() => peak,
            _ => 0,
        };
        if let Some(overrun) = self.check_sizes(memory) {
            outcome.record_limit(overrun.limit, overrun.reason);
        }
        if let Some(timeout) = settings.timeout
            && ended.duration > timeout
        {
            let took = ended.duration;
            let timeout = humantime::format_duration(timeout);
            let reason = format!("timeout: took {took:.2?}, and the limit is {timeout}");
            outcome.record_limit(Limit::Time, reason);
        }
    }

    /// Checks the limit on memory, and then the one on output.
    fn check_sizes(&self, memory: u64) -> Option<Overrun> {
        let max_memory = self.harness.settings.max_memory;
        check_size(Limit::Memory, "memory", memory, max_memory).or_else(|| self.check_output())
    }

    fn check_output(&self) -> Option<Overrun> {
        let max_output = self.harness.settings.max_output;
        check_size(Limit::Output, "output", self.transcript.size(), max_output)
    }

    /// Whether output is reported as it comes, and not only kept for a failure.
    fn shows_output(&self) -> bool {
        let Harness { settings, args, .. } = self.harness;
        settings.live_output
            || args.no_capture
            || args.show_output
            || args.only_asks
            || !settings.isolate
    }
}

/// Compares the bytes `used` with those `allowed`. `label` names the limit for the user.
fn check_size(limit: Limit, label: &str, used: u64, allowed: Option<u64>) -> Option<Overrun> {
    let allowed = ByteSize(allowed?);
    let used = ByteSize(used);
    (used > allowed).then(|| Overrun {
        limit,
        reason: format!("{label}: reached {used}, and the limit is {allowed}"),
    })
}

impl Observer for TestObserver<'_, '_> {
    fn receive(&mut self, item: Item<'_>) {
        match item {
            Item::Output(bytes) => {
                self.transcript.push(bytes);
                if let Some(search) = &mut self.search {
                    search.push(bytes);
                }
                if self.shows_output() {
                    self.scoreboard
                        .emit_output(self.listing.suite, Some(&self.test.name), bytes);
                }
            }
            Item::Finished(verdict) if verdict.name == self.test.name => {
                self.verdict = Some(verdict);
            }
            Item::Started(_) | Item::Captured { .. } | Item::Finished(_) => {}
        }
    }

    fn tick(&mut self, pid: u32) -> Option<Stop> {
        if self.harness.host.cancelled() {
            return Some(Stop::Abandoned);
        }
        let settings = self.harness.settings;
        let memory = if settings.max_memory.is_some() {
            os::tree_memory(pid)
        } else {
            0
        };
        self.sampled_memory = self.sampled_memory.max(memory);
        let overrun = self
            .check_sizes(memory)
            .or_else(|| self.probes.iter_mut().find_map(|probe| probe.check_limit()));
        if let Some(overrun) = overrun {
            return Some(Stop::PastLimit {
                overrun,
                stacks: Vec::new(),
            });
        }
        check_time(self.started, settings.timeout?, pid)
    }

    fn is_urgent(&self) -> bool {
        self.check_output().is_some()
    }
}
