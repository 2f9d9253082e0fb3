//! A source file with its pending records, read together and changed together.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memchr::memmem;

use super::assertions::{Assertion, Library};
use super::conflict_markers::has_conflict;
use super::expect_literal::{all_assertions, render_expect, value_of};
use super::literal::{normalize, render};
use super::locate::{Located, Locator, Obstacle};
use super::records::{Anchor, Record, Records, run_id};
use super::snapbox_literal::render_snapbox;
use crate::source::Source;
use crate::system::files::{self, FileStamp};
use crate::system::{Error, InputError, Result, limits};

#[derive(Debug, thiserror::Error)]
enum InlineError {
    #[error("{}:{line} is not a pending snapshot", pending.display())]
    BrokenRecord { pending: PathBuf, line: usize },
}

impl InputError for InlineError {
    fn help(&self) -> Option<String> {
        Some("delete that line, or the file".to_owned())
    }
}

/// A source file and its `.pending-snap` file.
pub(crate) struct InlineFile {
    pub(crate) source_path: PathBuf,
    /// The source exactly as it is saved. It is empty if the file is gone.
    pub(crate) source: String,
    /// The pending file exactly as it is saved.
    pub(crate) pending_bytes: Vec<u8>,
    pub(crate) records: Records,
    /// When the source was last modified.
    pub(crate) source_time: Option<SystemTime>,
    /// When the pending file was last modified.
    pub(crate) pending_time: Option<SystemTime>,
}

/// A pending inline snapshot: a mismatch that no later run has replaced.
pub(crate) struct Entry<'a> {
    pub(crate) record: &'a Record,
    /// The value that the literal had, without the indentation of the code.
    pub(crate) old_value: String,
    /// The line on which the assertion starts now.
    pub(crate) line: u32,
    /// The line on which the assertion's literal starts now.
    pub(crate) literal_line: u32,
    /// Why the new value cannot be written, if it cannot.
    pub(crate) obstacle: Option<String>,
    /// Whether the assertion is gone, so that no later run can replace the record.
    pub(crate) is_dead: bool,
}

/// What to do with an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    /// The entry stays pending.
    Keep,
    /// The entry is removed, and the source stays as it is.
    Drop,
    /// The new value goes into the source. An entry with an obstacle stays pending instead.
    Write,
}

/// A source file and its pending file as they should be after some decisions.
pub(crate) struct Settled {
    pub(crate) source: String,
    /// The bytes of the pending file, or `None` if it should be deleted.
    pub(crate) records: Option<Vec<u8>>,
}

/// A new literal, and the bytes of the source that it replaces.
struct Patch {
    bytes: Range<usize>,
    literal: String,
}

/// Whether a record's old value may still be indented like its literal. Insta does not dedent a
/// block of one line, and no library dedents one that has conflict markers at the margin.
fn may_keep_indentation(record: &Record) -> bool {
    let old = record.old_value();
    let is_one_indented_line = old.starts_with([' ', '\t']) && !old.contains('\n');
    has_conflict(old) || (is_one_indented_line && record.test_of_other_library().is_none())
}

impl InlineFile {
    /// Reads a pending file and the source that it belongs to. Either may be missing.
    pub(crate) fn read(pending: &Path, source_path: PathBuf) -> Result<Self> {
        let source = if source_path.exists() {
            files::read_text(&source_path, limits::SOURCE_LIMIT)?
        } else {
            String::new()
        };
        let pending_bytes = files::read_if_present(pending)?.unwrap_or_default();
        Ok(Self {
            source_time: modified(&source_path),
            pending_time: modified(pending),
            records: Records::parse(&pending_bytes),
            pending_bytes,
            source,
            source_path,
        })
    }

    /// Returns an error for the first line of the pending file that is not a record.
    pub(crate) fn complaint(&self, pending: &Path) -> Option<Error> {
        let error = InlineError::BrokenRecord {
            pending: pending.to_owned(),
            line: self.records.broken.first()?.number,
        };
        Some(error.into())
    }

