//! One JSON object a line.

use std::io;

use super::{Event, Render};

pub(super) struct Json;

impl Render for Json {
    fn render(&mut self, event: &Event<'_>) -> io::Result<String> {
        Ok(serde_json::to_string(event)? + "\n")
    }
}
