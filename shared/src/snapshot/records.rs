//! A `.pending-snap` file, which has one JSON object on each line. Every test process appends to it.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::assertions::{Assertion, Library, automatic_name, base_name};
use super::literal::squeezed;
use crate::system::Digest;
use crate::system::text::without_bom;

const NANOSECONDS_PER_SECOND: u32 = 1_000_000_000;

/// Our own key, which marks a value of expect-test or snapbox and names the test that gave it.
const EXPECT_TEST: &str = "covsnap_expect_test";

/// The result of one inline assertion, as insta records it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) run_id: String,
    /// The line of the assertion at the time of the run.
    pub(crate) line: u32,
    /// The value that the test gave. It is `None` if the assertion passed.
    pub(crate) new: Option<Recorded>,
    /// The value that the source had. It is `None` if the assertion passed.
    pub(crate) old: Option<Recorded>,
    /// This key is our own. cargo-insta ignores keys that it does not know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) covsnap: Option<Anchor>,
}

/// A value, with what insta says about it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recorded {
    snapshot: String,
    /// The other keys, which are written back as they were read.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// Tells an assertion from its twins once lines have moved. Twins are assertions with the same
/// function, expression and old value.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Anchor {
    /// The record's first id, which it keeps when it is written again.
    pub(crate) id: u64,
    /// The position of the assertion among the twins.
    pub(crate) twin: usize,
    /// The number of twins, including the assertion itself.
    pub(crate) twins: usize,
}

impl Anchor {
    /// Makes an anchor that no assertion matches.
    pub(crate) fn to_nothing(id: u64) -> Self {
        Self {
            id,
            twin: 0,
            twins: 0,
        }
    }
}

impl Record {
    /// Makes the record of a mismatch of expect-test or snapbox, which write none. It has no run id yet.
    pub(super) fn of_other_library(
        assertion: &Assertion<'_>,
        test: &str,
        old: String,
        new: String,
    ) -> Self {
        let module = match assertion.library {
            Library::Snapbox => "snapbox",
            Library::ExpectTest | Library::Insta => "expect",
        };
        let recorded = |snapshot| Recorded {
            snapshot,
            rest: Map::from_iter([
                ("module_name".to_owned(), json!(module)),
                ("snapshot_name".to_owned(), json!(assertion.function)),
                ("metadata".to_owned(), json!({})),
                (EXPECT_TEST.to_owned(), json!(test)),
            ]),
        };
        Self {
            run_id: String::new(),
            line: *assertion.lines.start(),
            new: Some(recorded(new)),
            old: Some(recorded(old)),
            covsnap: None,
        }
    }

    /// Names the test, if the record is of a mismatch of expect-test or snapbox.
    pub(crate) fn test_of_other_library(&self) -> Option<&str> {
        self.field(EXPECT_TEST)?.as_str()
    }

    /// Whether the record has a new value, and is not that of a pass.
    pub(crate) fn is_mismatch(&self) -> bool {
        self.new.is_some()
    }

    /// Returns the snapshot's name, without its module.
    pub(crate) fn name(&self) -> Option<&str> {
        self.field("snapshot_name")?.as_str()
    }

    pub(crate) fn module(&self) -> Option<&str> {
        self.field("module_name")?.as_str()
    }

    /// Whether the assertion is in the function of a test, given as `module::function`.
    pub(crate) fn is_in(&self, test: &str) -> bool {
        let mut parts = test.rsplit("::").map(|part| part.trim_start_matches("r#"));
        let function = parts.next().map(automatic_name);
        let name = self
            .name()
            .map(|name| base_name(name).trim_start_matches("r#"));
        let module = self.module().unwrap_or_default();
        name == function && parts.all(|part| module.contains(part))
    }

    /// Returns a text from the new value's metadata, such as its `expression`.
    pub(crate) fn metadata(&self, key: &str) -> Option<&str> {
        self.field("metadata")?.get(key)?.as_str()
    }

    /// Returns the `info` that the test gave, as JSON.
    pub(super) fn info(&self) -> Option<String> {
        Some(self.field("metadata")?.get("info")?.to_string())
    }

    pub(crate) fn new_value(&self) -> Option<&str> {
        Some(&self.new.as_ref()?.snapshot)
    }

    /// Returns the value that the source had, or an empty text if the record has none.
    pub(crate) fn old_value(&self) -> &str {
        self.old.as_ref().map_or("", |old| &old.snapshot)
    }

    /// Returns a number that tells this record from the others of its file.
    pub(crate) fn id(&self) -> u64 {
        if let Some(anchor) = self.covsnap {
            return anchor.id;
        }
        let identity = (
            &self.run_id,
            self.line,
            self.name(),
            self.old_value(),
            self.new_value(),
        );
        Digest::of(format!("{identity:?}")).short()
    }

    /// Returns when the record's run began, if its id has the form that [`run_id`] makes.
    pub(crate) fn time(&self) -> Option<SystemTime> {
        let (seconds, nanoseconds) = self.run_id.split_once('-')?;
        let seconds = seconds.parse().ok()?;
        let nanoseconds = nanoseconds.parse().ok()?;
        if nanoseconds >= NANOSECONDS_PER_SECOND {
            return None;
        }
        SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))
    }

    fn field(&self, key: &str) -> Option<&Value> {
        self.new.as_ref()?.rest.get(key)
    }

    /// Whether the new value is the old one in another form.
    fn is_rewrite(&self) -> bool {
        self.new_value()
            .is_some_and(|new| squeezed(new) == squeezed(self.old_value()))
    }
}

