//! Follows one running process to its end, and leaves none of its children behind.

use std::io::{self, PipeReader};
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::libtest::{Decoder, Item};
use super::limit::{Limit, Overrun};
use crate::system::os;
use crate::system::process::{self, Signal, TICK};

/// How long to wait for the end of the output once a process has ended.
///
/// Only a child that escaped keeps the pipe open for longer.
const GRACE: Duration = Duration::from_millis(200);

/// How many bytes to read once a process has ended.
///
/// All that the process wrote is in the pipe by then, so reading this much more reads it all.
const READ_AFTER_EXIT: usize = 2 << 20;

/// Receives what a process prints, and decides whether it may go on.
pub(super) trait Observer {
    fn receive(&mut self, item: Item<'_>);

    /// Called at every tick. A [`Stop`] ends the process and its children.
    fn tick(&mut self, pid: u32) -> Option<Stop>;

    /// Whether [`Self::tick`] should be called now, ahead of its time.
    fn is_urgent(&self) -> bool {
        false
    }
}

/// Why we end a process.
pub(super) enum Stop {
    /// The run is over, and the tests in the process get no verdict.
    Abandoned,
    /// A test went past a limit.
    PastLimit {
        overrun: Overrun,
        /// Where each thread was, if the limit was on time.
        stacks: Vec<String>,
    },
}

/// Returns a [`Stop`] that says where each thread is, if more than `timeout` has passed.
pub(super) fn check_time(since: Instant, timeout: Duration, pid: u32) -> Option<Stop> {
    let elapsed = since.elapsed();
    if elapsed <= timeout {
        return None;
    }
    let timeout = humantime::format_duration(timeout);
    let overrun = Overrun {
        limit: Limit::Time,
        reason: format!("timeout: still running after {elapsed:.2?}, and the limit is {timeout}"),
    };
    Some(Stop::PastLimit {
        overrun,
        stacks: os::stacks(pid),
    })
}

/// How a process ended.
pub(super) struct Ended {
    status: io::Result<ExitStatus>,
    pub(super) duration: Duration,
    pub(super) peak_memory: Option<u64>,
    /// Why we ended the process, if we did.
    pub(super) stop: Option<Stop>,
}

impl Ended {
    pub(super) fn succeeded(&self) -> bool {
        self.status.as_ref().is_ok_and(ExitStatus::success)
    }

    /// Whether the process ended itself, and no signal did.
    pub(super) fn exited(&self) -> bool {
        self.status
            .as_ref()
            .is_ok_and(|&status| os::ended_itself(status))
    }

    /// The exit status in words, or why there is none.
    pub(super) fn describe(&self) -> String {
        match &self.status {
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        }
    }
}

/// A running process.
pub(super) struct Process {
    pid: u32,
    signals: Receiver<Signal>,
    decoder: Option<Decoder>,
    started: Instant,
}

impl Process {
    /// Starts to read a child's output. Without a `decoder`, all of it is plain output.
    pub(super) fn new(
        child: Child,
        output: PipeReader,
        decoder: Option<Decoder>,
        started: Instant,
    ) -> Self {
        Self {
            pid: child.id(),
            signals: process::follow(child, vec![Box::new(output)]),
            decoder,
            started,
        }
    }

    /// Passes all output to `observer`, and returns once the process has ended.
    pub(super) fn follow(mut self, observer: &mut impl Observer) -> Ended {
        let ended = self.read_until_exit(observer);
        self.read_rest(observer);
        if let Some(decoder) = self.decoder {
            decoder.finish(&mut |item| observer.receive(item));
        }
        ended
    }

    fn read_until_exit(&mut self, observer: &mut impl Observer) -> Ended {
        let mut ended = Ended {
            status: Err(io::ErrorKind::UnexpectedEof.into()),
            duration: Duration::ZERO,
            peak_memory: None,
            stop: None,
        };
        let mut next_tick = self.started + TICK;
        loop {
            match self.next_signal(next_tick) {
                Ok(Signal::Output(_, bytes)) => self.pass_on(&bytes, observer),
                Ok(Signal::Exited(exit)) => {
                    ended.duration = self.started.elapsed();
                    ended.peak_memory = exit.as_ref().ok().and_then(|exit| exit.peak_memory);
                    ended.status = exit.map(|exit| exit.status);
                    os::kill_group(self.pid);
                    return ended;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return ended,
            }
            if Instant::now() >= next_tick || observer.is_urgent() {
                if ended.stop.is_none()
                    && let Some(stop) = observer.tick(self.pid)
                {
                    os::kill_tree(self.pid);
                    ended.stop = Some(stop);
                }
                next_tick = Instant::now() + TICK;
            }
        }
    }

    /// Reads the output that is still in the pipe after the process has ended.
    fn read_rest(&mut self, observer: &mut impl Observer) {
        let deadline = Instant::now() + GRACE;
        let mut bytes_read = 0;
        while bytes_read < READ_AFTER_EXIT
            && let Ok(Signal::Output(_, bytes)) = self.next_signal(deadline)
        {
            self.pass_on(&bytes, observer);
            bytes_read += bytes.len();
        }
    }

    fn next_signal(&self, deadline: Instant) -> Result<Signal, RecvTimeoutError> {
        let time_left = deadline.saturating_duration_since(Instant::now());
        self.signals.recv_timeout(time_left)
    }

    fn pass_on(&mut self, bytes: &[u8], observer: &mut impl Observer) {
        match &mut self.decoder {
            Some(decoder) => decoder.feed(bytes, &mut |item| observer.receive(item)),
            None => observer.receive(Item::Output(bytes)),
        }
    }
}
