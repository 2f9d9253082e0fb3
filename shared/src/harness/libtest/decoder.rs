//! Decodes the output of one process, however it is split into reads.

use std::path::PathBuf;

use super::events::Events;
use super::item::{Emit, Item};
use super::log::Log;
use super::marks::possible_start;
use super::progress::{Plan, Progress};

/// Libtest prints this when we ask for its log. The user did not ask, so it is dropped.
pub(crate) const LOG_WARNING: &str = "warning: `--logfile` is deprecated";

/// Splits the bytes that a test binary prints into [`Item`]s.
pub(crate) struct Decoder {
    format: Format,
    warning: Warning,
}

enum Format {
    Json(Box<Events>),
    Text(Box<Progress>),
}

/// How far we are with dropping [`LOG_WARNING`].
enum Warning {
    /// It is still to come, and may start with these bytes.
    Awaited(Vec<u8>),
    /// It has just been dropped. Some versions of libtest end it with a line feed.
    Dropped,
    Past,
}

impl Decoder {
    /// Decodes JSON events. Without the path of a `log`, every verdict is believed.
    pub(crate) fn json(log: Option<PathBuf>, plan: &Plan) -> Self {
        let warning = match log {
            Some(_) => Warning::Awaited(Vec::new()),
            None => Warning::Past,
        };
        let log = log.map(|path| Log::new(path, &plan.order));
        Self {
            format: Format::Json(Box::new(Events::new(log))),
            warning,
        }
    }

    /// Decodes the text that libtest prints by default.
    pub(crate) fn text(log: PathBuf, plan: Plan) -> Self {
        let log = Log::new(log, &plan.order);
        Self {
            format: Format::Text(Box::new(Progress::new(log, plan))),
            warning: Warning::Awaited(Vec::new()),
        }
    }

    /// Decodes one read. Bytes that may turn out to be libtest's are held until that is known.
    pub(crate) fn feed(&mut self, bytes: &[u8], emit: Emit<'_>) {
        match std::mem::replace(&mut self.warning, Warning::Past) {
            Warning::Awaited(mut held) => {
                held.extend_from_slice(bytes);
                self.drop_warning(&held, emit);
            }
            Warning::Dropped if bytes.is_empty() => self.warning = Warning::Dropped,
            Warning::Dropped => self.decode(bytes.strip_prefix(b"\n").unwrap_or(bytes), emit),
            Warning::Past => self.decode(bytes, emit),
        }
    }

    /// Emits what is still held, and the verdicts that only the log has.
    pub(crate) fn finish(mut self, emit: Emit<'_>) {
        if let Warning::Awaited(held) = std::mem::replace(&mut self.warning, Warning::Past) {
            self.decode(&held, emit);
        }
        match self.format {
            Format::Json(events) => events.finish(emit),
            Format::Text(progress) => progress.finish(emit),
        }
    }

    fn drop_warning(&mut self, bytes: &[u8], emit: Emit<'_>) {
        let (before, rest) = bytes.split_at(possible_start(bytes, LOG_WARNING));
        // An old libtest prints no warning, so none is awaited once the tests have begun.
        let mut has_begun = false;
        self.decode(before, &mut |item| {
            has_begun |= !matches!(item, Item::Output(_));
            emit(item);
        });
        if has_begun {
            self.decode(rest, emit);
        } else if let Some(after) = rest.strip_prefix(LOG_WARNING.as_bytes()) {
            self.warning = Warning::Dropped;
            self.feed(after, emit);
        } else {
            self.warning = Warning::Awaited(rest.to_vec());
        }
    }

