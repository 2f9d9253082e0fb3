//! Libtest's JSON format: how to ask for it, and how to read one line of it.

use std::path::PathBuf;
use std::process::Command;

use serde::Deserialize;

use crate::build::{BOOTSTRAP, OUR_BOOTSTRAP, Suite};

/// The flags that make libtest print JSON. They need [`unlock_json`].
pub(crate) const JSON_FLAGS: [&str; 2] = ["-Zunstable-options", "--format=json"];

/// Every event starts with these bytes.
pub(super) const EVENT_START: &[u8] = br#"{ "type": ""#;

/// Whether the user has set the variable without which libtest refuses JSON. Any value will do.
pub(crate) fn is_unlocked(suite: &Suite) -> bool {
    suite.variable(BOOTSTRAP).is_some()
}

/// Sets that variable, unless the user has.
pub(crate) fn unlock_json(suite: &Suite, command: &mut Command) {
    if !is_unlocked(suite) {
        command.env(BOOTSTRAP, OUR_BOOTSTRAP);
    }
}

/// One event, as libtest prints it when it lists or runs tests.
#[derive(Deserialize)]
pub(crate) struct JsonEvent {
    /// What the event is about, such as `test` or `suite`.
    #[serde(rename = "type")]
    kind: String,
    /// What happened, such as `started` or `ok`. Rustdoc's report of its times has none.
    #[serde(default)]
    event: String,
    #[serde(default)]
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) ignore: bool,
    pub(crate) ignore_message: Option<String>,
    pub(crate) source_path: Option<PathBuf>,
    #[serde(default)]
    pub(crate) start_line: u32,
    /// How long the test took, in seconds.
    pub(super) exec_time: Option<f64>,
    pub(super) stdout: Option<String>,
    pub(super) message: Option<String>,
}

/// What an event says about a test of a run.
pub(super) enum Progress {
    Started,
    Passed,
    Failed,
    Ignored,
}

impl JsonEvent {
    /// Finds an event, which can start in the middle of a line. Also returns what came before it.
    pub(crate) fn find(line: &[u8]) -> Option<(&[u8], Self)> {
        let start = memchr::memmem::rfind(line, EVENT_START)?;
        let (before, json) = line.split_at(start);
        let event = serde_json::from_slice(json).ok()?;
        Some((before, event))
    }

    /// Whether the event names a test in the output of `--list`.
    pub(crate) fn is_discovery(&self) -> bool {
        self.event == "discovered"
    }

    /// Returns `None` for an event that neither starts nor ends a test.
    pub(super) fn progress(&self) -> Option<Progress> {
        match (self.kind.as_str(), self.event.as_str()) {
            ("test", "started") => Some(Progress::Started),
            ("test", "ok") => Some(Progress::Passed),
            ("test", "failed") => Some(Progress::Failed),
            ("test", "ignored") => Some(Progress::Ignored),
            _ => None,
        }
    }
}
