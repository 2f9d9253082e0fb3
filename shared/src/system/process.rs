//! Running a program to its end without missing a cancellation.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use super::error::{InputError, IoContext, Result};
use super::host::Host;
use super::{os, text};

/// How often limits and cancellation are looked at. A process's end is waited for, not polled.
pub(crate) const TICK: Duration = Duration::from_millis(40);

/// How long to wait for more output once a command has ended. A daemon that it started may hold the
/// pipes for ever.
const LINGER: Duration = Duration::from_secs(1);

/// After this many reads, a stream is left to gather for [`REST`] between small ones. If we woke at
/// each of a child's short lines, we would take the processor just as the child needs it.
const CHATTY_READS: u64 = 32;
const REST: Duration = Duration::from_millis(4);

/// The queue is bounded, so that a loud child waits for us instead of filling memory.
const QUEUE_LENGTH: usize = 16;
const READ_SIZE: usize = 16 << 10;

/// One of a child's two output streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

/// Something that a child did.
pub(crate) enum Signal {
    Output(Stream, Vec<u8>),
    Exited(io::Result<os::Exit>),
}

#[derive(Debug, thiserror::Error)]
#[error("`{command}` failed:\n{stderr}")]
struct CommandFailed {
    command: String,
    stderr: String,
}

impl InputError for CommandFailed {}

/// Puts a child's output and its end in one queue, which closes once the child and its streams have
/// ended. `readers` are its standard output and then, if that is piped apart, its standard error.
pub(crate) fn follow(child: Child, readers: Vec<Box<dyn Read + Send>>) -> Receiver<Signal> {
    let (queue, receiver) = mpsc::sync_channel(QUEUE_LENGTH);
    // Dropping one of these wakes a reader from its rest.
    let mut wakers = Vec::new();
    for (stream, reader) in [Stream::Stdout, Stream::Stderr].into_iter().zip(readers) {
        let queue = queue.clone();
        let (waker, child_ended) = mpsc::channel();
        thread::spawn(move || forward(stream, reader, &queue, &child_ended));
        wakers.push(waker);
    }
    thread::spawn(move || {
        let exit = os::wait(child);
        drop(wakers);
        _ = queue.send(Signal::Exited(exit));
    });
    receiver
}

fn forward(
    stream: Stream,
    mut reader: impl Read,
    queue: &SyncSender<Signal>,
    child_ended: &Receiver<()>,
) {
    let mut buffer = [0; READ_SIZE];
    for reads in 0.. {
        let size = match reader.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(size) => size,
        };
        let output = Signal::Output(stream, buffer[..size].to_vec());
        if queue.send(output).is_err() {
            return;
        }
        if reads > CHATTY_READS && size < READ_SIZE {
            _ = child_ended.recv_timeout(REST);
        }
    }
}

/// Runs a command in our own process group, so that it can use the terminal.
///
/// `output` gets the bytes of each stream that is piped. A cancellation kills the command.
pub(crate) fn run(
    command: &mut Command,
    host: &dyn Host,
    mut output: impl FnMut(Stream, &[u8]),
) -> Result<ExitStatus> {
    host.check_cancelled()?;
    let (pid, signals) = start(command)?;

    let mut exit = None;
    loop {
        let patience = if exit.is_some() { LINGER } else { TICK };
        match signals.recv_timeout(patience) {
            Ok(Signal::Output(stream, bytes)) => output(stream, &bytes),
            Ok(Signal::Exited(result)) => exit = Some(result),
            Err(RecvTimeoutError::Timeout) if exit.is_none() => {}
            Err(_) => break,
        }
        if host.cancelled() && exit.is_none() {
            os::kill_tree(pid);
        }
    }
    host.check_cancelled()?;

    let exit = exit.unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()));
    Ok(exit.during("wait for", command.get_program())?.status)
}

/// Starts a command, and returns its process id and the queue of what it does.
pub(super) fn start(command: &mut Command) -> Result<(u32, Receiver<Signal>)> {
    let mut child = os::spawn(command).during("start", command.get_program())?;
    let pid = child.id();
    let readers = vec![boxed(child.stdout.take()), boxed(child.stderr.take())];
    Ok((pid, follow(child, readers)))
}

/// A stream that is not piped reads as empty.
fn boxed(pipe: Option<impl Read + Send + 'static>) -> Box<dyn Read + Send> {
    match pipe {
        Some(pipe) => Box::new(pipe),
        None => Box::new(io::empty()),
    }
}

/// The standard output of a short command. If it fails, the error shows the command and what it
/// said.
pub(crate) fn output(command: &mut Command) -> Result<Vec<u8>> {
    command.stdin(Stdio::null());
    let finished = command.output().during("start", command.get_program())?;
    if finished.status.success() {
        return Ok(finished.stdout);
    }
    let stderr = String::from_utf8_lossy(&finished.stderr);
    Err(CommandFailed {
        command: describe(command),
        stderr: stderr.trim_end().to_owned(),
    }
    .into())
}

/// A command as a shell line, with only the last part of its program's path.
pub(crate) fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program())
        .file_name()
        .unwrap_or_default();
    let mut words = Vec::new();
    for word in std::iter::once(program).chain(command.get_args()) {
        words.push(text::shell_word(&word.to_string_lossy()).into_owned());
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_described_as_a_user_could_type_it() {
        let mut command = Command::new("/usr/bin/cargo");
        command.args(["test", "a b"]);
        assert_eq!(describe(&command), "cargo test 'a b'");
    }
}
