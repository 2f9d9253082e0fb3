//! Tests that share a process, as under `cargo test`.

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;
use std::time::Instant;

use super::{Event, Listing, Outcome, Status, Subject};
use super::{
    attempt::Ended, attempt::Observer, attempt::Probes, attempt::Request, attempt::Stop,
    attempt::check_time,
};
use super::{libtest::Item, libtest::Verdict};
use super::{schedule::Run, schedule::outcome};
use super::{transcript::Transcript, transcript::last_panic};
use crate::build::Protocol;
use crate::system::paths;

/// The name of the verdict on a process that went wrong outside any test.
const PROCESS: &str = "(process)";
/// How many bytes of names fit on a command line anywhere.
const NAMES_LIMIT: usize = 24 << 10;

type Names = BTreeSet<String>;

impl Run<'_> {
    /// A process that dies takes its running tests with it, so those are tried again alone, and then the rest.
    pub(super) fn run_together(&self, listing: &Listing<'_>) {
        let started = Instant::now();
        let wanted: Names = listing
            .tests
            .iter()
            .filter(|test| test.ignored.is_none())
            .map(|test| test.name.clone())
            .collect();
        let mut by_filter = listing.whole;
        let mut queue: VecDeque<_> = if by_filter && !wanted.is_empty() {
            [wanted].into()
        } else {
            batches(wanted).collect()
        };
        let mut unexplained = None;
        while let Some(batch) = queue.pop_front().filter(|_| !self.is_over()) {
            let Some(Left {
                running,
                waiting,
                blame,
            }) = self.run_batch(listing, batch, std::mem::take(&mut by_filter))
            else {
                continue;
            };
            if running.len() > 1 && listing.protocol == Protocol::Libtest {
                queue.extend(running.into_iter().map(|name| Names::from([name])));
                queue.extend(batches(waiting));
                unexplained = Some(blame);
                continue;
            }
            let (blamed, rest) = if running.is_empty() {
                (waiting, Names::new())
            } else {
                (running, waiting)
            };
            unexplained = blamed.is_empty().then(|| blame.clone());
            blamed.into_iter().for_each(|name| {
                self.finish(
                    listing,
                    Outcome {
                        name,
                        ..blame.clone()
                    },
                )
            });
            queue.extend(batches(rest));
        }
        if let Some(blame) = unexplained.filter(|_| !self.is_over()) {
            self.finish(listing, blame);
        }
        self.finish_suite(listing, Some(started.elapsed()));
    }

    /// `None` when all went as it should, failed tests or not.
    fn run_batch(
        &self,
        listing: &Listing<'_>,
        mut waiting: Names,
        by_filter: bool,
    ) -> Option<Left> {
        let (harness, args) = (self.harness, self.harness.args);
        let mut request = Request {
            args: args.flags.clone(),
            events: true,
            log: listing.writes_log,
        };
        let switches = [
            (
                args.no_capture
                    || harness.settings.live_output && listing.protocol == Protocol::Libtest,
                "--nocapture",
            ),
            (args.show_output, "--show-output"),
            (listing.fails_fast, "--fail-fast"),
            (!by_filter, "--exact"),
        ];
        request.args.extend(
            switches
                .iter()
                .filter(|(on, _)| *on)
                .map(|(_, flag)| (*flag).to_owned()),
        );
        request.args.extend(if by_filter {
            args.filters.clone()
        } else {
            waiting.iter().cloned().collect()
        });
        if listing.protocol == Protocol::Rustdoc {
            waiting.clear();
        }
        let mut blame = Outcome {
            status: Status::Error,
            ..outcome(listing, PROCESS)
        };
        let attempt = match harness.start(
            Subject {
                suite: listing.suite,
                alone: None,
            },
            request,
        ) {
            Ok(attempt) => attempt,
            Err(error) => {
                return Some(Left {
                    running: Names::new(),
                    waiting,
                    blame: Outcome {
                        reason: Some(error.to_string()),
                        ..blame
                    },
                });
            }
        };
        let mut batch = Batch {
            run: self,
            listing,
            probes: attempt.probes,
            waiting,
            running: Names::new(),
            failures: 0,
            stray: Transcript::new(attempt.output_path.clone()),
            output_path: attempt.output_path,
            last_news: Instant::now(),
        };
        let ended = attempt.process.follow(&mut batch);
        let Batch {
            probes,
            waiting,
            running,
            failures,
            stray,
            ..
        } = batch;
        probes.into_iter().for_each(|probe| probe.keep());
        if self.is_over()
            || running.is_empty() && waiting.is_empty() && (ended.succeeded() || failures > 0)
        {
            stray.discard();
            return None;
        }
        explain(&mut blame, ended, stray);
        Some(Left {
            running,
            waiting,
            blame,
        })
    }
}

