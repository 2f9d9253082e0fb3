//! Starting a process under a filter, and answering each call that it is stopped at.

use std::collections::HashMap;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::{io, panic, thread};

use procfs::process::Process;
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::caller::Caller;
use super::seccomp::{Answer, Listener};
use super::syscalls::{self, Syscall};
use super::{decode, filter, sending};
use crate::system::os::observer::{Interest, Observer};

/// Starts a command whose calls, and those of its descendants, are put to `observer`.
pub(crate) fn spawn_observed(
    mut command: Command,
    interest: Interest,
    observer: Arc<Mutex<dyn Observer>>,
) -> io::Result<Child> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        if let Ok(listener) = receiver.recv() {
            supervise(&listener, &observer);
        }
    });
    // A child inherits the filter of the thread that starts it. A filter cannot be removed, so we
    // start the child from a thread that then ends.
    let starter = thread::spawn(move || {
        let listener = Listener::install(&filter::program(interest))?;
        _ = sender.send(listener);
        command.spawn()
    });
    starter
        .join()
        .unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// Answers calls until no process has the filter.
fn supervise(listener: &Listener, observer: &Mutex<dyn Observer>) {
    let mut process_by_thread = HashMap::new();
    while let Some(notification) = listener.next() {
        let thread = notification.thread;
        let process = *process_by_thread
            .entry(thread)
            .or_insert_with(|| process_of(thread));
        let caller = Caller {
            thread,
            process,
            args: notification.args,
        };
        let mut observer = observer.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = match syscalls::by_number(notification.number) {
            Some(syscall) => answer(syscall, &caller, &mut *observer),
            None => Answer::Proceed,
        };
        listener.answer(notification.id, answer);
    }
}

/// Returns the id of the process that a thread belongs to.
fn process_of(thread: u32) -> u32 {
    // Only the first thread of a process has a pidfd, and opening one is far cheaper than reading
    // the thread's status.
    if let Some(pid) = Pid::from_raw(thread as i32)
        && pidfd_open(pid, PidfdFlags::empty()).is_ok()
    {
        return thread;
    }
    match Process::new(thread as i32).and_then(|process| process.status()) {
        Ok(status) => status.tgid as u32,
        Err(_) => thread,
    }
}

fn answer(syscall: Syscall, caller: &Caller, observer: &mut dyn Observer) -> Answer {
    match ask_observer(syscall, caller, observer) {
        Ok(answer) => answer,
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            observer.lost_sight(&error);
            Answer::REFUSED
        }
        // Either the caller is gone, or the kernel will itself refuse its bad pointer or descriptor.
        Err(_) => Answer::Proceed,
    }
}

/// Fails if the arguments of the call cannot be read.
fn ask_observer(
    syscall: Syscall,
    caller: &Caller,
    observer: &mut dyn Observer,
) -> io::Result<Answer> {
    if let Syscall::Send(kind) = syscall {
        return sending::answer(kind, caller, observer);
    }
    if let Syscall::Transfer { to } = syscall {
        return sending::answer_transfer(to, caller, observer);
    }
    let Some(call) = decode::call(syscall, caller)? else {
        return Ok(Answer::Proceed);
    };
    if observer.allows(call, caller.process) {
        Ok(Answer::Proceed)
    } else {
        Ok(Answer::REFUSED)
    }
}
