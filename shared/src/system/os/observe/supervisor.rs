//! Starting a process under a filter, and answering each call that it is stopped at.

use std::collections::HashMap;
use std::process::{Child, Command};
use std::sync::{PoisonError, mpsc};
use std::{io, panic, thread};

use procfs::process::Process;
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::caller::Caller;
use super::seccomp::{Answer, Listener, Notification};
use super::syscalls::{self, Syscall};
use super::{decode, diverting, filter, reading, sending};
use crate::system::os::observer::{Interest, Observer, Observers, ReadObserver};

/// Starts a command whose calls, and those of its descendants, are put to `observers`.
pub(crate) fn spawn_observed(mut command: Command, observers: Observers) -> io::Result<Child> {
    let interest = observers.calls.as_ref().map(|&(interest, _)| interest);
    let program = if observers.diverter.is_some() {
        // With an interest, the filter lets nothing get past it.
        filter::program_with_reads(interest.or(Some(Interest::NOTHING)))
    } else if observers.reads.is_some() {
        filter::program_with_reads(interest)
    } else {
        filter::program(interest.unwrap_or(Interest::NOTHING))
    };
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        if let Ok(listener) = receiver.recv() {
            supervise(&listener, &observers);
        }
    });
    // A child inherits the filter of the thread that starts it. A filter cannot be removed, so we
    // start the child from a thread that then ends.
    let starter = thread::spawn(move || {
        let listener = Listener::install(&program)?;
        _ = sender.send(listener);
        command.spawn()
    });
    starter
        .join()
        .unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// Answers calls until no process has the filter.
fn supervise(listener: &Listener, observers: &Observers) {
    let mut process_by_thread = HashMap::new();
    while let Some(notification) = listener.next() {
        let thread = notification.thread;
        let mut caller = Caller {
            thread,
            process: thread,
            args: notification.args,
        };
        if let Some(observer) = &observers.reads {
            let mut observer = observer.lock().unwrap_or_else(PoisonError::into_inner);
            tell_of_reads(&notification, &caller, &mut *observer);
        }
        if let Some(diverter) = &observers.diverter {
            let mut diverter = diverter.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(given) = diverting::answer(notification.number, &caller, &mut *diverter) {
                listener.answer(notification.id, given);
                continue;
            }
        }
        let mut given = Answer::Proceed;
        if let Some((interest, observer)) = &observers.calls
            && let Some(syscall) = syscalls::by_number(notification.number)
            && syscall.is_covered_by(*interest)
        {
            caller.process = *process_by_thread
                .entry(thread)
                .or_insert_with(|| process_of(thread));
            let mut observer = observer.lock().unwrap_or_else(PoisonError::into_inner);
            given = answer(syscall, &caller, &mut *observer);
        }
        listener.answer(notification.id, given);
    }
}

fn tell_of_reads(notification: &Notification, caller: &Caller, observer: &mut dyn ReadObserver) {
    if notification.architecture != filter::NATIVE_ARCHITECTURE
        || notification.number == libc::SYS_io_uring_setup
    {
        return observer.lost_sight();
    }
    match reading::accesses(notification.number, caller) {
        Ok(accesses) => {
            for (access, path) in accesses {
                observer.accessed(access, path, caller.thread);
            }
        }
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => observer.lost_sight(),
        // Either the caller is gone, or the kernel will itself refuse the call.
        Err(_) => {}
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
