//! A test with a process to itself, and so with limits and retries of its own.

use std::time::Instant;

use bytesize::ByteSize;

use super::{Event, Limit, Listing, Outcome, Overrun, Settings, Status, Subject, Test, Violation};
use super::{
    attempt::Ended, attempt::Observer, attempt::Probes, attempt::Request, attempt::Stop,
    attempt::check_time,
};
use super::{libtest::Item, libtest::Verdict};
use super::{schedule::Run, schedule::outcome};
use super::{transcript::Search, transcript::Transcript, transcript::last_panic};
use crate::build::Protocol;
use crate::system::{Result, files, os};

impl Run<'_> {
    pub(super) fn run_alone(&self, listing: &Listing<'_>, test: &Test) {
        let mut earlier_reason = None;
        for attempt in 1.. {
            self.emit(&Event::TestStarted {
                binary: &listing.suite.id,
                name: &test.name,
                attempt,
            });
            let base = Outcome {
                attempts: attempt,
                ..outcome(listing, &test.name)
            };
            let (mut outcome, probes) = match self.attempt(listing, test, base.clone()) {
                Ok(Some(judged)) => judged,
                Ok(None) => return,
                Err(error) => (
                    Outcome {
                        status: Status::Error,
                        reason: Some(error.to_string()),
                        ..base
                    },
                    Vec::new(),
                ),
            };
            // A refused call or a missing assertion would be the same again.
            let may_pass = matches!(
                outcome.status,
                Status::Failed | Status::Aborted | Status::Error
            );
            if may_pass && attempt <= self.harness.settings.retries && !self.is_over() {
                self.emit(&Event::TestRetried(&outcome));
                earlier_reason = outcome.reason;
                continue;
            }
            if outcome.status == Status::Passed && attempt > 1 {
                (outcome.status, outcome.reason) = (Status::Flaky, earlier_reason);
            }
            probes.into_iter().for_each(|probe| probe.keep());
            return self.finish(listing, outcome);
        }
    }

    /// `None` if the run was cancelled meanwhile.
    fn attempt<'a>(
        &'a self,
        listing: &'a Listing<'_>,
        test: &'a Test,
        mut outcome: Outcome,
    ) -> Result<Option<(Outcome, Probes<'a>)>> {
        let (settings, args) = (self.harness.settings, self.harness.args);
        let request = match listing.protocol {
            Protocol::Libtest => {
                let own = ["--nocapture", "--exact", &test.name].map(str::to_owned);
                Request {
                    args: [&args.flags[..], &own].concat(),
                    events: true,
                    log: listing.writes_log,
                }
            }
            _ => Request {
                args: args.all.clone(),
                ..Request::default()
            },
        };
        let subject = Subject {
            suite: listing.suite,
            alone: settings.isolate.then_some(test),
        };
        let attempt = self.harness.start(subject, request)?;
        let mut alone = Alone {
            run: self,
            listing,
            test,
            probes: attempt.probes,
            live: settings.live_output
                || args.no_capture
                || args.show_output
                || args.only_asks
                || !settings.isolate,
            transcript: Transcript::new(attempt.output_path),
            search: settings.fail_on_output.as_ref().map(Search::new),
            verdict: None,
            started: Instant::now(),
            sampled_memory: 0,
        };
        let ended = attempt.process.follow(&mut alone);
        if self.harness.host.cancelled() {
            alone.transcript.discard();
            return attempt
                .tmpdir
                .map_or(Ok(()), |tmpdir| files::remove(&tmpdir))
                .map(|()| None);
        }
        alone.judge(ended, &mut outcome);
        if outcome.status.fails_run() {
            outcome.output_file = alone.transcript.keep();
            outcome.tmpdir = attempt.tmpdir;
        } else {
            outcome.output.clear();
            alone.transcript.discard();
            _ = attempt.tmpdir.map(|tmpdir| {
                std::fs::remove_dir(&tmpdir).or_else(|_| std::fs::remove_dir_all(&tmpdir))
            });
        }
        Ok(Some((outcome, alone.probes)))
    }
}

struct Alone<'a, 'r> {
    run: &'a Run<'r>,
    listing: &'a Listing<'a>,
    test: &'a Test,
    probes: Probes<'a>,
    live: bool,
    transcript: Transcript,
    search: Option<Search<'a>>,
    verdict: Option<Verdict>,
    started: Instant,
    sampled_memory: u64,
}

