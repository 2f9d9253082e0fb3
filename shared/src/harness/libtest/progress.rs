//! Follows a run through libtest's stable text, up to its summary.
//!
//! The text only says when to look in the log, and is then dropped. It does not say when a test
//! starts, but libtest starts them in order: one on each thread, and then one for each that ends.

use std::collections::{HashMap, VecDeque};
use std::time::Instant;

use super::item::{Emit, Item, Verdict};
use super::log::Log;
use super::marks::{Start, possible_start, starts};
use super::summary::{self, Summary};
use crate::harness::status::Status;

/// Each of libtest's lines about a test starts with this, and goes on with the test's name.
const LEAD: &str = "test ";
/// What follows the name, where a verdict comes next.
const BEFORE_VERDICT: [&str; 2] = [" ... ", " - should panic ... "];
/// What follows the name of a slow test.
const SLOW: &str = " has been running for over 60 seconds\n";

/// What libtest is expected to do in one process.
#[derive(Clone)]
pub(crate) struct Plan {
    /// The tests in the order of libtest's list, with those that it will ignore.
    pub(crate) order: Vec<String>,
    pub(crate) threads: usize,
    pub(crate) capture: Capture,
    /// Whether libtest is given `--show-output`.
    pub(crate) lists_successes: bool,
}

/// Whether libtest keeps what each test prints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Capture {
    On,
    Off,
}

enum Stage {
    /// Before the line that says how many tests are running.
    Opening,
    Running,
    Summary(Summary),
}

/// Decodes the text of one process.
pub(super) struct Progress {
    log: Log,
    threads: usize,
    capture: Capture,
    lists_successes: bool,
    stage: Stage,
    /// The bytes that cannot be decoded until more have come.
    held: Vec<u8>,
    /// The tests that have not started, in order.
    waiting: VecDeque<String>,
    /// Each test without a verdict, and when it started if it has.
    unfinished: HashMap<String, Option<Instant>>,
    longest_name: usize,
    /// The test whose name libtest has printed, and whose verdict it prints next.
    named: Option<String>,
    /// Whether libtest has yet to end the line of the last verdict.
    owes_line_feed: bool,
    /// What the summary will tell of.
    ended: summary::Ended,
}

impl Progress {
    pub(super) fn new(log: Log, plan: Plan) -> Self {
        Self {
            log,
            threads: plan.threads,
            capture: plan.capture,
            lists_successes: plan.lists_successes,
            stage: Stage::Opening,
            held: Vec::new(),
            unfinished: plan.order.iter().map(|name| (name.clone(), None)).collect(),
            longest_name: plan.order.iter().map(String::len).max().unwrap_or(0),
            waiting: plan.order.into(),
            named: None,
            owes_line_feed: false,
            ended: summary::Ended::default(),
        }
    }

    pub(super) fn feed(&mut self, bytes: &[u8], emit: Emit<'_>) {
        let mut held = std::mem::take(&mut self.held);
        held.extend_from_slice(bytes);
        let mut done = 0;
        while done < held.len()
            && let Some(taken) = self.step(&held[done..], emit)
        {
            done += taken;
        }
        held.drain(..done);
        self.held = held;
    }

    pub(super) fn finish(mut self, emit: Emit<'_>) {
        if let Stage::Summary(summary) = self.stage {
            summary.finish(&self.held, emit);
        } else {
            emit(Item::Output(&self.held));
            while let Some(verdict) = self.log.take_next() {
                self.end_test(verdict, emit);
            }
            self.ended.give_up(emit);
        }
        self.log.remove();
    }

    /// Decodes the start of `bytes`. Returns how many it took, or `None` if it needs more.
    fn step(&mut self, bytes: &[u8], emit: Emit<'_>) -> Option<usize> {
        if self.owes_line_feed && bytes[0] == b'\n' {
            self.owes_line_feed = false;
            return Some(1);
        }
        match &mut self.stage {
            Stage::Opening => self.open(bytes, emit),
            Stage::Summary(summary) => summary.step(bytes, emit),
            Stage::Running if self.unfinished.is_empty() => {
                let ended = std::mem::take(&mut self.ended);
                self.stage = Stage::Summary(Summary::new(ended, self.lists_successes));
                Some(0)
            }
            Stage::Running => self.follow(bytes, emit),
        }
    }

    /// Waits for the line with which libtest starts the first tests.
    fn open(&mut self, bytes: &[u8], emit: Emit<'_>) -> Option<usize> {
        let line = match self.waiting.len() {
            1 => "\nrunning 1 test\n".to_owned(),
            count => format!("\nrunning {count} tests\n"),
        };
        // The first line feed may have been dropped with the warning about the log.
        for text in [&line, &line[1..]] {
            match starts(bytes, text) {
                Start::Yes => {
                    self.stage = Stage::Running;
                    self.start_tests(emit);
                    return Some(text.len());
                }
                Start::Maybe => return None,
                Start::No => {}
            }
        }
        pass_on(bytes, 1 + possible_start(&bytes[1..], &line), emit)
    }

