//! Libtest's JSON format: how to ask for it, and how to read one line of it.

use std::path::PathBuf;
use std::process::Command;

use serde::Deserialize;

/// The flags that make libtest print JSON. They need [`unlock_json`].
pub(crate) const JSON_FLAGS: [&str; 2] = ["-Zunstable-options", "--format=json"];

/// Every event starts with these bytes.
pub(super) const EVENT_START: &[u8] = br#"{ "type": ""#;

/// Sets the variable without which libtest refuses to print JSON, unless the user has set it.
pub(crate) fn unlock_json(command: &mut Command) {
    const VARIABLE: &str = "RUSTC_BOOTSTRAP";
    /// The value with which a user forbids unstable features.
    const FORCE_STABLE: &str = "-1";
    /// No crate has this name, so the builds that a test starts stay on stable Rust.
    const NO_CRATE: &str = "libtest-json";

    if std::env::var_os(VARIABLE).is_none_or(|value| value == FORCE_STABLE) {
        command.env(VARIABLE, NO_CRATE);
    }
}

/// One event, as libtest prints it when it lists or runs tests.
#[derive(Deserialize)]
pub(crate) struct JsonEvent {
    /// What the event is about, such as `test` or `suite`.
    #[serde(rename = "type")]
    kind: String,
    /// What happened, such as `started` or `ok`.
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
