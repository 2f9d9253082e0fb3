//! Reads libtest's log file while libtest writes it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use super::item::Verdict;
use crate::harness::status::Status;

/// How many bytes of the start, and of the end, of a long record are kept.
const KEPT: usize = 16 << 10;
/// The first line of a message of several lines. Its last word could be taken for a test's name.
const WRONG_PANIC: &str = "failed: panic did not contain expected string";

/// The log of one process. It has a record for each test that has ended.
pub(super) struct Log {
    path: PathBuf,
    /// The file is opened once libtest has created it.
    file: Option<File>,
    /// The bytes that were read after the last whole record.
    record: Vec<u8>,
    /// The tests that have no record yet.
    awaited: HashSet<String>,
    /// The verdicts that have been read and not taken, by the test's name.
    verdicts: HashMap<String, Verdict>,
    /// The names of the verdicts that have been read, in the log's order.
    order: VecDeque<String>,
}

impl Log {
    /// The log of a process that runs the tests with these `names`.
    pub(super) fn new(path: PathBuf, names: &[String]) -> Self {
        Self {
            path,
            file: None,
            record: Vec::new(),
            awaited: names.iter().cloned().collect(),
            verdicts: HashMap::new(),
            order: VecDeque::new(),
        }
    }

    /// The verdict on a test, if it is logged and has not been taken.
    pub(super) fn find(&mut self, name: &str) -> Option<&Verdict> {
        if self.awaited.contains(name) {
            self.read_more();
        }
        self.verdicts.get(name)
    }

    /// How libtest's text words the verdict on a test.
    pub(super) fn word(&mut self, name: &str) -> Option<String> {
        let verdict = self.find(name)?;
        Some(match (verdict.status, &verdict.message) {
            (Status::Passed, _) => "ok".to_owned(),
            (Status::Ignored, None) => "ignored".to_owned(),
            (Status::Ignored, Some(reason)) => format!("ignored, {reason}"),
            _ => "FAILED".to_owned(),
        })
    }

    /// Whether the log has this verdict, and it has not been taken.
    pub(super) fn has(&mut self, name: &str, status: Status) -> bool {
        self.find(name).is_some_and(|found| found.status == status)
    }

    /// Takes this verdict if the log has it, so that each record confirms only one event.
    pub(super) fn claim(&mut self, name: &str, status: Status) -> bool {
        self.has(name, status) && self.verdicts.remove(name).is_some()
    }

    /// Takes the earliest verdict that is left.
    pub(super) fn take_next(&mut self) -> Option<Verdict> {
        loop {
            if self.order.is_empty() {
                self.read_more();
            }
            if let Some(verdict) = self.verdicts.remove(&self.order.pop_front()?) {
                return Some(verdict);
            }
        }
    }

    pub(super) fn remove(self) {
        _ = fs::remove_file(&self.path);
    }

    fn read_more(&mut self) {
        if self.file.is_none() {
            self.file = File::open(&self.path).ok();
        }
        let mut buffer = [0; 4 << 10];
        // A verdict that cannot be read stays unconfirmed.
        while let Some(Ok(size @ 1..)) = self.file.as_mut().map(|file| file.read(&mut buffer)) {
            for piece in buffer[..size].split_inclusive(|&byte| byte == b'\n') {
                self.add(piece);
            }
        }
    }

    fn add(&mut self, piece: &[u8]) {
        self.record.extend_from_slice(piece);
        if self.record.len() > 3 * KEPT {
            self.record.drain(KEPT..self.record.len() - KEPT);
        }
        if let Some(record) = self.record.strip_suffix(b"\n")
            && let Some(verdict) = parse(&String::from_utf8_lossy(record), &self.awaited)
        {
            self.record.clear();
            self.awaited.remove(&verdict.name);
            self.order.push_back(verdict.name.clone());
            self.verdicts.insert(verdict.name.clone(), verdict);
        }
    }
}

/// Reads `WORD NAME` or `WORD: MESSAGE NAME`, which a time such as `<0.001s>` may follow.
///
/// A message can have several lines, so a record is whole only once it ends with one of `names`.
fn parse(record: &str, names: &HashSet<String>) -> Option<Verdict> {
    if record == WRONG_PANIC {
        return None;
    }
    let timed = record
        .strip_suffix("s>")
        .and_then(|rest| rest.rsplit_once(" <"));
    let (record, seconds) = timed.unwrap_or((record, ""));
    let (result, name) = record
        .match_indices(' ')
        .map(|(space, _)| (&record[..space], &record[space + 1..]))
        .find(|(_, name)| names.contains(*name))?;
    let (word, message) = match result.split_once(": ") {
        Some((word, message)) => (word, Some(message.to_owned())),
        None => (result, None),
    };
    let status = match word {
        "ok" => Status::Passed,
        "ignored" => Status::Ignored,
        _ => Status::Failed,
    };
    let duration = seconds
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .unwrap_or_default();
    Some(Verdict {
        name: name.to_owned(),
        status,
        duration,
        message,
        is_output_lost: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first verdict in a log of the tests `a` and `string`.
    fn first(text: &str) -> Option<Verdict> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        fs::write(&path, text).unwrap();
        Log::new(path, &["a".to_owned(), "string".to_owned()]).take_next()
    }

    #[track_caller]
    fn check(text: &str, status: Status, message: Option<&str>, millis: u64) {
        let verdict = Verdict {
            name: "a".to_owned(),
            status,
            duration: Duration::from_millis(millis),
            message: message.map(str::to_owned),
            is_output_lost: false,
        };
        assert_eq!(first(text), Some(verdict));
    }

    #[test]
    fn a_record_has_a_verdict_and_may_have_a_message_and_a_time() {
        check("ok a\n", Status::Passed, None, 0);
        check("ok a <-1s>\n", Status::Passed, None, 0);
        check("failed a <2.000s>\n", Status::Failed, None, 2000);
        check("failed: no: 1 a\n", Status::Failed, Some("no: 1"), 0);
        check("ignored: slow a\n", Status::Ignored, Some("slow"), 0);
    }

    #[test]
    fn a_message_may_have_several_lines() {
        let message = "panic did not contain expected string\n expected substring: \"x\"";
        let record = format!("failed: {message} a\n");
        check(&record, Status::Failed, Some(message), 0);
    }

    #[test]
    fn a_huge_message_is_cut_short() {
        let verdict = first(&format!("failed: {} a\n", "x".repeat(100 * KEPT))).unwrap();
        assert!(verdict.message.unwrap().len() <= 3 * KEPT);
    }

    #[test]
    fn a_record_counts_only_once_it_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut log = Log::new(path.clone(), &["a".to_owned()]);
        assert!(!log.claim("a", Status::Passed));
        fs::write(&path, "ok a").unwrap();
        assert!(!log.claim("a", Status::Passed));
        fs::write(&path, "ok a\n").unwrap();
        assert!(log.claim("a", Status::Passed));
    }
}