    fn follow(&mut self, bytes: &[u8], emit: Emit<'_>) -> Option<usize> {
        let word = self.named.as_deref().and_then(|name| self.log.word(name));
        if let Some(word) = &word {
            match self.starts_verdict(bytes, word) {
                Start::Yes => {
                    self.end_named_test(emit);
                    self.owes_line_feed = true;
                    return Some(word.len());
                }
                Start::Maybe => return None,
                Start::No => {}
            }
        }
        let taken = self.take_name(bytes, emit)?;
        if taken > 0 {
            return Some(taken);
        }

        // A line feed that libtest owes comes after a whole line, so no more than one is passed on.
        let mut line = bytes;
        if (word.is_some() || self.owes_line_feed)
            && let Some(end) = memchr::memchr(b'\n', bytes)
        {
            line = &bytes[..=end];
        }
        let mut plain = possible_start(&line[1..], LEAD);
        if let Some(word) = word {
            plain = plain.min(possible_start(&line[1..], &format!("{word}\n")));
        }
        pass_on(bytes, 1 + plain, emit)
    }

    /// Whether libtest's `word` for the named test is at the start of `bytes`.
    fn starts_verdict(&self, bytes: &[u8], word: &str) -> Start {
        if self.threads > 1 {
            return starts(bytes, word);
        }
        // On one thread, all that the test prints comes between its name and this word. So the
        // word counts only if libtest's next line follows it.
        let next = match self.waiting.front() {
            Some(name) => format!("{LEAD}{name} "),
            None if self.lists_successes => "\nsuccesses:\n".to_owned(),
            None if self.ended.has_failures() || word == "FAILED" => "\nfailures:\n".to_owned(),
            None => "\ntest result: ".to_owned(),
        };
        starts(bytes, &format!("{word}\n{next}"))
    }

    /// Takes libtest's text that names a test, which may be none.
    fn take_name(&mut self, bytes: &[u8], emit: Emit<'_>) -> Option<usize> {
        match starts(bytes, LEAD) {
            Start::Yes => {}
            Start::Maybe => return None,
            Start::No => return Some(0),
        }
        let rest = &bytes[LEAD.len()..];
        for (length, &byte) in rest.iter().enumerate() {
            if byte == b'\n' || length > self.longest_name {
                return Some(0);
            }
            if byte != b' ' {
                continue;
            }
            let name = String::from_utf8_lossy(&rest[..length]);
            if !self.unfinished.contains_key(name.as_ref()) {
                continue;
            }
            for text in BEFORE_VERDICT.into_iter().chain([SLOW]) {
                match starts(&rest[length..], text) {
                    Start::Yes if text == SLOW => {}
                    Start::Yes => self.name_test(name.into_owned(), emit),
                    Start::Maybe => return None,
                    Start::No => continue,
                }
                return Some(LEAD.len() + length + text.len());
            }
        }
        None
    }

    fn name_test(&mut self, name: String, emit: Emit<'_>) {
        // Other output can hide the word for the test that was named before.
        if self.named.as_ref() != Some(&name) {
            self.end_named_test(emit);
        }
        self.owes_line_feed = false;
        self.named = Some(name);
    }

    /// Ends the named test if the log has its verdict, after any that ended unseen before it.
    fn end_named_test(&mut self, emit: Emit<'_>) {
        let Some(name) = self.named.take() else {
            return;
        };
        while self.log.find(&name).is_some()
            && let Some(verdict) = self.log.take_next()
        {
            self.end_test(verdict, emit);
        }
    }

    fn end_test(&mut self, mut verdict: Verdict, emit: Emit<'_>) {
        match self.unfinished.remove(&verdict.name) {
            Some(Some(started)) => verdict.duration = started.elapsed(),
            Some(None) => {
                // Libtest has more threads than we thought.
                self.waiting.retain(|name| *name != verdict.name);
                emit(Item::Started(verdict.name.clone()));
            }
            None => return,
        }
        let has_output = match verdict.status {
            Status::Failed => self.capture == Capture::On,
            Status::Passed => self.capture == Capture::On && self.lists_successes,
            _ => false,
        };
        self.ended.count(&verdict);
        if has_output {
            self.ended.hold(verdict);
        } else if verdict.status != Status::Ignored {
            emit(Item::Finished(verdict));
        }
        self.start_tests(emit);
    }

    /// Gives each free thread the next test.
    fn start_tests(&mut self, emit: Emit<'_>) {
        while self.unfinished.len().saturating_sub(self.waiting.len()) < self.threads
            && let Some(name) = self.waiting.pop_front()
        {
            self.unfinished.insert(name.clone(), Some(Instant::now()));
            emit(Item::Started(name));
        }
    }
}

fn pass_on(bytes: &[u8], count: usize, emit: Emit<'_>) -> Option<usize> {
    emit(Item::Output(&bytes[..count]));
    Some(count)
}
