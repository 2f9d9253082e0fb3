//! Writes each event as one JSON object on a line of its own.

use std::io;

use super::render::Render;
use crate::harness::event::Event;

pub(super) struct Json;

impl Render for Json {
    fn render(&mut self, event: &Event<'_>) -> io::Result<String> {
        Ok(serde_json::to_string(event)? + "\n")
    }
}
