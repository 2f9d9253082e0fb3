use std::collections::BTreeMap;
use std::process::Child;

use serde_json::Value;

/// A command that has ended.
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    pub(crate) fn wait(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn omits(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// From lcov on stdout, by file and line.
    pub(crate) fn counts(&self) -> BTreeMap<(String, u32), u64> {
        let (mut counts, mut file) = (BTreeMap::new(), "");
        for line in self.stdout.lines() {
            file = line.strip_prefix("SF:").unwrap_or(file);
            if let Some((number, count)) = line
                .strip_prefix("DA:")
                .and_then(|rest| rest.split_once(','))
            {
                counts.insert(
                    (file.to_owned(), number.parse().unwrap()),
                    count.parse().unwrap(),
                );
            }
        }
        counts
    }

    /// From the JSON reporter on stdout, each `test-finished` by its test's name.
    pub(crate) fn finished(&self) -> BTreeMap<String, Value> {
        let events = self
            .stdout
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        let finished = events.filter(|event| event["event"] == "test-finished");
        finished
            .map(|event| (event["name"].as_str().unwrap().to_owned(), event))
            .collect()
    }

    /// `expected` is `name=status` for every test, in the order of their names.
    #[track_caller]
    pub(crate) fn verdicts(self, expected: &str) -> Self {
        let each: Vec<_> = self
            .finished()
            .iter()
            .map(|(name, event)| format!("{name}={}", event["status"].as_str().unwrap()))
            .collect();
        assert_eq!(each.join(" "), expected, "\n{}", self.stderr);
        self
    }
}
