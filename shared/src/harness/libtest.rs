//! Libtest's JSON events, picked out of whatever else a test binary prints.
//!
//! A test can print anything, an event too. So a verdict is believed only when libtest's log file has it, which
//! libtest writes first and tests do not write at all.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use super::Status;

const MARK: &[u8] = br#"{ "type": ""#;
const LOG_WARNING: &[u8] = b"warning: `--logfile` is deprecated";
/// An event holds all that a failed test printed. A longer one is passed on as output.
const EVENT_LIMIT: usize = 32 << 20;

/// Libtest gives JSON only when this is set. No crate has this name, so builds that a test starts stay on stable Rust.
pub(super) const UNLOCK: (&str, &str) = ("RUSTC_BOOTSTRAP", "libtest-json");
pub(super) const JSON_FLAGS: [&str; 2] = ["-Zunstable-options", "--format=json"];

#[derive(Deserialize)]
pub(super) struct Line {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) event: String,
    #[serde(default)]
    pub(super) name: String,
    #[serde(default)]
    pub(super) ignore: bool,
    pub(super) ignore_message: Option<String>,
    pub(super) source_path: Option<PathBuf>,
    #[serde(default)]
    pub(super) start_line: u32,
    exec_time: Option<f64>,
    stdout: Option<String>,
    message: Option<String>,
}

impl Line {
    /// An event can start in the middle of a line. Gives what came before it too.
    pub(super) fn find(line: &[u8]) -> Option<(&[u8], Self)> {
        let (before, json) = line.split_at(memchr::memmem::rfind(line, MARK)?);
        Some((before, serde_json::from_slice(json).ok()?))
    }
}

pub(super) enum Item<'a> {
    Output(&'a [u8]),
    Started(String),
    Finished(Verdict),
}

pub(super) struct Verdict {
    pub(super) name: String,
    pub(super) status: Status,
    pub(super) duration: Duration,
    pub(super) output: String,
    pub(super) message: Option<String>,
}

pub(super) struct Decoder {
    /// The end of an unfinished line, from where an event may start.
    held: Vec<u8>,
    log: Option<Log>,
    at_start: bool,
}

impl Decoder {
    pub(super) fn new(log: Option<PathBuf>) -> Self {
        let log = log.map(|path| Log {
            path,
            file: None,
            unfinished: Vec::new(),
            unclaimed: HashMap::new(),
        });
        Self {
            held: Vec::new(),
            log,
            at_start: true,
        }
    }

    pub(super) fn feed(&mut self, mut bytes: &[u8], take: &mut dyn FnMut(Item<'_>)) {
        if std::mem::take(&mut self.at_start) {
            bytes = bytes
                .strip_prefix(LOG_WARNING)
                .map_or(bytes, |rest| rest.strip_prefix(b"\n").unwrap_or(rest));
        }
        if self.held.is_empty() && memchr::memchr(MARK[0], bytes).is_none() {
            return take(Item::Output(bytes));
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let in_event = self.held.starts_with(MARK);
            self.held.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.held);
                self.line(&line, take);
            } else if !in_event || self.held.len() > EVENT_LIMIT {
                let may_start = |&at: &usize| self.held[at..].iter().zip(MARK).all(|(a, b)| a == b);
                let start = memchr::memchr_iter(MARK[0], &self.held)
                    .filter(|_| !in_event)
                    .find(may_start);
                take(Item::Output(
                    self.held
                        .drain(..start.unwrap_or(self.held.len()))
                        .as_slice(),
                ));
            }
        }
    }

    /// Also gives the verdicts whose events were lost among other output.
    pub(super) fn finish(mut self, take: &mut dyn FnMut(Item<'_>)) {
        take(Item::Output(&self.held));
        if let Some(log) = &mut self.log {
            log.catch_up();
            for (name, (status, duration)) in log.unclaimed.drain() {
                take(Item::Finished(Verdict {
                    name,
                    status,
                    duration,
                    output: String::new(),
                    message: None,
                }));
            }
            _ = std::fs::remove_file(&log.path);
        }
    }

    fn line(&mut self, line: &[u8], take: &mut dyn FnMut(Item<'_>)) {
        let Some((before, event)) = Line::find(line) else {
            return take(Item::Output(line));
        };
        let status = match (event.kind.as_str(), event.event.as_str()) {
            ("test", "ok") => Some(Status::Passed),
            ("test", "failed") => Some(Status::Failed),
            ("test", "ignored") if self.log.is_none() => Some(Status::Ignored),
            _ => None,
        };
        if status
            .zip(self.log.as_mut())
            .is_some_and(|(status, log)| !log.claim(&event.name, status))
        {
            return take(Item::Output(line));
        }
        take(Item::Output(before));
        match status {
            Some(status) => take(Item::Finished(Verdict {
                name: event.name,
                status,
                duration: event
                    .exec_time
                    .and_then(|time| Duration::try_from_secs_f64(time).ok())
                    .unwrap_or_default(),
                output: event.stdout.unwrap_or_default(),
                message: event.message,
            })),
            None if event.kind == "test" && event.event == "started" => {
                take(Item::Started(event.name))
            }
            None => {}
        }
    }
}

/// Lines of `ok NAME <0.001s>` and `failed NAME <0.001s>`, the latter perhaps with a message before the name.
struct Log {
    path: PathBuf,
    file: Option<File>,
    unfinished: Vec<u8>,
    unclaimed: HashMap<String, (Status, Duration)>,
}

impl Log {
    fn claim(&mut self, name: &str, status: Status) -> bool {
        if !self.unclaimed.contains_key(name) {
            self.catch_up();
        }
        self.unclaimed
            .get(name)
            .is_some_and(|logged| logged.0 == status)
            && self.unclaimed.remove(name).is_some()
    }

    fn catch_up(&mut self) {
        self.file = self.file.take().or_else(|| File::open(&self.path).ok());
        _ = self
            .file
            .as_mut()
            .map(|file| file.read_to_end(&mut self.unfinished));
        let whole = memchr::memrchr(b'\n', &self.unfinished).map_or(0, |at| at + 1);
        for line in String::from_utf8_lossy(self.unfinished.drain(..whole).as_slice()).lines() {
            let Some((rest, seconds)) = line
                .strip_suffix("s>")
                .and_then(|rest| rest.rsplit_once(" <"))
            else {
                continue;
            };
            let Some((verdict, name)) = rest.rsplit_once(' ') else {
                continue;
            };
            let duration = seconds
                .parse()
                .ok()
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let status = if verdict == "ok" {
                Status::Passed
            } else {
                Status::Failed
            };
            self.unclaimed
                .insert(name.to_owned(), (status, duration.unwrap_or_default()));
        }
    }
}
