//! A `.pending-snap` file: one JSON object a line, appended by every test process.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::literal::squeezed;
use crate::system::Digest;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(super) run_id: String,
    pub(super) line: u32,
    /// Neither is there for an assertion that passed.
    pub(super) new: Option<Recorded>,
    pub(super) old: Option<Recorded>,
    /// Ours. cargo-insta passes over keys that it does not know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) covsnap: Option<Anchor>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Recorded {
    pub(super) snapshot: String,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// What tells an assertion from its twins, which have the same function, expression and old value, once lines move.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Anchor {
    /// Stays the same when the record is written again.
    pub(super) id: u64,
    pub(super) twin: usize,
    pub(super) twins: usize,
}

impl Record {
    fn field(&self, path: &[&str]) -> Option<&str> {
        let first = self.new.as_ref()?.rest.get(path[0]);
        path[1..]
            .iter()
            .try_fold(first?, |value, key| value.get(key))?
            .as_str()
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.field(&["snapshot_name"])
    }

    pub(super) fn module(&self) -> Option<&str> {
        self.field(&["module_name"])
    }

    pub(super) fn metadata(&self, key: &str) -> Option<&str> {
        self.field(&["metadata", key])
    }

    pub(super) fn new_value(&self) -> Option<&str> {
        Some(&self.new.as_ref()?.snapshot)
    }

    pub(super) fn old_value(&self) -> &str {
        self.old.as_ref().map_or("", |old| &old.snapshot)
    }

    pub(super) fn id(&self) -> u64 {
        let own = || {
            Digest::of(format!(
                "{:?}",
                (
                    &self.run_id,
                    self.line,
                    self.name(),
                    self.old_value(),
                    self.new_value()
                )
            ))
            .short()
        };
        self.covsnap.map_or_else(own, |anchor| anchor.id)
    }

    /// When its run began, if its id is of the kind that says so.
    pub(super) fn time(&self) -> Option<SystemTime> {
        let (seconds, nanoseconds) = self.run_id.split_once('-')?;
        let nanoseconds: u32 = nanoseconds
            .parse()
            .ok()
            .filter(|&nanoseconds| nanoseconds < 1_000_000_000)?;
        SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds.parse().ok()?, nanoseconds))
    }
}

/// An id of the kind that insta makes.
pub(super) fn run_id(time: SystemTime) -> String {
    let since = time
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    format!("{}-{}", since.as_secs(), since.subsec_nanos())
}

#[derive(Default)]
pub(crate) struct Records {
    pub(super) records: Vec<Record>,
    /// The lines that are not records, with their numbers. They are kept for the user to see.
    pub(super) broken: Vec<(usize, String)>,
}

impl Records {
    pub(crate) fn parse(bytes: &[u8]) -> Self {
        let mut parsed = Self::default();
        let text = String::from_utf8_lossy(bytes);
        for (number, line) in (1..)
            .zip(crate::system::text::without_bom(&text).lines())
            .filter(|(_, line)| !line.trim().is_empty())
        {
            match serde_json::from_str(line) {
                Ok(record) => parsed.records.push(record),
                Err(_) => parsed.broken.push((number, line.to_owned())),
            }
        }
        parsed
    }

    /// When forced, insta records a match twice: as a pass, and as a value to write. The two are no conflict.
    pub(super) fn drop_passes_of_rewrites(&mut self) {
        let is_rewrite = |record: &&Record| {
            record.new_value().map(squeezed) == Some(squeezed(record.old_value()))
        };
        let lines: HashSet<_> = self
            .records
            .iter()
            .filter(is_rewrite)
            .map(|record| record.line)
            .collect();
        self.records
            .retain(|record| record.new.is_some() || !lines.contains(&record.line));
    }

    /// `None` when the file has no reason to exist.
    pub(super) fn to_bytes(&self) -> Option<Vec<u8>> {
        let records = self
            .records
            .iter()
            .filter_map(|record| serde_json::to_string(record).ok());
        let lines = self
            .broken
            .iter()
            .map(|(_, line)| line.clone())
            .chain(records)
            .flat_map(|line| (line + "\n").into_bytes());
        (!self.broken.is_empty() || self.records.iter().any(|record| record.new.is_some()))
            .then(|| lines.collect())
    }
}