    fn decode(&mut self, bytes: &[u8], emit: Emit<'_>) {
        match &mut self.format {
            Format::Json(events) => events.feed(bytes, emit),
            Format::Text(progress) => progress.feed(bytes, emit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::item::show;
    use super::super::progress::Capture;
    use super::*;

    const PASSED: &str = "\ntest result: ok. 2 passed; 0 failed; 0 ignored; finished in 0s\n\n";

    fn plan(threads: usize, capture: Capture) -> Plan {
        Plan {
            order: vec!["a".to_owned(), "b".to_owned()],
            threads,
            capture,
            lists_successes: false,
        }
    }

    /// Decodes the text of a run of the tests `a` and `b`, in reads of every size.
    #[track_caller]
    fn check(plan: &Plan, text: &str, log: &str, expected: &str) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let output = format!("{LOG_WARNING}\nrunning 2 tests\n{text}");
        for read_size in 1..=output.len() {
            std::fs::write(&path, log).unwrap();
            let mut decoder = Decoder::text(path.clone(), plan.clone());
            let mut shown = String::new();
            for bytes in output.as_bytes().chunks(read_size) {
                decoder.feed(bytes, &mut |item| show(item, &mut shown));
            }
            decoder.finish(&mut |item| show(item, &mut shown));
            assert_eq!(shown, expected, "in reads of {read_size}");
        }
    }

    #[test]
    fn on_one_thread_a_test_starts_when_the_last_has_ended() {
        check(
            &plan(1, Capture::Off),
            &format!("test a ... ok\nall ok\nok\ntest b - should panic ... xok\n{PASSED}bye"),
            "ok a\nok b\n",
            "<started a>ok\nall ok\n<passed a><started b>x<passed b>bye",
        );
    }

    #[test]
    fn output_may_come_between_the_pieces_of_a_verdict() {
        check(
            &plan(2, Capture::Off),
            &format!("test b ... one\noktwo\n\nlast test test a ... ok\n{PASSED}"),
            "ok b\nok a\n",
            "<started a><started b>one\n<passed b>two\nlast test <passed a>",
        );
    }

    #[test]
    fn a_failure_waits_for_its_captured_output() {
        let text = "test a ... FAILED\ntest b ... ok\n\nfailures:\n\n---- a stdout ----\n\
            why\n\nfailures:\n    inner\n---- b stdout ----\n\n\nfailures:\n    a\n\n\
            test result: FAILED. 1 passed; 1 failed; finished in 0s\n\n";
        check(
            &plan(2, Capture::On),
            text,
            "failed a\nok b\n",
            "<started a><started b><passed b>\
            [why\n\nfailures:\n    inner\n---- b stdout ----\n]<failed a>",
        );
    }

    #[test]
    fn the_output_of_tests_that_pass_comes_before_their_verdicts() {
        let mut plan = plan(2, Capture::On);
        plan.lists_successes = true;
        let text = "test a ... ok\ntest b ... ok\n\nsuccesses:\n\n---- b stdout ----\nhi\n\n\n\
            successes:\n    a\n    b\n";
        check(
            &plan,
            &format!("{text}{PASSED}"),
            "ok a\nok b\n",
            "<started a><started b>[hi\n]<passed b><passed a>",
        );
    }

    #[test]
    fn an_ignored_test_gives_its_thread_to_the_next() {
        check(
            &plan(1, Capture::On),
            "test a ... ignored, two\nlines\ntest b ... ",
            "ignored: two\nlines a\n",
            "<started a><started b>",
        );
    }

    #[test]
    fn a_crash_loses_the_output_of_an_earlier_failure() {
        check(
            &plan(1, Capture::On),
            "test a ... FAILED\ntest b ... ",
            "failed a\n",
            "<started a><started b><failed a lost>",
        );
    }

    #[test]
    fn a_verdict_that_is_not_logged_is_no_verdict() {
        check(
            &plan(2, Capture::On),
            "test a ... ok\n",
            "",
            "<started a><started b>ok\n",
        );
    }

    #[test]
    fn the_log_supplies_a_verdict_whose_line_was_lost() {
        check(
            &plan(2, Capture::On),
            &format!("test b ... ok\n{PASSED}"),
            "ok a\nok b\n",
            "<started a><started b><passed a><passed b>",
        );
    }

    #[test]
    fn the_warning_about_the_log_is_dropped_however_it_arrives() {
        let output = format!("runner\n{LOG_WARNING}\nhello w");
        for read_size in 1..=output.len() {
            let mut decoder = Decoder::json(Some(PathBuf::new()), &plan(1, Capture::On));
            let mut shown = String::new();
            for bytes in output.as_bytes().chunks(read_size) {
                decoder.feed(bytes, &mut |item| show(item, &mut shown));
            }
            decoder.finish(&mut |item| show(item, &mut shown));
            assert_eq!(shown, "runner\nhello w");
        }
    }
}
