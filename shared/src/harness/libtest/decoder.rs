//! Splits the bytes that a test binary prints into plain output and libtest's events.

use std::mem;
use std::path::PathBuf;
use std::time::Duration;

use super::json::{EVENT_START, JsonEvent, Progress};
use super::log::Log;
use crate::harness::status::Status;

/// Libtest prints this first when we ask for its log. The user did not ask, so it is dropped.
const LOG_WARNING: &[u8] = b"warning: `--logfile` is deprecated";
/// An event holds all that a failed test printed. One longer than this is passed on as output.
const EVENT_LIMIT: usize = 32 << 20;

/// One piece of what a test binary printed.
pub(crate) enum Item<'a> {
    /// Bytes that are no event. They may be empty.
    Output(&'a [u8]),
    /// The test with this name has started.
    Started(String),
    Finished(Verdict),
}

/// How a test ended, according to libtest.
pub(crate) struct Verdict {
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) duration: Duration,
    /// The output that libtest captured.
    pub(crate) output: String,
    pub(crate) message: Option<String>,
}

/// Decodes the output of one process, however it is split into reads.
pub(crate) struct Decoder {
    /// The end of an unfinished line, from where an event may start.
    held: Vec<u8>,
    log: Option<Log>,
    is_first_read: bool,
}

impl Decoder {
    /// Without the path of a `log`, every verdict is believed.
    pub(crate) fn new(log: Option<PathBuf>) -> Self {
        Self {
            held: Vec::new(),
            log: log.map(Log::new),
            is_first_read: true,
        }
    }

    /// Decodes one read. Bytes that may belong to an event are held until their line ends.
    pub(crate) fn feed(&mut self, mut bytes: &[u8], emit: &mut dyn FnMut(Item<'_>)) {
        if self.is_first_read {
            self.is_first_read = false;
            bytes = without_log_warning(bytes);
        }
        if self.held.is_empty() && memchr::memchr(EVENT_START[0], bytes).is_none() {
            emit(Item::Output(bytes));
            return;
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let in_event = self.held.starts_with(EVENT_START);
            self.held.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                let line = mem::take(&mut self.held);
                self.decode_line(&line, emit);
            } else if !in_event {
                let plain = possible_event_start(&self.held).unwrap_or(self.held.len());
                self.release(plain, emit);
            } else if self.held.len() > EVENT_LIMIT {
                self.release(self.held.len(), emit);
            }
        }
    }

