//! A source file with its pending records, read together and changed together.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::assertions::{Assertion, inline_assertions};
use super::find::target_of;
use super::literal::{normalize, render};
use super::locate::{Located, Locator, Obstacle};
use super::records::{Anchor, Record, Records, run_id};
use crate::source::Source;
use crate::system::files::{self, FileStamp};
use crate::system::{Error, Result, limits};

pub(super) struct InlineFile {
    pub(super) source_path: PathBuf,
    /// Exactly as it is saved. Empty if it is gone.
    pub(super) source: String,
    pub(super) pending_bytes: Vec<u8>,
    pub(super) records: Records,
    pub(super) source_time: Option<SystemTime>,
    pub(super) pending_time: Option<SystemTime>,
}

/// A record in force, as far as others need to know it.
pub(super) struct Entry<'a> {
    pub(super) record: &'a Record,
    /// Where the assertion is now.
    pub(super) line: u32,
    pub(super) literal_line: u32,
    pub(super) obstacle: Option<String>,
    /// No later run can replace it, as its assertion is not there to run.
    pub(super) is_dead: bool,
}

/// What to do with an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Keep,
    Drop,
    Write,
}

impl InlineFile {
    pub(super) fn read(pending: &Path) -> Result<Self> {
        let (source_path, _) = target_of(pending);
        let time = |path| FileStamp::of(path).map(|stamp| stamp.modified);
        let source = if source_path.exists() {
            files::read_text(&source_path, limits::SOURCE_LIMIT)?
        } else {
            String::new()
        };
        let pending_bytes = files::read_if_present(pending)?.unwrap_or_default();
        let (source_time, pending_time) = (time(&source_path), time(pending));
        Ok(Self {
            records: Records::parse(&pending_bytes),
            pending_bytes,
            source,
            source_time,
            pending_time,
            source_path,
        })
    }

    pub(super) fn complaint(&self, pending: &Path) -> Option<Error> {
        let (line, _) = self.records.broken.first()?;
        Some(Error::with_help(
            format!("{}:{line} is not a pending snapshot", pending.display()),
            "delete that line, or the file",
        ))
    }

    /// Asks `fate` about each entry. Gives the source and the pending file as they should then be.
    pub(super) fn settle(
        &self,
        mut fate: impl FnMut(&Entry<'_>) -> Fate,
    ) -> (String, Option<Vec<u8>>) {
        let (mut edits, mut kept) = (Vec::new(), Vec::new());
        self.examine(
            |entry, located, assertion| match (fate(&entry), assertion) {
                (Fate::Write, Some(assertion)) if entry.obstacle.is_none() => {
                    let next_break = self.source[assertion.literal.end..]
                        .find('\n')
                        .map(|at| assertion.literal.end + at);
                    let is_crlf = next_break
                        .or_else(|| self.source.rfind('\n'))
                        .is_some_and(|at| self.source[..at].ends_with('\r'));
                    let value = normalize(entry.record.new_value().unwrap_or_default());
                    edits.push((
                        assertion.literal.clone(),
                        render(
                            &value,
                            assertion.indent,
                            if is_crlf { "\r\n" } else { "\n" },
                        ),
                    ));
                }
                (Fate::Drop, _) => {}
                _ => kept.push(located),
            },
        );

        edits.sort_by_key(|(range, _)| range.start);
        let (mut patched, mut copied) = (String::with_capacity(self.source.len()), 0);
        for (range, literal) in edits {
            patched.extend([&self.source[copied..range.start], &literal]);
            copied = range.end;
        }
        patched += &self.source[copied..];
        let records = Records {
            records: self.rewritten(&kept, &patched),
            broken: self.records.broken.clone(),
        };
        (patched, records.to_bytes())
    }

    /// The records that stay, with their lines and anchors in the patched source, and all in one run for cargo-insta.
    fn rewritten(&self, kept: &[Located], patched: &str) -> Vec<Record> {
        if kept.is_empty() {
            return Vec::new();
        }
        let source = Source::parse(patched);
        let assertions = inline_assertions(&source);
        let locator = Locator::new(&assertions, &|_| false);
        let now = run_id(SystemTime::now());
        let (mut lost, mut placed) = (Vec::new(), Vec::new());
        for (located, index) in kept
            .iter()
            .flat_map(|located| located.records.iter().map(move |&index| (located, index)))
        {
            let mut record = self.records.records[index].clone();
            // Patching changes no assertion's place in the order.
            let assertion = located
                .assertion
                .and_then(|at| Some((at, assertions.get(at)?)));
            if let Some((at, assertion)) = assertion {
                record.covsnap = Some(locator.anchor(&record, at));
                (record.line, record.run_id) = (*assertion.lines.start(), now.clone());
            }
            if located.obstacle == Some(Obstacle::Wrapped) {
                // It must never be taken for an assertion elsewhere that happens to look like it.
                record.covsnap = Some(Anchor {
                    id: record.id(),
                    twin: 0,
                    twins: 0,
                });
            }
            if assertion.is_some() {
                placed.push(record)
            } else {
                lost.push(record)
            }
        }
        // A later run is taken to replace a lost record on the same line, so the lost ones come last.
        placed.into_iter().chain(lost).collect()
    }

    pub(super) fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        self.examine(|entry, _, _| entries.push(entry));
        entries
    }

    fn examine<'a>(&'a self, mut visit: impl FnMut(Entry<'a>, Located, Option<&Assertion<'_>>)) {
        let source = Source::parse(&self.source);
        let assertions = inline_assertions(&source);
        let conflict = merge_conflict(&source)
            .map(|line| format!("the source has a merge conflict at line {line}"));
        let fault = conflict.or_else(|| {
            source
                .fault
                .map(|(line, what)| format!("the source does not parse: line {line} has {what}"))
        });
        let saw_source = |run: Option<SystemTime>| {
            self.source_time.is_some() && run.or(self.pending_time) >= self.source_time
        };
        for located in Locator::new(&assertions, &saw_source).locate(&self.records.records) {
            let (record, assertion) = (
                &self.records.records[located.records[0]],
                located.assertion.map(|index| &assertions[index]),
            );
            let is_dead = located.obstacle == Some(Obstacle::Gone) && fault.is_none();
            let obstacle = fault.clone().or_else(|| {
                located
                    .obstacle
                    .map(|obstacle| obstacle.reason().to_owned())
            });
            let line = assertion.map_or(record.line, |assertion| *assertion.lines.start());
            let literal_line =
                assertion.map_or(line, |assertion| source.lines.line(assertion.literal.start));
            visit(
                Entry {
                    record,
                    line,
                    literal_line,
                    obstacle,
                    is_dead,
                },
                located,
                assertion,
            );
        }
    }
}

/// Markers within a string are a snapshot's own text.
fn merge_conflict(source: &Source<'_>) -> Option<u32> {
    let mut marks = memchr::memmem::find_iter(source.text.as_bytes(), b"\n<<<<<<< ")
        .map(|at| source.token_from(at + 1));
    marks
        .find(|&token| source.at(token) == "<")
        .map(|token| source.line(token))
}
