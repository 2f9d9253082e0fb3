//! The terminal. Results go to stdout, and everything else goes to stderr.

use std::borrow::Cow;
use std::ffi::c_int;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use covsnap::text::printable;
use covsnap::{Host, Message};
use indicatif::ProgressBar;
use signal_hook::consts;
use terminal_size::{Width, terminal_size_of};

/// The signals that ask the program to stop.
#[cfg(unix)]
const STOP_SIGNALS: &[c_int] = &[
    consts::SIGHUP,
    consts::SIGINT,
    consts::SIGQUIT,
    consts::SIGTERM,
];
#[cfg(not(unix))]
const STOP_SIGNALS: &[c_int] = consts::TERM_SIGNALS;

/// Says where a command prints its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Results normally go to stdout.
    Stdout,
    /// Results go to stderr when a coverage format or a test reporter is writing to stdout.
    Stderr,
}

/// Returns whether the path of an output is `-`, which stands for stdout.
pub fn means_stdout(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Prints results and messages, and knows whether the user has asked the program to stop.
#[derive(Default)]
pub struct Console {
    /// The signal that asked the program to stop, or zero.
    signal: Arc<AtomicUsize>,
    /// The same, until the core takes it to pass it on to a measured program.
    untaken_signal: Arc<AtomicUsize>,
    /// `watch` sets this when the source changes again during a run, which cancels that run.
    pub(crate) run_is_stale: AtomicBool,
    progress: Mutex<Option<ProgressBar>>,
}

impl Console {
    /// Records the stop signals from now on, so that they no longer end the process at once.
    pub(crate) fn catch_signals(&self) -> io::Result<()> {
        for &signal in STOP_SIGNALS {
            // The order matters: whoever sees the cancellation must find the signal to take.
            for flag in [&self.untaken_signal, &self.signal] {
                signal_hook::flag::register_usize(signal, flag.clone(), signal as usize)?;
            }
        }
        Ok(())
    }

    /// Makes a Windows console act on escape codes, which making such a stream does.
    pub(crate) fn enable_colors(&self) {
        AutoStream::always_ansi(io::stdout());
        AutoStream::always_ansi(io::stderr());
    }

    /// Returns the signal that asked the program to stop, if one has arrived.
    pub(crate) fn signal(&self) -> Option<u8> {
        match self.signal.load(Ordering::SeqCst) as u8 {
            0 => None,
            signal => Some(signal),
        }
    }

    /// Prints a result to stdout, without its colours if they are not wanted there.
    pub fn print(&self, text: &str) -> io::Result<()> {
        let text = if self.stdout_uses_color() {
            Cow::Borrowed(text)
        } else {
            without_colors(text)
        };
        self.print_bytes(text.as_bytes())
    }

    /// Prints a result to the given stream.
    pub fn print_to(&self, stream: Stream, text: &str) -> io::Result<()> {
        match stream {
            Stream::Stdout => self.print(text),
            Stream::Stderr => {
                self.eprint(text);
                Ok(())
            }
        }
    }

    /// Prints a result to stdout byte for byte. It is no error if the reader closes the pipe
    /// early, as `head` does.
    pub fn print_bytes(&self, bytes: &[u8]) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        let written = self.with_progress_hidden(|| {
            stdout.write_all(bytes)?;
            stdout.flush()
        });
        match written {
            Ok(()) => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            Err(error) => {
                let message = format!("cannot write to stdout: {error}");
                Err(io::Error::new(error.kind(), message))
            }
        }
    }

    /// Prints to stderr. A failure is ignored, because there is nowhere left to report it.
    pub(crate) fn eprint(&self, text: &str) {
        let text = if self.uses_color() {
            Cow::Borrowed(text)
        } else {
            without_colors(text)
        };
        _ = self.with_progress_hidden(|| io::stderr().write_all(text.as_bytes()));
    }

    /// Prints `error: ` and the text to stderr.
    pub fn error(&self, text: &str) {
        self.eprint_labelled(AnsiColor::Red, "error", text);
    }

    /// Prints a step of the work to stderr, lined up with cargo's own status lines.
    pub fn status(&self, verb: &str, text: &str) {
        let style = AnsiColor::Green.on_default().bold();
        self.eprint(&format!("{style}{verb:>12}{style:#} {}\n", printable(text)));
    }

    fn eprint_labelled(&self, color: AnsiColor, label: &str, text: &str) {
        let style = color.on_default().bold();
        self.eprint(&format!("{style}{label}{style:#}: {}\n", printable(text)));
    }

    /// Returns whether colours are wanted on stdout.
    pub fn stdout_uses_color(&self) -> bool {
        AutoStream::choice(&io::stdout()) != ColorChoice::Never
    }

    /// Returns the width of stdout in columns, if it is a terminal.
    pub fn stdout_width(&self) -> Option<usize> {
        let (Width(columns), _) = terminal_size_of(io::stdout())?;
        Some(columns.into())
    }

    /// Makes `bar` the progress bar that printing steps around, and clears any earlier one.
    pub(crate) fn show_progress(&self, bar: ProgressBar) {
        let earlier = self.lock_progress().replace(bar);
        if let Some(earlier) = earlier {
            earlier.finish_and_clear();
        }
    }

    /// Takes the progress bar off the screen for good.
    pub(crate) fn clear_progress(&self) {
        let bar = self.lock_progress().take();
        if let Some(bar) = bar {
            bar.finish_and_clear();
        }
    }

    fn with_progress_hidden<T>(&self, write: impl FnOnce() -> T) -> T {
        match &*self.lock_progress() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    fn lock_progress(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Host for Console {
    fn say(&self, message: Message<'_>) {
        match message {
            Message::Note(text) => self.eprint_labelled(AnsiColor::Cyan, "note", text),
            Message::Warning(text) => self.eprint_labelled(AnsiColor::Yellow, "warning", text),
            Message::Cargo(bytes) => _ = io::stderr().write_all(bytes),
        }
    }

    fn cancelled(&self) -> bool {
        self.signal().is_some() || self.run_is_stale.load(Ordering::Relaxed)
    }

    fn take_signal(&self) -> Option<i32> {
        match self.untaken_signal.swap(0, Ordering::SeqCst) {
            0 => None,
            signal => Some(signal as i32),
        }
    }

    fn terminal_width(&self) -> Option<u16> {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        if is_dumb || !io::stderr().is_terminal() {
            return None;
        }
        let (Width(columns), _) = terminal_size_of(io::stderr())?;
        Some(columns)
    }

    fn uses_color(&self) -> bool {
        AutoStream::choice(&io::stderr()) != ColorChoice::Never
    }
}

fn without_colors(text: &str) -> Cow<'_, str> {
    Cow::Owned(anstream::adapter::strip_str(text).to_string())
}