    /// Lists the pending snapshots.
    pub(crate) fn entries(&self) -> Vec<Entry<'_>> {
        let source = Source::parse(&self.source);
        let assertions = all_assertions(&source);
        let examined = self.examine(&source, &assertions);
        examined.into_iter().map(|(entry, _)| entry).collect()
    }

    /// Asks `fate` about each entry, and returns the source and the pending file as they should
    /// then be. Nothing is written to disk.
    pub(crate) fn settle(&self, mut fate: impl FnMut(&Entry<'_>) -> Fate) -> Settled {
        let source = Source::parse(&self.source);
        let assertions = all_assertions(&source);
        let mut patches = Vec::new();
        let mut kept = Vec::new();
        for (entry, located) in self.examine(&source, &assertions) {
            match (fate(&entry), located.assertion) {
                (Fate::Write, Some(index)) if entry.obstacle.is_none() => {
                    patches.push(Patch::new(&self.source, &assertions[index], entry.record));
                }
                (Fate::Drop, _) => {}
                _ => kept.push(located),
            }
        }
        let patched = apply(&self.source, patches);
        let records = Records {
            records: self.remaining_records(&kept, &patched),
            broken: self.records.broken.clone(),
        };
        Settled {
            source: patched,
            records: records.to_bytes(),
        }
    }

    /// Matches the records with the assertions, and makes an entry of each pending snapshot.
    fn examine(
        &self,
        source: &Source<'_>,
        assertions: &[Assertion<'_>],
    ) -> Vec<(Entry<'_>, Located)> {
        let fault = source_fault(source);
        let records = &self.records.records;
        let locator = Locator::new(assertions);
        let mut examined = Vec::new();
        for located in locator.locate(records, |began| self.run_saw_source(began)) {
            let record = &records[located.mismatch()];
            let own_obstacle = located.obstacle.map(Obstacle::reason);
            let mut entry = Entry {
                record,
                old_value: record.old_value().to_owned(),
                line: record.line,
                literal_line: record.line,
                obstacle: fault.as_deref().or(own_obstacle).map(str::to_owned),
                is_dead: located.obstacle == Some(Obstacle::Gone) && fault.is_none(),
            };
            if let Some(index) = located.assertion {
                let assertion = &assertions[index];
                entry.line = *assertion.lines.start();
                entry.literal_line = source.lines.line(assertion.literal.start);
                if may_keep_indentation(record) && located.obstacle.is_none() {
                    entry.old_value = value_of(source, assertion);
                }
            }
            examined.push((entry, located));
        }
        examined
    }

    /// Whether the source is no newer than a run. The time of the pending file stands in for a run
    /// whose start is not known.
    fn run_saw_source(&self, began: Option<SystemTime>) -> bool {
        match (began.or(self.pending_time), self.source_time) {
            (Some(run), Some(saved)) => run >= saved,
            _ => false,
        }
    }

    /// Returns the records that stay, with their lines and anchors in the patched source. They all
    /// get one run id, because cargo-insta reads only the last run.
    fn remaining_records(&self, kept: &[Located], patched: &str) -> Vec<Record> {
        if kept.is_empty() {
            return Vec::new();
        }
        let source = Source::parse(patched);
        let assertions = all_assertions(&source);
        let locator = Locator::new(&assertions);
        let now = run_id(SystemTime::now());
        let mut placed = Vec::new();
        let mut lost = Vec::new();
        for located in kept {
            // Patching keeps the assertions in their order, so the index still holds.
            let assertion = located.assertion.filter(|&index| index < assertions.len());
            for &index in &located.records {
                let mut record = self.records.records[index].clone();
                if let Some(assertion) = assertion {
                    record.covsnap = Some(locator.anchor(&record, assertion));
                    record.line = *assertions[assertion].lines.start();
                    record.run_id = now.clone();
                    placed.push(record);
                } else {
                    if located.obstacle == Some(Obstacle::Wrapped) {
                        // It must never be matched with a similar assertion elsewhere.
                        record.covsnap = Some(Anchor::to_nothing(record.id()));
                    }
                    lost.push(record);
                }
            }
        }
        // A later run is taken to replace a lost record on the same line, so these come last.
        placed.append(&mut lost);
        placed
    }
}

impl Patch {
    /// Makes the patch that writes a record's new value into an assertion.
    fn new(source: &str, assertion: &Assertion<'_>, record: &Record) -> Self {
        let value = record.new_value().unwrap_or_default();
        let line_ending = line_ending_at(source, assertion.literal.end);
        Self {
            bytes: assertion.literal.clone(),
            literal: match assertion.library {
                Library::Insta => render(&normalize(value), assertion.indent, line_ending),
                Library::ExpectTest => render_expect(value, assertion.indent, line_ending),
                Library::Snapbox => render_snapbox(value, line_ending),
            },
        }
    }
}

fn apply(source: &str, mut patches: Vec<Patch>) -> String {
    patches.sort_by_key(|patch| patch.bytes.start);
    let mut patched = String::with_capacity(source.len());
    let mut copied = 0;
    for patch in patches {
        patched += &source[copied..patch.bytes.start];
        patched += &patch.literal;
        copied = patch.bytes.end;
    }
    patched += &source[copied..];
    patched
}

/// Returns the ending of the line that holds a byte, or the file's last one if that line has none.
pub(super) fn line_ending_at(source: &str, offset: usize) -> &'static str {
    let newline = match source[offset..].find('\n') {
        Some(distance) => Some(offset + distance),
        None => source.rfind('\n'),
    };
    match newline {
        Some(newline) if source[..newline].ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    FileStamp::of(path).map(|stamp| stamp.modified)
}

/// Says why no value can safely be written into a source file, if that is so.
fn source_fault(source: &Source<'_>) -> Option<String> {
    if let Some(line) = merge_conflict(source) {
        return Some(format!("the source has a merge conflict at line {line}"));
    }
    let (line, what) = source.fault?;
    Some(format!("the source does not parse: line {line} has {what}"))
}

/// Returns the line of the first conflict marker. One within a string is a snapshot's own text.
fn merge_conflict(source: &Source<'_>) -> Option<u32> {
    memmem::find_iter(source.text.as_bytes(), b"\n<<<<<<< ")
        .map(|newline| source.token_from(newline + 1))
        .find(|&token| source.at(token) == "<")
        .map(|token| source.line(token))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check_fault(text: &str, expected: Option<&str>) {
        assert_eq!(source_fault(&Source::parse(text)).as_deref(), expected);
    }

    #[test]
    fn a_merge_conflict_is_named_before_the_damage_that_it_does() {
        check_fault(
            "fn a() {\n<<<<<<< HEAD\n",
            Some("the source has a merge conflict at line 2"),
        );
    }

    #[test]
    fn a_conflict_marker_in_a_string_is_no_fault() {
        check_fault("m!(@\"\n<<<<<<< HEAD\n\");", None);
    }

    #[test]
    fn a_literal_takes_the_ending_of_its_own_line() {
        assert_eq!(line_ending_at("a\nb\r\nc\n", 2), "\r\n");
        assert_eq!(line_ending_at("a\r\nb\nc\r\n", 3), "\n");
    }

    #[test]
    fn a_last_line_with_no_ending_takes_the_one_before() {
        assert_eq!(line_ending_at("a\r\nb", 3), "\r\n");
        assert_eq!(line_ending_at("a", 0), "\n");
    }
}