/// Makes the id of a run that began at a given time, in the form that insta uses.
pub(crate) fn run_id(time: SystemTime) -> String {
    let since = time
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    format!("{}-{}", since.as_secs(), since.subsec_nanos())
}

/// A line of a pending file that is not a record.
#[derive(Clone)]
pub(crate) struct BrokenLine {
    pub(crate) number: usize,
    text: String,
}

/// The contents of a pending file.
#[derive(Default)]
pub(crate) struct Records {
    pub(crate) records: Vec<Record>,
    /// These lines are kept in the file for the user to see.
    pub(crate) broken: Vec<BrokenLine>,
}

impl Records {
    pub(crate) fn parse(bytes: &[u8]) -> Self {
        let mut parsed = Self::default();
        let text = String::from_utf8_lossy(bytes);
        for (number, line) in (1..).zip(without_bom(&text).lines()) {
            if line.trim().is_empty() {
                continue;
            }
            match serde_json::from_str(line) {
                Ok(record) => parsed.records.push(record),
                Err(_) => parsed.broken.push(BrokenLine {
                    number,
                    text: line.to_owned(),
                }),
            }
        }
        parsed
    }

    /// When updates are forced, insta records a match twice: as a pass, and as a value to write.
    /// This drops the pass, so that the two are not taken for a conflict.
    pub(crate) fn drop_passes_of_rewrites(&mut self) {
        let rewritten_lines: HashSet<_> = self
            .records
            .iter()
            .filter(|record| record.is_rewrite())
            .map(|record| record.line)
            .collect();
        self.records
            .retain(|record| record.is_mismatch() || !rewritten_lines.contains(&record.line));
    }

    /// Returns the file's bytes, or `None` if it holds only passes and so should not exist.
    pub(crate) fn to_bytes(&self) -> Option<Vec<u8>> {
        if self.broken.is_empty() && !self.records.iter().any(Record::is_mismatch) {
            return None;
        }
        let mut text = String::new();
        for line in &self.broken {
            text += &line.text;
            text.push('\n');
        }
        for record in &self.records {
            if let Ok(line) = serde_json::to_string(record) {
                text += &line;
                text.push('\n');
            }
        }
        Some(text.into_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASS: &str = r#"{"run_id":"5-6","line":3,"new":null,"old":null}"#;
    const MISMATCH: &str = r#"{"run_id":"5-6","line":3,"new":{"snapshot":"b","metadata":{"expression":"x"}},"old":{"snapshot":"a"}}"#;

    fn parse(lines: &[&str]) -> Records {
        Records::parse(lines.join("\n").as_bytes())
    }

    fn saved(records: &Records) -> Option<String> {
        Some(String::from_utf8(records.to_bytes()?).unwrap())
    }

    fn time_of(run_id: &str) -> Option<SystemTime> {
        parse(&[&PASS.replace("5-6", run_id)]).records[0].time()
    }

    #[test]
    fn records_are_written_back_with_all_their_keys() {
        let records = parse(&[MISMATCH, PASS]);
        assert_eq!(saved(&records), Some(format!("{MISMATCH}\n{PASS}\n")));
    }

    #[test]
    fn a_file_of_passes_alone_is_not_kept() {
        assert_eq!(saved(&parse(&[PASS, " ", PASS])), None);
    }

    #[test]
    fn a_broken_line_is_kept_with_its_number() {
        let records = parse(&[PASS, "", "{oops"]);
        assert_eq!(records.broken[0].number, 3);
        assert_eq!(saved(&records), Some(format!("{{oops\n{PASS}\n")));
    }

    #[test]
    fn a_run_id_gives_back_its_time() {
        let time = SystemTime::UNIX_EPOCH + Duration::new(5, 600);
        assert_eq!(time_of(&run_id(time)), Some(time));
    }

    #[test]
    fn other_run_ids_have_no_time() {
        assert_eq!(time_of("3f2a-11"), None);
        assert_eq!(time_of("5-1000000000"), None);
        assert_eq!(time_of("5"), None);
    }

    #[test]
    fn an_anchor_keeps_the_id_of_a_record_that_moves() {
        let mut record = parse(&[MISMATCH]).records.remove(0);
        let id = record.id();
        record.line += 1;
        assert_ne!(record.id(), id);
        record.covsnap = Some(Anchor::to_nothing(id));
        assert_eq!(record.id(), id);
    }

    #[test]
    fn a_pass_is_dropped_only_beside_a_rewrite_of_the_same_value() {
        let remaining = |other: &str| {
            let mut records = parse(&[PASS, other]);
            records.drop_passes_of_rewrites();
            records.records.len()
        };
        assert_eq!(remaining(&MISMATCH.replace(r#""b""#, r#"" a ""#)), 1);
        assert_eq!(remaining(MISMATCH), 2);
    }
}
