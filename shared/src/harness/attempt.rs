//! One process: starting it, holding it to its limits, and leaving nothing of it behind.

use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::{Harness, Launch, Limit, Overrun, PROCESSES, Probe, Subject};
use super::{libtest, libtest::Decoder, libtest::Item};
use crate::build::Protocol;
use crate::system::process::{self, Signal, TICK};
use crate::system::{IoContext, Result, files, os};

/// How long to wait for the end of the output once a process has ended. Only a child that escaped holds it longer.
const GRACE: Duration = Duration::from_millis(200);

pub(super) type Probes<'a> = Vec<Box<dyn Probe + 'a>>;

/// What is to be asked of a process.
#[derive(Default)]
pub(super) struct Request {
    pub(super) args: Vec<String>,
    /// Its output holds libtest's events.
    pub(super) events: bool,
    /// It is to write libtest's log.
    pub(super) log: bool,
}

pub(super) struct Attempt<'a> {
    pub(super) probes: Probes<'a>,
    pub(super) tmpdir: Option<PathBuf>,
    pub(super) output_path: PathBuf,
    pub(super) process: Process,
}

pub(super) struct Process {
    pub(super) pid: u32,
    signals: Receiver<Signal>,
    decoder: Option<Decoder>,
    started: Instant,
}

pub(super) struct Ended {
    pub(super) status: io::Result<ExitStatus>,
    pub(super) duration: Duration,
    pub(super) peak_memory: Option<u64>,
    /// Why we ended it, if we did.
    pub(super) stop: Option<Stop>,
}

impl Ended {
    pub(super) fn succeeded(&self) -> bool {
        self.status.as_ref().is_ok_and(ExitStatus::success)
    }

    pub(super) fn how(&self) -> String {
        self.status
            .as_ref()
            .map_or_else(ToString::to_string, ToString::to_string)
    }
}

pub(super) enum Stop {
    /// The run is over, and the tests in the process get no verdict.
    Abandoned,
    Violated {
        overrun: Overrun,
        stacks: Vec<String>,
    },
}

/// Follows a process.
pub(super) trait Observer {
    fn take(&mut self, item: Item<'_>);

    /// Called at every tick. A [`Stop`] ends the process and its children.
    fn tick(&mut self, pid: u32) -> Option<Stop>;

    /// Whether it cannot wait for the next tick.
    fn is_urgent(&self) -> bool {
        false
    }
}

impl Harness<'_> {
    pub(super) fn start<'a>(
        &'a self,
        subject: Subject<'a>,
        mut request: Request,
    ) -> Result<Attempt<'a>> {
        let (suite, number) = (subject.suite, PROCESSES.fetch_add(1, Ordering::Relaxed));
        let mut command = Command::new(&suite.command[0]);
        command
            .args(&suite.command[1..])
            .current_dir(&suite.folder)
            .envs(suite.env.iter().map(|(name, value)| (name, value)));
        let log = request
            .log
            .then(|| self.scratch.quick("logs"))
            .transpose()?
            .map(|logs| logs.join(number.to_string()));
        if let Some(log) = &log {
            request
                .args
                .splice(..0, [format!("--logfile={}", log.display())]);
        }
        if request.events {
            request.args.splice(
                ..0,
                libtest::JSON_FLAGS
                    .into_iter()
                    .chain(["--report-time"])
                    .map(str::to_owned),
            );
        }
        if suite.protocol != Protocol::ExitCode
            && std::env::var_os(libtest::UNLOCK.0).is_none_or(|value| value == "-1")
        {
            command.envs([libtest::UNLOCK]);
        }
        match suite.protocol {
            Protocol::Rustdoc => {
                command.args(request.args.iter().flat_map(|arg| ["--test-args", arg]))
            }
            _ => command.args(&request.args),
        };
        let tmpdir = subject
            .alone
            .map(|_| self.scratch.evidence().join(number.to_string()));
        if let Some(tmpdir) = &tmpdir {
            files::create_folder(tmpdir)?;
            command.envs(os::TEMPORARY_VARIABLES.iter().map(|name| (name, tmpdir)));
        }

        let spawn = Box::new(|mut command: Command| command.spawn());
        let mut launch = Launch {
            command,
            number,
            tmpdir,
            ours: log.iter().cloned().collect(),
            spawn,
        };
        let probes = self
            .checks
            .iter()
            .map(|check| check.prepare(subject, &mut launch))
            .collect::<Result<_>>()?;
        let Launch {
            mut command,
            tmpdir,
            spawn,
            ..
        } = launch;
        // One pipe for both streams keeps them in order.
        let spawned = io::pipe().and_then(|(reader, writer)| {
            os::lead_own_group(
                command
                    .stdin(Stdio::null())
                    .stdout(writer.try_clone()?)
                    .stderr(writer),
            );
            Ok((Instant::now(), spawn(command)?, reader))
        });
        let (started, child, reader) = spawned.during("start", &suite.command[0])?;
        let decoder = request.events.then(|| Decoder::new(log));
        let process = Process {
            pid: child.id(),
            signals: process::follow(child, vec![Box::new(reader)]),
            decoder,
            started,
        };
        Ok(Attempt {
            probes,
            tmpdir,
            output_path: self.scratch.evidence().join(format!("{number}.output")),
            process,
        })
    }
}

impl Process {
    pub(super) fn follow(mut self, observer: &mut impl Observer) -> Ended {
        let status = Err(io::ErrorKind::UnexpectedEof.into());
        let mut ended = Ended {
            status,
            duration: Duration::ZERO,
            peak_memory: None,
            stop: None,
        };
        let (mut running, mut deadline) = (true, self.started + TICK);
        // All that the process wrote is in the pipe by its end, so reading that much more is reading it all.
        let mut left_to_read = 2usize << 20;
        loop {
            match self
                .signals
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                Ok(Signal::Output(_, bytes)) => {
                    match &mut self.decoder {
                        Some(decoder) => decoder.feed(&bytes, &mut |item| observer.take(item)),
                        None => observer.take(Item::Output(&bytes)),
                    }
                    left_to_read =
                        left_to_read.saturating_sub(if running { 0 } else { bytes.len() });
                }
                Ok(Signal::Exited(exit)) => {
                    ended.duration = self.started.elapsed();
                    ended.peak_memory = exit.as_ref().ok().and_then(|exit| exit.peak_memory);
                    ended.status = exit.map(|exit| exit.status);
                    os::kill_group(self.pid);
                    (running, deadline) = (false, Instant::now() + GRACE);
                }
                Err(RecvTimeoutError::Timeout) if running => {}
                Err(_) => break,
            }
            if left_to_read == 0 {
                break;
            }
            if running && (Instant::now() >= deadline || observer.is_urgent()) {
                if ended.stop.is_none() {
                    ended.stop = observer.tick(self.pid).inspect(|_| os::kill_tree(self.pid));
                }
                deadline = Instant::now() + TICK;
            }
        }
        if let Some(decoder) = self.decoder {
            decoder.finish(&mut |item| observer.take(item));
        }
        ended
    }
}

/// A [`Stop`] if the time is up, with where each thread is.
pub(super) fn check_time(since: Instant, limit: Option<Duration>, pid: u32) -> Option<Stop> {
    let (elapsed, limit) = (since.elapsed(), limit?);
    let reason = || {
        format!(
            "timeout: still running after {elapsed:.2?}, and the limit is {}",
            humantime::format_duration(limit)
        )
    };
    (elapsed > limit).then(|| Stop::Violated {
        overrun: Overrun {
            limit: Limit::Time,
            reason: reason(),
        },
        stacks: os::stacks(pid),
    })
}
