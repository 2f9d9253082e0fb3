//! Reads the summary that ends libtest's stable text, which holds what it captured from each test.
//!
//! The verdicts are known by then, and so is the exact text around the captured output.

use std::collections::{BTreeMap, VecDeque};

use super::item::{Emit, Item, Verdict};
use super::marks::{Start, possible_start, starts};
use crate::harness::status::Status;

/// A test's name stands between these, above its output.
const HEADER_START: &str = "\n---- ";
const HEADER_END: &str = " stdout ----";
/// A mark can list thousands of tests, so only this many of its bytes are searched for.
const SOUGHT: usize = 32;
/// No header, and no line of totals, is longer than this.
const LINE_LIMIT: usize = 16 << 10;

/// The tests that have ended.
#[derive(Default)]
pub(super) struct Ended {
    passed: Vec<String>,
    failed: Vec<String>,
    /// The verdicts that wait for their tests' output, by name.
    held: BTreeMap<String, Verdict>,
}

impl Ended {
    pub(super) fn count(&mut self, verdict: &Verdict) {
        match verdict.status {
            Status::Passed => self.passed.push(verdict.name.clone()),
            Status::Failed => self.failed.push(verdict.name.clone()),
            _ => {}
        }
    }

    pub(super) fn hold(&mut self, verdict: Verdict) {
        self.held.insert(verdict.name.clone(), verdict);
    }

    pub(super) fn has_failures(&self) -> bool {
        !self.failed.is_empty()
    }

    /// Emits the verdicts whose output will never come.
    pub(super) fn give_up(self, emit: Emit<'_>) {
        for mut verdict in self.held.into_values() {
            verdict.is_output_lost = true;
            emit(Item::Finished(verdict));
        }
    }
}

/// Whose bytes come next.
enum Owner {
    /// They are not libtest's.
    Process,
    /// They are libtest's, or repeat what the log has said.
    Nobody,
    Test(Verdict),
    /// They are the rest of the line of totals.
    Totals,
}

/// Decodes a summary.
pub(super) struct Summary {
    ended: Ended,
    /// The fixed texts that are still to come. Captured output lies between them.
    marks: VecDeque<String>,
    owner: Owner,
}

impl Summary {
    pub(super) fn new(mut ended: Ended, lists_successes: bool) -> Self {
        let passed = ended.passed.len();
        let failed = ended.failed.len();
        let mut marks = VecDeque::new();
        let mut mark = String::new();
        for (title, names, is_listed) in [
            ("\nsuccesses:\n", &mut ended.passed, lists_successes),
            ("\nfailures:\n", &mut ended.failed, failed > 0),
        ] {
            if is_listed {
                marks.push_back(mark + title);
                mark = title.to_owned();
                names.sort();
                for name in names {
                    mark += &format!("    {name}\n");
                }
            }
        }
        let result = if failed > 0 { "FAILED" } else { "ok" };
        mark += &format!("\ntest result: {result}. {passed} passed; {failed} failed;");
        marks.push_back(mark);
        Self {
            ended,
            marks,
            owner: Owner::Process,
        }
    }

    /// Decodes the start of `bytes`. Returns how many it took, or `None` if it needs more.
    pub(super) fn step(&mut self, bytes: &[u8], emit: Emit<'_>) -> Option<usize> {
        if matches!(self.owner, Owner::Totals) {
            let end = memchr::memmem::find(bytes, b"\n\n");
            if end.is_none() && bytes.len() < LINE_LIMIT {
                return None;
            }
            self.owner = Owner::Process;
            return Some(end.map_or(0, |end| end + 2));
        }
        let mut taken = self.take_mark(bytes, emit)?;
        if taken == 0 {
            taken = self.take_header(bytes, emit)?;
        }
        if taken == 0 {
            taken = 1 + self.plain_length(&bytes[1..]);
            self.pass_on(&bytes[..taken], emit);
        }
        Some(taken)
    }

    /// How many bytes come before the first place where a mark or a header may start.
    fn plain_length(&self, bytes: &[u8]) -> usize {
        let Some(mark) = self.marks.front() else {
            return bytes.len();
        };
        let start = &mark[..mark.floor_char_boundary(SOUGHT)];
        let sought = format!("{}{start}", self.added_by_libtest());
        possible_start(bytes, &sought).min(possible_start(bytes, HEADER_START))
    }

    /// What libtest adds to the output that is being read.
    fn added_by_libtest(&self) -> &'static str {
        match self.owner {
            Owner::Test(_) => "\n",
            _ => "",
        }
    }

    /// Emits the `rest` of the output, and the verdicts that are still held.
    pub(super) fn finish(mut self, rest: &[u8], emit: Emit<'_>) {
        self.pass_on(rest, emit);
        self.hand_over(Owner::Process, emit);
        self.ended.give_up(emit);
    }

    /// Takes the next fixed text, if it is here.
    fn take_mark(&mut self, bytes: &[u8], emit: Emit<'_>) -> Option<usize> {
        let Some(mark) = self.marks.front() else {
            return Some(0);
        };
        let added = self.added_by_libtest();
        let Some(rest) = bytes.strip_prefix(added.as_bytes()) else {
            return Some(0);
        };
        match starts(rest, mark) {
            Start::Yes => {}
            Start::Maybe => return None,
            Start::No => return Some(0),
        }
        let taken = added.len() + mark.len();
        self.marks.pop_front();
        if self.marks.is_empty() {
            self.hand_over(Owner::Totals, emit);
            // The tests that are left printed nothing.
            for verdict in std::mem::take(&mut self.ended.held).into_values() {
                emit(Item::Finished(verdict));
            }
        } else {
            self.hand_over(Owner::Nobody, emit);
        }
        Some(taken)
    }

    /// Takes the header of a test whose verdict is held, if one is here.
    fn take_header(&mut self, bytes: &[u8], emit: Emit<'_>) -> Option<usize> {
        if matches!(self.owner, Owner::Process) {
            return Some(0);
        }
        match starts(bytes, HEADER_START) {
            Start::Yes => {}
            Start::Maybe => return None,
            Start::No => return Some(0),
        }
        let rest = &bytes[HEADER_START.len()..];
        let Some(end) = memchr::memchr(b'\n', rest) else {
            return (rest.len() > LINE_LIMIT).then_some(0);
        };
        let line = String::from_utf8_lossy(&rest[..end]);
        let name = line.strip_suffix(HEADER_END);
        let Some(verdict) = name.and_then(|name| self.ended.held.remove(name)) else {
            return Some(0);
        };
        self.hand_over(Owner::Test(verdict), emit);
        Some(HEADER_START.len() + end + 1)
    }

    fn hand_over(&mut self, owner: Owner, emit: Emit<'_>) {
        if let Owner::Test(verdict) = std::mem::replace(&mut self.owner, owner) {
            emit(Item::Finished(verdict));
        }
    }

    fn pass_on(&self, bytes: &[u8], emit: Emit<'_>) {
        match &self.owner {
            Owner::Process => emit(Item::Output(bytes)),
            Owner::Test(verdict) => emit(Item::Captured {
                name: &verdict.name,
                status: verdict.status,
                bytes,
            }),
            Owner::Nobody | Owner::Totals => {}
        }
    }
}