fn explain(blame: &mut Outcome, ended: Ended, stray: Transcript) {
    blame.reason = Some(format!("the test process ended with {}", ended.how()));
    if let Some(Stop::Violated { overrun, stacks }) = ended.stop {
        blame.record_limit(overrun.limit, overrun.reason);
        blame.stacks = stacks;
    }
    blame.output = stray.excerpt();
    blame.output_file = stray.keep();
}

fn batches(names: Names) -> impl Iterator<Item = Names> {
    let mut names = names.into_iter().peekable();
    std::iter::from_fn(move || {
        let mut size = 0;
        let mut fits = |name: &String| {
            let before = size;
            size += name.len() + 1;
            before < NAMES_LIMIT
        };
        Some(std::iter::from_fn(|| names.next_if(&mut fits)).collect())
            .filter(|batch: &Names| !batch.is_empty())
    })
}

/// What a process that went wrong left without a verdict.
struct Left {
    running: Names,
    waiting: Names,
    /// The verdict for whichever test is at fault.
    blame: Outcome,
}

struct Batch<'a, 'r> {
    run: &'a Run<'r>,
    listing: &'a Listing<'a>,
    probes: Probes<'a>,
    waiting: Names,
    running: Names,
    failures: usize,
    /// What libtest did not capture.
    stray: Transcript,
    output_path: PathBuf,
    last_news: Instant,
}

impl Batch<'_, '_> {
    fn conclude(&mut self, verdict: Verdict) {
        let Verdict {
            name,
            status,
            duration,
            output,
            message,
        } = verdict;
        let mut outcome = Outcome {
            status,
            duration,
            reason: message,
            ..outcome(self.listing, &name)
        };
        if status == Status::Failed {
            self.failures += 1;
            let mut transcript = Transcript::new(paths::with_suffix(
                &self.output_path,
                &format!(".{}", self.failures),
            ));
            transcript.push(output.as_bytes());
            outcome.reason = outcome
                .reason
                .or_else(|| last_panic(&output))
                .or_else(|| Some("the test failed".to_owned()));
            outcome.output = transcript.excerpt();
            outcome.output_file = transcript.keep();
        } else {
            self.run
                .pass_on(self.listing.suite, Some(&name), output.as_bytes());
        }
        self.probes
            .iter_mut()
            .for_each(|probe| probe.amend(&mut outcome));
        self.run.finish(self.listing, outcome);
    }
}

impl Observer for Batch<'_, '_> {
    fn take(&mut self, item: Item<'_>) {
        match item {
            Item::Output(bytes) => {
                self.stray.push(bytes);
                self.run.pass_on(self.listing.suite, None, bytes);
            }
            Item::Started(name)
                if self.waiting.remove(&name) || self.listing.protocol == Protocol::Rustdoc =>
            {
                self.run.emit(&Event::TestStarted {
                    binary: &self.listing.suite.id,
                    name: &name,
                    attempt: 1,
                });
                self.running.insert(name);
                self.last_news = Instant::now();
            }
            // Doctests that a macro repeats can share a name.
            Item::Finished(verdict)
                if self.running.remove(&verdict.name)
                    || self.waiting.remove(&verdict.name)
                    || self.listing.protocol == Protocol::Rustdoc =>
            {
                self.conclude(verdict);
                self.last_news = Instant::now();
            }
            Item::Started(_) | Item::Finished(_) => {}
        }
    }

    fn tick(&mut self, pid: u32) -> Option<Stop> {
        if self.run.is_over() {
            return Some(Stop::Abandoned);
        }
        // Only doctests come here with a limit. Until the first starts, rustdoc is compiling.
        check_time(
            self.last_news,
            self.run
                .harness
                .settings
                .timeout
                .filter(|_| !self.running.is_empty()),
            pid,
        )
    }

    fn is_urgent(&self) -> bool {
        self.run.is_over()
    }
}