impl Alone<'_, '_> {
    fn settings(&self) -> &Settings {
        self.run.harness.settings
    }

    fn judge(&mut self, ended: Ended, outcome: &mut Outcome) {
        outcome.duration = ended.duration;
        outcome.output = self.transcript.excerpt();
        outcome.peak_memory = ended.peak_memory.map(|peak| peak.max(self.sampled_memory));
        outcome.reason = match self.verdict.take() {
            Some(Verdict {
                status: Status::Passed,
                ..
            }) if ended.succeeded() => None,
            None if ended.succeeded() && self.listing.protocol == Protocol::ExitCode => None,
            Some(Verdict {
                status: Status::Failed,
                message,
                ..
            }) => message
                .or_else(|| last_panic(&outcome.output))
                .or_else(|| Some("the test failed".to_owned())),
            None if self.listing.protocol == Protocol::Libtest => {
                Some(format!("ended with {} before it finished", ended.how()))
            }
            _ => Some(format!("ended with {}", ended.how())),
        };
        if outcome.reason.is_some() {
            outcome.status = Status::Failed;
        }
        if let Some(Stop::Violated { overrun, stacks }) = ended.stop {
            outcome.record_limit(overrun.limit, overrun.reason);
            outcome.stacks = stacks;
        } else {
            // It may have gone past a limit and ended between two looks.
            let peak = ended.peak_memory.filter(|&peak| {
                self.settings().max_memory.is_some() && peak > os::own_peak_memory()
            });
            let late = self
                .settings()
                .timeout
                .filter(|&limit| ended.duration > limit)
                .map(|limit| {
                    format!(
                        "timeout: took {:.2?}, and the limit is {}",
                        ended.duration,
                        humantime::format_duration(limit)
                    )
                });
            let passed = self
                .past_a_limit(peak.unwrap_or(0))
                .into_iter()
                .chain(late.map(|reason| Overrun {
                    limit: Limit::Time,
                    reason,
                }));
            for overrun in passed {
                outcome.record_limit(overrun.limit, overrun.reason);
            }
        }
        if let Some(line) = self.search.take().and_then(Search::finish) {
            outcome.violate(Violation {
                status: Status::Failed,
                reason: format!("its output matches --fail-on-output: {line}"),
            });
        }
        self.probes
            .iter_mut()
            .for_each(|probe| probe.amend(outcome));
    }

    fn past_a_limit(&self, memory: u64) -> Option<Overrun> {
        let limits = [
            (Limit::Memory, "memory", memory, self.settings().max_memory),
            (
                Limit::Output,
                "output",
                self.transcript.size(),
                self.settings().max_output,
            ),
        ];
        limits.into_iter().find_map(|(kind, what, used, limit)| {
            let limit = limit.filter(|&limit| used > limit)?;
            Some(Overrun {
                limit: kind,
                reason: format!(
                    "{what}: reached {}, and the limit is {}",
                    ByteSize(used),
                    ByteSize(limit)
                ),
            })
        })
    }
}

impl Observer for Alone<'_, '_> {
    fn take(&mut self, item: Item<'_>) {
        match item {
            Item::Output(bytes) => {
                self.transcript.push(bytes);
                self.search.iter_mut().for_each(|search| search.push(bytes));
                if self.live {
                    self.run
                        .pass_on(self.listing.suite, Some(&self.test.name), bytes);
                }
            }
            Item::Finished(verdict) if verdict.name == self.test.name => {
                self.verdict = Some(verdict)
            }
            Item::Started(_) | Item::Finished(_) => {}
        }
    }

    fn tick(&mut self, pid: u32) -> Option<Stop> {
        if self.run.harness.host.cancelled() {
            return Some(Stop::Abandoned);
        }
        let memory = self
            .settings()
            .max_memory
            .map_or(0, |_| os::tree_memory(pid));
        self.sampled_memory = self.sampled_memory.max(memory);
        let overrun = self
            .past_a_limit(memory)
            .or_else(|| self.probes.iter_mut().find_map(|probe| probe.check_limit()));
        let stop = overrun.map(|overrun| Stop::Violated {
            overrun,
            stacks: Vec::new(),
        });
        stop.or_else(|| check_time(self.started, self.settings().timeout, pid))
    }

    fn is_urgent(&self) -> bool {
        self.settings()
            .max_output
            .is_some_and(|limit| self.transcript.size() > limit)
    }
}
