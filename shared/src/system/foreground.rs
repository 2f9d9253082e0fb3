//! Runs the user's own program, and lets it shut down in its own way after a signal.

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::RecvTimeoutError;
use std::thread;
use std::time::{Duration, Instant};

use super::error::{Error, IoContext, Result};
use super::host::Host;
use super::os::{self, Descendant, GroupWitness};
use super::process::{self, Signal};

/// How often signals are looked for.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Signals that come this close together are one request. `timeout`, for example, signals its child
/// and then the whole group.
const REPEAT_WINDOW: Duration = Duration::from_millis(10);

/// How long killed processes are waited for. One that we have no right to kill would never end.
const KILL_PATIENCE: Duration = Duration::from_secs(2);

/// Every process of a measured command inherits this variable, by which we find the orphans.
const INHERITED_VARIABLE: &str = "LLVM_PROFILE_FILE";

/// What a command starts, which decides who is sent a signal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Starts {
    /// The program itself. It stops its own children, and we signal those that it leaves behind.
    Program,
    /// Perhaps a script that passes no signal on, so every process gets it.
    Anything,
}

/// Runs a command in our own process group, so that it can use the terminal.
///
/// The first signal reaches its processes once, and they may take any time to end. The next one kills
/// them. Either way this returns the command's status, so that the run can be reported.
pub(crate) fn run(command: &mut Command, starts: Starts, host: &dyn Host) -> Result<ExitStatus> {
    host.check_cancelled()?;
    // The witness comes first, so that no signal can reach the command and miss it.
    let mut witness = GroupWitness::start();
    let (pid, events) = process::start(command)?;
    let list_processes = || os::descendants(pid, INHERITED_VARIABLE, command);

    let mut exit = None;
    let mut shutdown: Option<Shutdown> = None;
    loop {
        match events.recv_timeout(POLL_INTERVAL) {
            Ok(Signal::Exited(result)) => exit = Some(result),
            Ok(Signal::Output(..)) | Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                exit.get_or_insert_with(|| Err(io::ErrorKind::UnexpectedEof.into()));
                thread::sleep(POLL_INTERVAL);
            }
        }

        // This is read first, so that a signal which has just cancelled the work is not missed.
        let is_cancelled = host.cancelled();
        match (take_request(host), &mut shutdown) {
            (Some(signal), None) => {
                let group_has_it = witness.was_signalled();
                let mut begun = Shutdown::new(signal, list_processes(), group_has_it);
                match starts {
                    Starts::Program => begun.forward_to(pid),
                    Starts::Anything => begun.forward_to_all(),
                }
                shutdown = Some(begun);
                host.note("waiting for the program to end; a second Ctrl-C or signal kills it");
            }
            (Some(_), Some(shutdown)) => shutdown.kill(list_processes()),
            (None, None) if is_cancelled => {
                if exit.is_none() {
                    os::kill_tree(pid);
                }
                return Err(Error::Interrupted);
            }
            (None, _) => {}
        }

        if let Some(shutdown) = &mut shutdown {
            if exit.is_some() {
                shutdown.forward_to_all();
            }
            if !shutdown.is_over() {
                continue;
            }
        }
        if let Some(exit) = exit {
            return Ok(exit.during("wait for", command.get_program())?.status);
        }
    }
}

/// Returns the signal that has arrived since the last call, and drops its immediate repeats.
fn take_request(host: &dyn Host) -> Option<i32> {
    let signal = host.take_signal()?;
    thread::sleep(REPEAT_WINDOW);
    host.take_signal();
    Some(signal)
}

/// The processes that are ending after a signal.
struct Shutdown {
    signal: i32,
    running: Vec<u32>,
    /// Those of the running processes that have not had the signal.
    unsignalled: Vec<u32>,
    killed_at: Option<Instant>,
}

impl Shutdown {
    fn new(signal: i32, processes: Vec<Descendant>, group_has_it: bool) -> Self {
        let mut running = Vec::new();
        let mut unsignalled = Vec::new();
        for process in processes {
            running.push(process.pid);
            if !(group_has_it && process.is_in_our_group) {
                unsignalled.push(process.pid);
            }
        }
        Self {
            signal,
            running,
            unsignalled,
            killed_at: None,
        }
    }

    fn forward_to(&mut self, pid: u32) {
        if let Some(position) = self.unsignalled.iter().position(|&other| other == pid) {
            os::send_signal(self.unsignalled.remove(position), self.signal);
        }
    }

    fn forward_to_all(&mut self) {
        for pid in self.unsignalled.drain(..) {
            os::send_signal(pid, self.signal);
        }
    }

    /// Kills these processes, and the earlier ones that still run.
    fn kill(&mut self, processes: Vec<Descendant>) {
        for process in processes {
            if !self.running.contains(&process.pid) {
                self.running.push(process.pid);
            }
        }
        for &pid in &self.running {
            os::kill_tree(pid);
        }
        self.killed_at.get_or_insert_with(Instant::now);
    }

    /// Forgets the processes that have ended, and returns whether the wait is over.
    fn is_over(&mut self) -> bool {
        self.running.retain(|&pid| os::is_running(pid));
        self.unsignalled.retain(|pid| self.running.contains(pid));
        self.running.is_empty()
            || self
                .killed_at
                .is_some_and(|at| at.elapsed() > KILL_PATIENCE)
    }
}
