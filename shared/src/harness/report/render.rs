//! Makes a reporter out of anything that turns events into text.

use std::io::{self, Write};

use super::reporter::Reporter;
use crate::harness::event::Event;

/// Turns events into the text of one format.
pub(super) trait Render: Send {
    /// The text to write for this event, which may be empty.
    fn render(&mut self, event: &Event<'_>) -> io::Result<String>;
}

/// Writes and flushes the text of each event in one piece.
pub(super) struct TextReporter<'a> {
    pub(super) renderer: Box<dyn Render>,
    pub(super) out: Box<dyn Write + Send + 'a>,
}

impl Reporter for TextReporter<'_> {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        let text = self.renderer.render(event)?;
        if text.is_empty() {
            return Ok(());
        }
        self.out.write_all(text.as_bytes())?;
        self.out.flush()
    }
}
