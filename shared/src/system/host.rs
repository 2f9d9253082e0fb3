//! How the core speaks to its caller, since it never prints.

use super::error::{Error, Result};

/// Something that the core wants the user to see.
pub enum Message<'a> {
    /// Information that needs no action.
    Note(&'a str),
    /// A reason to doubt the result.
    Warning(&'a str),
    /// What cargo wrote to its standard error, colours included.
    Cargo(&'a [u8]),
}

/// The program that the core runs in.
pub trait Host: Sync {
    /// Shows a message. Any thread may call this.
    fn say(&self, message: Message<'_>);

    /// Whether long work should stop, as after Ctrl-C.
    fn cancelled(&self) -> bool;

    /// Returns the number of a stop signal that has arrived since the last call.
    ///
    /// A measured program gets the first such signal and is waited for, and a second one kills it. The
    /// run is reported either way. With a host that returns none, a cancellation kills the program and
    /// is an error.
    fn take_signal(&self) -> Option<i32> {
        None
    }

    /// The width of the terminal that shows cargo's output, if a terminal does.
    fn terminal_width(&self) -> Option<u16>;

    /// Whether cargo's output should have colours.
    fn uses_color(&self) -> bool;

    /// Says a [`Message::Note`].
    fn note(&self, text: &str) {
        self.say(Message::Note(text));
    }

    /// Says a [`Message::Warning`].
    fn warn(&self, text: &str) {
        self.say(Message::Warning(text));
    }

    /// Fails with [`Error::Interrupted`] once the work is cancelled.
    fn check_cancelled(&self) -> Result<()> {
        if self.cancelled() {
            return Err(Error::Interrupted);
        }
        Ok(())
    }
}

/// The host for work on something that the user did not ask to hear of.
pub(crate) struct Mute;

impl Host for Mute {
    fn say(&self, _: Message<'_>) {}

    fn cancelled(&self) -> bool {
        false
    }

    fn terminal_width(&self) -> Option<u16> {
        None
    }

    fn uses_color(&self) -> bool {
        false
    }
}

/// The host for a second run, whose notes would repeat those of the first.
pub(crate) struct WithoutNotes<'a>(pub(crate) &'a dyn Host);

impl Host for WithoutNotes<'_> {
    fn say(&self, message: Message<'_>) {
        if !matches!(message, Message::Note(_)) {
            self.0.say(message);
        }
    }

    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }

    fn terminal_width(&self) -> Option<u16> {
        self.0.terminal_width()
    }

    fn uses_color(&self) -> bool {
        self.0.uses_color()
    }
}
