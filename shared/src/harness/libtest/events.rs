//! Picks libtest's JSON events out of the bytes that a test binary prints.

use std::mem;
use std::time::Duration;

use super::item::{Emit, Item, Verdict};
use super::json::{EVENT_START, JsonEvent, Progress};
use super::log::Log;
use crate::harness::status::Status;

/// An event holds all that a failed test printed. Past this size, that is passed on in pieces.
const PIECE_SIZE: usize = 256 << 10;
/// A line that is longer than this, even without captured output, is passed on as plain output.
const EVENT_LIMIT: usize = 32 << 20;
/// The captured output in an event starts after these bytes.
const OUTPUT_KEY: &[u8] = br#", "stdout": ""#;

/// Decodes the events of one process.
pub(super) struct Events {
    /// The end of an unfinished line, from where an event may start.
    held: Vec<u8>,
    log: Option<Log>,
}

impl Events {
    /// Without a `log`, every verdict is believed.
    pub(super) fn new(log: Option<Log>) -> Self {
        Self {
            held: Vec::new(),
            log,
        }
    }

    /// Decodes one read. Bytes that may belong to an event are held until their line ends.
    pub(super) fn feed(&mut self, bytes: &[u8], emit: Emit<'_>) {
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
            } else if self.held.len() > PIECE_SIZE {
                self.release_captured(emit);
            }
        }
    }

    /// Emits what is still held, and the verdicts whose events were lost among other output.
    pub(super) fn finish(self, emit: Emit<'_>) {
        emit(Item::Output(&self.held));
        let Some(mut log) = self.log else {
            return;
        };
        while let Some(verdict) = log.take_next() {
            if verdict.status != Status::Ignored {
                emit(Item::Finished(verdict));
            }
        }
        log.remove();
    }

    /// Takes the captured output that has come so far out of the held event, if that has any.
    fn release_captured(&mut self, emit: Emit<'_>) -> Option<()> {
        let start = memchr::memmem::find(&self.held[..PIECE_SIZE], OUTPUT_KEY)? + OUTPUT_KEY.len();
        let end = start + whole_characters(&self.held[start..]);
        let closed = [&self.held[..end], b"\" }"].concat();
        let event: JsonEvent = serde_json::from_slice(&closed).ok()?;
        let status = match event.progress()? {
            Progress::Passed => Status::Passed,
            Progress::Failed => Status::Failed,
            Progress::Started | Progress::Ignored => return None,
        };
        if let Some(log) = &mut self.log
            && !log.has(&event.name, status)
        {
            return None;
        }
        emit_captured(&event, status, emit);
        self.held.drain(start..end);
        Some(())
    }

    /// Passes on the first `count` held bytes as plain output.
    fn release(&mut self, count: usize, emit: Emit<'_>) {
        emit(Item::Output(&self.held[..count]));
        self.held.drain(..count);
    }

    fn decode_line(&mut self, line: &[u8], emit: Emit<'_>) {
        let Some((before, event)) = JsonEvent::find(line) else {
            emit(Item::Output(line));
            return;
        };
        let status = match event.progress() {
            Some(Progress::Passed) => Status::Passed,
            Some(Progress::Failed) => Status::Failed,
            // A binary with a log has been listed, so its ignored tests are already reported.
            Some(Progress::Ignored) if self.log.is_none() => Status::Ignored,
            Some(Progress::Ignored) | None => return emit(Item::Output(before)),
            Some(Progress::Started) => {
                emit(Item::Output(before));
                return emit(Item::Started(event.name));
            }
        };
        if let Some(log) = &mut self.log
            && !log.claim(&event.name, status)
        {
            // Libtest did not log this verdict, so a test printed it.
            emit(Item::Output(line));
            return;
        }
        emit(Item::Output(before));
        emit_captured(&event, status, emit);
        let duration = event
            .exec_time
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .unwrap_or_default();
        emit(Item::Finished(Verdict {
            name: event.name,
            status,
            duration,
            message: event.message,
            is_output_lost: false,
        }));
    }
}

fn emit_captured(event: &JsonEvent, status: Status, emit: Emit<'_>) {
    if let Some(text) = &event.stdout {
        emit(Item::Captured {
            name: &event.name,
            status,
            bytes: text.as_bytes(),
        });
    }
}

/// How many bytes of an unfinished JSON string can be cut off without splitting a character.
fn whole_characters(string: &[u8]) -> usize {
    let mut whole = 0;
    loop {
        let length = match string[whole..] {
            [] | [b'"', ..] => return whole,
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            // The first byte of a character in UTF-8 says how long it is.
            [first, ..] => first.leading_ones().max(1) as usize,
        };
        if whole + length > string.len() {
            return whole;
        }
        whole += length;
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
    use super::super::item::show;
    use super::*;

    /// The line that libtest prints when `what` happens to the test `a`.
    fn event(what: &str) -> String {
        format!("{{ \"type\": \"test\", \"name\": \"a\", \"event\": \"{what}\" }}\n")
    }

    /// Decodes `output` in reads of every size, beside a log with this text.
    #[track_caller]
    fn check(output: &str, log: Option<&str>, expected: &str) {
        let folder = tempfile::tempdir().unwrap();
        for read_size in 1..=output.len() {
            let mut decoder = Events::new(None);
            if let Some(log) = log {
                let path = folder.path().join("log");
                std::fs::write(&path, log).unwrap();
                decoder = Events::new(Some(Log::new(path, &["a".to_owned()])));
            }
            let mut shown = String::new();
            for bytes in output.as_bytes().chunks(read_size) {
                decoder.feed(bytes, &mut |item| show(item, &mut shown));
            }
            decoder.finish(&mut |item| show(item, &mut shown));
            assert_eq!(shown, expected, "in reads of {read_size}");
        }
    }

    /// What the decoder emits at once for a first read.
    fn first_read(bytes: &str) -> String {
        let mut shown = String::new();
        Events::new(None).feed(bytes.as_bytes(), &mut |item| show(item, &mut shown));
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
        check("{ \"type\": \"report\", \"total_time\": 0.2 }\n", None, "");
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
    fn huge_captured_output_is_passed_on_in_pieces() {
        let text = "é\"\\\n\u{1}x".repeat(PIECE_SIZE / 4);
        let quoted = serde_json::to_string(&text).unwrap();
        let line = event("failed").replace(" }", &format!(", \"stdout\": {quoted} }}"));
        let mut events = Events::new(None);
        let mut shown = String::new();
        for bytes in line.as_bytes().chunks(4099) {
            events.feed(bytes, &mut |item| show(item, &mut shown));
            assert!(events.held.len() <= PIECE_SIZE);
        }
        assert!(shown == format!("[{text}]<failed a>"));
    }
}
