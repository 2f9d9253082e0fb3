//! The terminal: results to stdout, and everything else to stderr.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use covsnap::text::printable;
use covsnap::{Host, Message};
use indicatif::ProgressBar;

#[derive(Default)]
pub struct Console {
    /// The signal that asked us to stop, or zero.
    signal: Arc<AtomicUsize>,
    /// Under `watch`, the run in progress is of source that has changed again.
    pub(crate) stale: AtomicBool,
    progress: Mutex<Option<ProgressBar>>,
}

impl Console {
    pub(crate) fn catch_signals(&self) -> io::Result<()> {
        #[cfg(unix)]
        const SIGNALS: [i32; 4] = {
            use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
            [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        };
        #[cfg(not(unix))]
        const SIGNALS: &[i32] = signal_hook::consts::TERM_SIGNALS;
        SIGNALS.iter().try_for_each(|&signal| {
            signal_hook::flag::register_usize(signal, self.signal.clone(), signal as usize)
                .map(drop)
        })
    }

    pub(crate) fn signal(&self) -> Option<u8> {
        Some(self.signal.load(Ordering::Relaxed) as u8).filter(|&signal| signal != 0)
    }

    /// A result, whose colours stay only where they are wanted.
    pub fn print(&self, text: &str) -> io::Result<()> {
        let text = if self.stdout_uses_color() {
            text
        } else {
            &anstream::adapter::strip_str(text).to_string()
        };
        self.print_bytes(text.as_bytes())
    }

    /// A result, unless a format or a reporter has stdout: then it goes to stderr.
    pub fn print_unless(&self, stdout_is_taken: bool, text: &str) -> io::Result<()> {
        if !stdout_is_taken {
            return self.print(text);
        }
        self.tell(text);
        Ok(())
    }

    pub fn stdout_uses_color(&self) -> bool {
        AutoStream::choice(&io::stdout()) != ColorChoice::Never
    }

    /// A result, byte for byte. A reader that has had enough, such as `head`, is no error.
    pub fn print_bytes(&self, bytes: &[u8]) -> io::Result<()> {
        let mut out = io::stdout().lock();
        match self.beside_progress(|| out.write_all(bytes).and_then(|()| out.flush())) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            other => other.map_err(|error| {
                io::Error::new(error.kind(), format!("cannot write to stdout: {error}"))
            }),
        }
    }

    /// Anything that is not a result. If it cannot be written, there is nowhere to say so.
    pub fn tell(&self, text: &str) {
        let text = if self.uses_color() {
            text
        } else {
            &anstream::adapter::strip_str(text).to_string()
        };
        _ = self.beside_progress(|| io::stderr().write_all(text.as_bytes()));
    }

    pub fn error(&self, text: &str) {
        self.labelled(AnsiColor::Red, "error", text);
    }

    fn labelled(&self, color: AnsiColor, label: &str, text: &str) {
        let style = color.on_default().bold();
        self.tell(&format!("{style}{label}{style:#}: {}\n", printable(text)));
    }

    /// A step that is done, lined up with cargo's.
    pub fn status(&self, verb: &str, text: &str) {
        let style = AnsiColor::Green.on_default().bold();
        self.tell(&format!("{style}{verb:>12}{style:#} {}\n", printable(text)));
    }

    /// How wide results may be, if they go to a terminal.
    pub fn stdout_width(&self) -> Option<usize> {
        terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
    }

    pub(crate) fn show_progress(&self, bar: Option<ProgressBar>) {
        let earlier = std::mem::replace(
            &mut *self.progress.lock().unwrap_or_else(PoisonError::into_inner),
            bar,
        );
        earlier.iter().for_each(ProgressBar::finish_and_clear);
    }

    fn beside_progress<T>(&self, write: impl FnOnce() -> T) -> T {
        match &*self.progress.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

impl Host for Console {
    fn say(&self, message: Message<'_>) {
        match message {
            Message::Note(text) => self.labelled(AnsiColor::Cyan, "note", text),
            Message::Warning(text) => self.labelled(AnsiColor::Yellow, "warning", text),
            Message::Cargo(bytes) => _ = io::stderr().write_all(bytes),
        }
    }

    fn cancelled(&self) -> bool {
        self.signal().is_some() || self.stale.load(Ordering::Relaxed)
    }

    fn terminal_width(&self) -> Option<u16> {
        let is_capable = io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        terminal_size::terminal_size_of(io::stderr())
            .map(|(width, _)| width.0)
            .filter(|_| is_capable)
    }

    fn uses_color(&self) -> bool {
        AutoStream::choice(&io::stderr()) != ColorChoice::Never
    }
}
