//! Reads libtest's log file while libtest writes it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use crate::harness::status::Status;

/// The verdict on one test, as the log has it.
#[derive(Debug, PartialEq)]
pub(super) struct Entry {
    pub(super) status: Status,
    pub(super) duration: Duration,
}

/// The log of one process.
pub(super) struct Log {
    path: PathBuf,
    /// The file is opened once libtest has created it.
    file: Option<File>,
    /// The bytes that were read after the last whole line.
    partial_line: Vec<u8>,
    /// The entries that no event has matched yet, by the test's name.
    unclaimed: HashMap<String, Entry>,
}

impl Log {
    pub(super) fn new(path: PathBuf) -> Self {
        Self {
            path,
            file: None,
            partial_line: Vec::new(),
            unclaimed: HashMap::new(),
        }
    }

    /// Whether the log has this verdict. Each entry confirms only one event.
    pub(super) fn claim(&mut self, name: &str, status: Status) -> bool {
        if !self.unclaimed.contains_key(name) {
            self.read_new_lines();
        }
        let is_logged = self
            .unclaimed
            .get(name)
            .is_some_and(|entry| entry.status == status);
        if is_logged {
            self.unclaimed.remove(name);
        }
        is_logged
    }

    /// Removes the file, and returns the entries that were never claimed.
    pub(super) fn finish(mut self) -> HashMap<String, Entry> {
        self.read_new_lines();
        _ = fs::remove_file(&self.path);
        self.unclaimed
    }

    fn read_new_lines(&mut self) {
        if self.file.is_none() {
            self.file = File::open(&self.path).ok();
        }
        if let Some(file) = &mut self.file {
            // A verdict that cannot be read stays unconfirmed.
            _ = file.read_to_end(&mut self.partial_line);
        }
        let Some(last_line_feed) = memchr::memrchr(b'\n', &self.partial_line) else {
            return;
        };
        let whole_lines = self.partial_line.drain(..=last_line_feed);
        for line in String::from_utf8_lossy(whole_lines.as_slice()).lines() {
            if let Some((name, entry)) = parse_line(line) {
                self.unclaimed.insert(name.to_owned(), entry);
            }
        }
    }
}

/// Reads `ok NAME <0.001s>` or `failed NAME <0.001s>`. A failure may have a message before its name.
fn parse_line(line: &str) -> Option<(&str, Entry)> {
    let (rest, seconds) = line.strip_suffix("s>")?.rsplit_once(" <")?;
    let (verdict, name) = rest.rsplit_once(' ')?;
    let status = match verdict {
        "ok" => Status::Passed,
        _ => Status::Failed,
    };
    let duration = seconds
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .unwrap_or_default();
    Some((name, Entry { status, duration }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(line: &str, name: &str, status: Status, millis: u64) {
        let duration = Duration::from_millis(millis);
        assert_eq!(parse_line(line), Some((name, Entry { status, duration })));
    }

    #[test]
    fn a_line_has_a_verdict_a_name_and_a_time() {
        check("ok a::b <0.500s>", "a::b", Status::Passed, 500);
        check("failed a <2.000s>", "a", Status::Failed, 2000);
        check("failed: did not panic a <0.250s>", "a", Status::Failed, 250);
        check("ok a <-1s>", "a", Status::Passed, 0);
    }

    #[test]
    fn a_line_without_a_time_is_no_verdict() {
        assert_eq!(parse_line("ignored a"), None);
        assert_eq!(parse_line(""), None);
    }

    #[test]
    fn a_line_counts_only_once_it_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut log = Log::new(path.clone());
        assert!(!log.claim("a", Status::Passed));
        fs::write(&path, "ok a <0.5").unwrap();
        assert!(!log.claim("a", Status::Passed));
        fs::write(&path, "ok a <0.500s>\n").unwrap();
        assert!(log.claim("a", Status::Passed));
    }

    #[test]
    fn a_finished_log_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        fs::write(&path, "").unwrap();
        Log::new(path.clone()).finish();
        assert!(!path.exists());
    }
}