    /// Emits what is still held, and the verdicts whose events were lost among other output.
    pub(crate) fn finish(self, emit: &mut dyn FnMut(Item<'_>)) {
        emit(Item::Output(&self.held));
        let Some(log) = self.log else {
            return;
        };
        for (name, entry) in log.finish() {
            emit(Item::Finished(Verdict {
                name,
                status: entry.status,
                duration: entry.duration,
                output: String::new(),
                message: None,
            }));
        }
    }

    /// Passes on the first `count` held bytes as plain output.
    fn release(&mut self, count: usize, emit: &mut dyn FnMut(Item<'_>)) {
        emit(Item::Output(&self.held[..count]));
        self.held.drain(..count);
    }

    fn decode_line(&mut self, line: &[u8], emit: &mut dyn FnMut(Item<'_>)) {
        let Some((before, event)) = JsonEvent::find(line) else {
            emit(Item::Output(line));
            return;
        };
        let item = match event.progress() {
            Some(Progress::Started) => Some(Item::Started(event.name)),
            Some(Progress::Passed) => Some(finished(event, Status::Passed)),
            Some(Progress::Failed) => Some(finished(event, Status::Failed)),
            // A binary with a log has been listed, so its ignored tests are already reported.
            Some(Progress::Ignored) if self.log.is_some() => None,
            Some(Progress::Ignored) => Some(finished(event, Status::Ignored)),
            None => None,
        };
        if let Some(Item::Finished(verdict)) = &item
            && let Some(log) = &mut self.log
            && !log.claim(&verdict.name, verdict.status)
        {
            // Libtest did not log this verdict, so a test printed it.
            emit(Item::Output(line));
            return;
        }
        emit(Item::Output(before));
        if let Some(item) = item {
            emit(item);
        }
    }
}

fn finished(event: JsonEvent, status: Status) -> Item<'static> {
    let duration = event
        .exec_time
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .unwrap_or_default();
    Item::Finished(Verdict {
        name: event.name,
        status,
        duration,
        output: event.stdout.unwrap_or_default(),
        message: event.message,
    })
}

fn without_log_warning(bytes: &[u8]) -> &[u8] {
    match bytes.strip_prefix(LOG_WARNING) {
        Some(rest) => rest.strip_prefix(b"\n").unwrap_or(rest),
        None => bytes,
    }
}

/// The first place where an event starts, or may turn out to once more bytes have come.
fn possible_event_start(bytes: &[u8]) -> Option<usize> {
    memchr::memchr_iter(EVENT_START[0], bytes).find(|&start| {
        let rest = &bytes[start..];
        rest.starts_with(EVENT_START) || EVENT_START.starts_with(rest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line that libtest prints when `what` happens to the test `a`.
    fn event(what: &str) -> String {
        format!("{{ \"type\": \"test\", \"name\": \"a\", \"event\": \"{what}\" }}\n")
    }

    /// Shows plain output as it is, and each event in angle brackets.
    fn show(item: Item<'_>) -> String {
        match item {
            Item::Output(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            Item::Started(name) => format!("<started {name}>"),
            Item::Finished(verdict) => format!("<{} {}>", verdict.status.word(), verdict.name),
        }
    }

    /// Decodes `output` in reads of every size, beside a log with this text.
    #[track_caller]
    fn check(output: &str, log: Option<&str>, expected: &str) {
        let folder = tempfile::tempdir().unwrap();
        for read_size in 1..=output.len() {
            let mut decoder = Decoder::new(None);
            if let Some(log) = log {
                let path = folder.path().join("log");
                std::fs::write(&path, log).unwrap();
                decoder = Decoder::new(Some(path));
            }
            let mut shown = String::new();
            for bytes in output.as_bytes().chunks(read_size) {
                decoder.feed(bytes, &mut |item| shown += &show(item));
            }
            decoder.finish(&mut |item| shown += &show(item));
            assert_eq!(shown, expected, "in reads of {read_size}");
        }
    }

    /// What the decoder emits at once for a first read.
    fn first_read(bytes: &str) -> String {
        let mut shown = String::new();
        Decoder::new(None).feed(bytes.as_bytes(), &mut |item| shown += &show(item));
        shown
    }

    #[test]
    fn events_are_found_however_they_are_split_across_reads() {
        let output = event("started") + "hello\n" + &event("ok");
        check(&output, None, "<started a>hello\n<passed a>");
        check(&event("failed"), None, "<failed a>");
        check(&event("ignored"), None, "<ignored a>");
    }

    #[test]
    fn an_event_may_start_in_the_middle_of_a_line() {
        check(&format!("x {{ y{}", event("ok")), None, "x { y<passed a>");
    }

    #[test]
    fn output_that_only_resembles_an_event_is_passed_on() {
        for output in ["{ \"type\": \"broken\n", "{ \"ty", "{\"a\": 1}\n"] {
            check(output, None, output);
        }
    }

    #[test]
    fn other_events_are_dropped() {
        check("{ \"type\": \"suite\", \"event\": \"ok\" }\n", None, "");
        check(&event("timeout"), None, "");
        check(&event("ignored"), Some(""), "");
    }

    #[test]
    fn a_verdict_that_the_log_has_is_believed() {
        check(&event("ok"), Some("ok a <0.001s>\n"), "<passed a>");
    }

    #[test]
    fn a_forged_verdict_is_plain_output() {
        let forged = event("ok");
        check(&forged, Some(""), &forged);
        let output = forged.clone() + &event("failed");
        check(
            &output,
            Some("failed a <0.001s>\n"),
            &format!("{forged}<failed a>"),
        );
    }

    #[test]
    fn a_logged_verdict_is_believed_only_once() {
        let ok = event("ok");
        check(
            &ok.repeat(2),
            Some("ok a <0.001s>\n"),
            &format!("<passed a>{ok}"),
        );
    }

    #[test]
    fn the_log_supplies_a_verdict_whose_event_was_lost() {
        check("noise\n", Some("failed a <0.001s>\n"), "noise\n<failed a>");
    }

    #[test]
    fn only_what_may_start_an_event_is_held_back() {
        assert_eq!(first_read("working {1} { \"ty"), "working {1} ");
    }

    #[test]
    fn the_warning_about_the_log_is_dropped() {
        assert_eq!(
            first_read("warning: `--logfile` is deprecated\nhello"),
            "hello"
        );
    }
}
