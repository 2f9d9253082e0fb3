//! What a command printed and how it ended, with assertions that can be chained.

use std::collections::BTreeMap;
use std::process::Child;

use serde_json::Value;

/// A command that has ended.
#[derive(Clone)]
pub(crate) struct Ran {
    /// The exit code, or `None` if a signal killed the command.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    /// Waits for a child to end, and keeps its output.
    pub(crate) fn wait(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Asserts the exit code.
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}", self.output());
        self
    }

    /// Asserts that stdout or stderr holds this text.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.contains(text), "no {text:?} in\n{}", self.output());
        self
    }

    /// Asserts that neither stdout nor stderr holds this text.
    #[track_caller]
    pub(crate) fn omits(self, text: &str) -> Self {
        assert!(!self.contains(text), "{text:?} in\n{}", self.output());
        self
    }

    /// Asserts what the JSON reporter said. `expected` has `name=status` for every test, in the order of their names.
    #[track_caller]
    pub(crate) fn verdicts(self, expected: &str) -> Self {
        let verdicts: Vec<_> = self
            .finished()
            .iter()
            .map(|(name, event)| format!("{name}={}", event["status"].as_str().unwrap()))
            .collect();
        assert_eq!(verdicts.join(" "), expected, "\n{}", self.stderr);
        self
    }

    /// Returns how often a line ran according to the lcov report on stdout, or `None` if the line is not counted.
    pub(crate) fn count(&self, path: &str, line: u32) -> Option<u64> {
        let prefix = format!("DA:{line},");
        let mut current_path = "";
        for record in self.stdout.lines() {
            if let Some(next_path) = record.strip_prefix("SF:") {
                current_path = next_path;
            } else if current_path == path
                && let Some(count) = record.strip_prefix(&prefix)
            {
                return Some(count.parse().unwrap());
            }
        }
        None
    }

    /// Returns the `test-finished` events of the JSON reporter on stdout, by the name of their test.
    pub(crate) fn finished(&self) -> BTreeMap<String, Value> {
        let mut finished = BTreeMap::new();
        for line in self.stdout.lines() {
            let event: Value = serde_json::from_str(line).unwrap();
            if event["event"] == "test-finished" {
                finished.insert(event["name"].as_str().unwrap().to_owned(), event);
            }
        }
        finished
    }

    fn contains(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    fn output(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
    }
}
