//! How the core speaks to its caller, since it never prints.

use crate::system::{Error, Result};

pub enum Message<'a> {
    Note(&'a str),
    Warning(&'a str),
    /// What cargo wrote to its standard error, colours included.
    Cargo(&'a [u8]),
}

/// The program that the core runs in.
pub trait Host: Sync {
    fn say(&self, message: Message<'_>);

    /// Whether long work should stop, as after Ctrl-C.
    fn cancelled(&self) -> bool;

    /// The width of the terminal that shows cargo's output, if one does.
    fn terminal_width(&self) -> Option<u16>;

    fn uses_color(&self) -> bool;

    fn note(&self, text: &str) {
        self.say(Message::Note(text));
    }

    fn warn(&self, text: &str) {
        self.say(Message::Warning(text));
    }

    fn check_cancelled(&self) -> Result<()> {
        if self.cancelled() {
            Err(Error::Interrupted)
        } else {
            Ok(())
        }
    }
}
