//! Running a program to its end without missing a cancellation.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use crate::system::{Error, Host, IoContext, Result, os, text};

/// How often limits and cancellation are looked at. A process's end is waited for, not polled.
pub(crate) const TICK: Duration = Duration::from_millis(40);

/// A stream that has come in so many small pieces is left to gather between reads. Woken at each of libtest's
/// events, we would hold the free processor just as the next test's thread is given one.
const CHATTY: u64 = 32;
const REST: Duration = Duration::from_millis(4);

pub(crate) enum Signal {
    /// Bytes from the stream with this index.
    Output(usize, Vec<u8>),
    Exited(io::Result<os::Exit>),
}

/// Gives a child's output and its end in one queue, which closes once the child and its streams have ended.
pub(crate) fn follow(child: Child, streams: Vec<Box<dyn Read + Send>>) -> Receiver<Signal> {
    // Bounded, so that a loud child waits for us instead of filling memory.
    let (sender, receiver) = mpsc::sync_channel(16);
    let start = |(index, stream)| {
        let (sender, (running, has_ended)) = (sender.clone(), mpsc::channel());
        thread::spawn(move || forward(index, stream, &sender, &has_ended));
        running
    };
    let running: Vec<_> = streams.into_iter().enumerate().map(start).collect();
    thread::spawn(move || {
        let exit = os::wait(child);
        drop(running);
        sender.send(Signal::Exited(exit))
    });
    receiver
}

fn forward(
    index: usize,
    mut stream: impl Read,
    sender: &SyncSender<Signal>,
    has_ended: &Receiver<()>,
) {
    let mut buffer = [0; 16 << 10];
    for reads in 0u64.. {
        match stream.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(size @ 1..)
                if sender
                    .send(Signal::Output(index, buffer[..size].to_vec()))
                    .is_ok() =>
            {
                if reads > CHATTY && size < buffer.len() {
                    _ = has_ended.recv_timeout(REST);
                }
            }
            _ => return,
        }
    }
}

/// Runs a command in our own process group, so that it can use the terminal.
///
/// Where its standard output (0) or error (1) is piped, `output` gets the bytes.
pub(crate) fn run(
    command: &mut Command,
    host: &dyn Host,
    mut output: impl FnMut(usize, &[u8]),
) -> Result<ExitStatus> {
    host.check_cancelled()?;
    let mut child = command.spawn().during("start", command.get_program())?;
    let pid = child.id();
    let boxed =
        |stream: Option<Box<dyn Read + Send>>| stream.unwrap_or_else(|| Box::new(io::empty()));
    let stdout = boxed(child.stdout.take().map(|stream| Box::new(stream) as _));
    let stderr = boxed(child.stderr.take().map(|stream| Box::new(stream) as _));
    let signals = follow(child, vec![stdout, stderr]);
    let mut exit = None;
    loop {
        // A daemon that the command started may hold the pipes for ever.
        match signals.recv_timeout(if exit.is_some() { TICK * 25 } else { TICK }) {
            Ok(Signal::Output(index, bytes)) => output(index, &bytes),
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

/// The standard output of a short command. If it fails, the error shows the command and what it said.
pub(crate) fn output(command: &mut Command) -> Result<Vec<u8>> {
    let done = command
        .stdin(Stdio::null())
        .output()
        .during("start", command.get_program())?;
    if done.status.success() {
        return Ok(done.stdout);
    }
    let said = String::from_utf8_lossy(&done.stderr);
    Err(Error::input(format!(
        "`{}` failed:\n{}",
        describe(command),
        said.trim_end()
    )))
}

pub(crate) fn describe(command: &Command) -> String {
    let program = std::path::Path::new(command.get_program())
        .file_name()
        .unwrap_or_default();
    let words = std::iter::once(program).chain(command.get_args());
    words
        .map(|word| text::shell_word(&word.to_string_lossy()).into_owned())
        .collect::<Vec<_>>()
        .join(" ")
}
