//! Stopping a process and its children at the calls that write, run and send, through seccomp, with no privilege.

mod caller;
mod calls;
mod filter;
mod seccomp;
mod sending;

use std::collections::HashMap;
use std::io;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use caller::Caller;
use calls::{Link, Name, Shape};
use seccomp::{Answer, Listener};

use crate::system::os::{Address, Call, FileChange, Interest, Observer};

const REFUSED: Answer = Answer::Return(Err(libc::EPERM));

/// The error says why calls cannot be observed on this machine.
pub(crate) fn can_observe() -> Result<(), String> {
    if procfs::KernelVersion::current()
        .is_ok_and(|version| version < procfs::KernelVersion::new(5, 8, 0))
    {
        return Err("they need Linux 5.8 or later".to_owned());
    }
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    if scope.trim() == "3" || scope.trim() == "2" && !rustix::process::geteuid().is_root() {
        return Err("kernel.yama.ptrace_scope forbids reading a child's memory".to_owned());
    }
    let nothing = Interest {
        files: false,
        programs: false,
        addresses: false,
        data: false,
    };
    let trial =
        std::thread::spawn(move || Listener::install(&filter::program(nothing)).map(drop)).join();
    match trial.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Ok(()) => Ok(()),
        Err(error) if error.raw_os_error() == Some(libc::EBUSY) => {
            Err("another program already observes this one's calls".to_owned())
        }
        Err(error) => Err(format!(
            "the kernel or the container refuses seccomp's user notification: {error}"
        )),
    }
}

pub(crate) fn spawn_observed(
    mut command: Command,
    interest: Interest,
    observer: Arc<Mutex<dyn Observer>>,
) -> io::Result<Child> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        receiver
            .recv()
            .map(|listener| supervise(&listener, &observer))
    });
    // A child has the filter of the thread that starts it. A filter cannot be taken off, so that thread then ends.
    let starter = std::thread::spawn(move || {
        _ = sender.send(Listener::install(&filter::program(interest))?);
        command.spawn()
    });
    starter
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn supervise(listener: &Listener, observer: &Mutex<dyn Observer>) {
    let mut processes = HashMap::new();
    while let Some(libc::seccomp_notif {
        id,
        pid: thread,
        data,
        ..
    }) = listener.next()
    {
        let process = *processes
            .entry(thread)
            .or_insert_with(|| process_of(thread));
        let caller = Caller {
            thread,
            process,
            args: data.args,
        };
        let mut observer = observer.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = match calls::shape(data.nr.into())
            .map(|shape| answer(shape, &caller, &mut *observer))
        {
            Some(Ok(answer)) => answer,
            Some(Err(error)) if error.kind() == io::ErrorKind::PermissionDenied => {
                observer.lost_sight(&error);
                REFUSED
            }
            // A bad pointer or descriptor, which the kernel refuses by itself, or a caller that is gone.
            Some(Err(_)) | None => Answer::Proceed,
        };
        listener.answer(id, answer);
    }
}

fn process_of(thread: u32) -> u32 {
    // Only a process's first thread has a pidfd, and asking for one costs far less than reading its status.
    let first = rustix::process::Pid::from_raw(thread as i32)
        .map(|pid| rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()));
    if first.is_some_and(|opened| opened.is_ok()) {
        return thread;
    }
    procfs::process::Process::new(thread as i32)
        .and_then(|process| process.status())
        .map_or(thread, |status| status.tgid as u32)
}

fn answer(shape: Shape, caller: &Caller, observer: &mut dyn Observer) -> io::Result<Answer> {
    let args = caller.args;
    let call = match shape {
        Shape::Open { name, flags } => opening(caller, name, args[flags] as i32)?,
        Shape::OpenHow => opening(
            caller,
            calls::at(0, Link::Follows),
            caller.words::<1>(args[2])?[0] as i32,
        )?,
        Shape::File(change, name) => Some(Call::File(change, caller.path(name)?)),
        Shape::Rename(from, to) => Some(Call::Rename {
            from: caller.path(from)?,
            to: caller.path(to)?,
        }),
        Shape::HardLink(original, name) => Some(Call::HardLink {
            original: caller.path(original)?,
            name: caller.path(name)?,
        }),
        Shape::Run { name, args: list } => Some(Call::Run {
            program: caller.path(name)?,
            args: caller.arguments(args[list])?,
        }),
        Shape::Bind => match caller.address(args[1], args[2])? {
            Some(Address::Unix(path)) if path.has_root() => {
                Some(Call::File(FileChange::Create, path))
            }
            _ => None,
        },
        Shape::Connect => {
            let known = caller.socket()?.zip(caller.address(args[1], args[2])?);
            known.map(|(socket, to)| Call::Connect {
                socket,
                transport: caller.transport(),
                to,
            })
        }
        Shape::Write
        | Shape::WriteVector
        | Shape::SendTo
        | Shape::SendMessage
        | Shape::SendMessages => {
            return sending::answer(shape, caller, observer);
        }
    };
    Ok(
        if call.is_none_or(|call| observer.allows(call, caller.process)) {
            Answer::Proceed
        } else {
            REFUSED
        },
    )
}

fn opening(caller: &Caller, name: Name, flags: i32) -> io::Result<Option<Call>> {
    let has = |wanted: i32| flags & wanted == wanted;
    let change = match () {
        () if flags & calls::WRITING == 0 || has(libc::O_PATH) => return Ok(None),
        // The path is a folder's, and the file has no name.
        () if has(libc::O_TMPFILE) => {
            return Ok(Some(Call::File(
                FileChange::CreateNew,
                caller.path(name)?.join("unnamed"),
            )));
        }
        () if has(libc::O_CREAT | libc::O_EXCL) => FileChange::CreateNew,
        () if has(libc::O_CREAT | libc::O_TRUNC) => FileChange::Create,
        () if has(libc::O_CREAT) => FileChange::ChangeOrCreate,
        () => FileChange::Change,
    };
    let link = if change == FileChange::CreateNew || has(libc::O_NOFOLLOW) {
        Link::Stays
    } else {
        Link::Follows
    };
    Ok(Some(Call::File(
        change,
        caller.path(Name { link, ..name })?,
    )))
}
