//! Works out which process wrote each inline record.
//!
//! Insta's run id is the time at which a process made its first record, so the writer is one of the
//! processes that were alive then. Among tests that ran side by side, the name in a record tells.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::SystemTime;

use super::backup::Backup;
use super::context::RunContext;
use super::observed::{Observed, Process};
use crate::harness::TestId;
use crate::snapshot::{Record, Records, SnapshotKind};
use crate::system::files;

/// The records that have one run id, and the processes that may have written them.
#[derive(Default)]
struct Run<'a> {
    /// The mismatches, which have names.
    mismatches: Vec<Record>,
    /// Whether any record is on the line of a mismatch. Other passes change nothing.
    matters: bool,
    /// The possible writers whose results count.
    kept: Vec<&'a Process>,
    /// The possible writers whose tests were run again.
    discarded: Vec<&'a Process>,
}

/// The possible writers of the inline records that are new since a backup, by run id.
#[derive(Default)]
pub(super) struct Writers<'a> {
    runs: HashMap<String, Run<'a>>,
}

impl<'a> Writers<'a> {
    /// Reads the records, unless nothing in the run depends on who wrote them.
    pub(super) fn find(
        context: &RunContext<'_>,
        observed: &'a Observed,
        backup: &Backup<'_>,
    ) -> Self {
        let ran_again = |process: &Process| process.test.is_some();
        let asks_who = context.options.why.is_some() || context.options.affected;
        if !asks_who && !observed.discarded.iter().any(ran_again) {
            return Self::default();
        }
        let mut paths = context.finder.walked_pending_files();
        paths.extend(context.reachable_pending_files(observed));
        paths.retain(|path| SnapshotKind::of_pending(path) == SnapshotKind::Inline);

        let mut new_records = Vec::new();
        for path in paths {
            // A file that cannot be read is reported later, when the pending snapshots are read.
            let mut records = Records::parse(&files::read(&path).unwrap_or_default()).records;
            let earlier = backup.run_ids_in(&path);
            records.retain(|record| !earlier.contains(&record.run_id));
            new_records.push(records);
        }
        Self::new(new_records, observed)
    }

    fn new(files: Vec<Vec<Record>>, observed: &'a Observed) -> Self {
        let mut runs: HashMap<String, Run<'a>> = HashMap::new();
        let mut ids_by_time: BTreeMap<SystemTime, String> = BTreeMap::new();
        for records in files {
            let mismatches = records.iter().filter(|record| record.is_mismatch());
            let failed_lines: HashSet<_> = mismatches.map(|record| record.line).collect();
            for record in records {
                let Some(time) = record.time() else {
                    continue;
                };
                ids_by_time.insert(time, record.run_id.clone());
                let run = runs.entry(record.run_id.clone()).or_default();
                run.matters |= failed_lines.contains(&record.line);
                if record.is_mismatch() {
                    run.mismatches.push(record);
                }
            }
        }

        let ids_during = |process: &Process| {
            let life = process.life.clone().filter(|life| !life.is_empty());
            life.into_iter().flat_map(|life| ids_by_time.range(life))
        };
        for process in &observed.processes {
            for (_, id) in ids_during(process) {
                runs.entry(id.clone()).or_default().kept.push(process);
            }
        }
        // A discarded process with no test of its own only listed the tests.
        for process in observed.discarded.iter().filter(|it| it.test.is_some()) {
            for (_, id) in ids_during(process) {
                runs.entry(id.clone()).or_default().discarded.push(process);
            }
        }
        for run in runs.values_mut() {
            run.narrow_by_name();
        }
        Self { runs }
    }

    /// Whether the records with this id are surely those of a test that was run again.
    pub(super) fn is_discarded(&self, run_id: &str) -> bool {
        let run = self.runs.get(run_id);
        run.is_some_and(|run| run.kept.is_empty() && !run.discarded.is_empty())
    }

    /// The test that wrote the records with this id, if only one can have.
    pub(super) fn test_of(&self, run_id: &str) -> Option<TestId> {
        match self.runs.get(run_id)?.kept[..] {
            [only] => only.test_id(),
            _ => None,
        }
    }

    /// The tests that may have written a record which may also be that of a discarded attempt.
    pub(super) fn confused_with_discarded(&self) -> BTreeSet<TestId> {
        self.tests_where(|run| run.matters && !run.discarded.is_empty())
    }

    /// The tests that may have written a mismatch which may also be that of another test.
    pub(super) fn confused_with_each_other(&self) -> BTreeSet<TestId> {
        self.tests_where(|run| !run.mismatches.is_empty() && run.kept.len() > 1)
    }

    fn tests_where(&self, is_wanted: impl Fn(&Run<'a>) -> bool) -> BTreeSet<TestId> {
        let runs = self.runs.values().filter(|run| is_wanted(run));
        runs.flat_map(|run| &run.kept)
            .filter_map(|process| process.test_id())
            .collect()
    }
}

impl Run<'_> {
    /// If an assertion is in the function of one of the tests, that test is the writer.
    fn narrow_by_name(&mut self) {
        let is_named = |process: &&Process| {
            let test = process.test.as_deref();
            test.is_some_and(|test| self.mismatches.iter().any(|record| record.is_in(test)))
        };
        if self.kept.iter().chain(&self.discarded).any(is_named) {
            self.kept.retain(is_named);
            self.discarded.retain(is_named);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn process(test: &str, from: u64, to: u64) -> Process {
        let time = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        Process {
            suite: Some("demo".to_owned()),
            test: Some(test.to_owned()),
            life: Some(time(from)..=time(to)),
            references: Vec::new(),
        }
    }

    /// The first attempt of `flaky` runs beside `steady`, and the second after it.
    fn observed() -> Observed {
        Observed {
            processes: vec![process("m::steady", 1, 5), process("m::flaky", 6, 9)],
            discarded: vec![process("m::flaky", 2, 4)],
            ..Observed::default()
        }
    }

    fn writers<'a>(observed: &'a Observed, run_id: &str, function: &str) -> Writers<'a> {
        let record = serde_json::json!({
            "run_id": run_id,
            "line": 1,
            "new": { "snapshot": "", "module_name": "demo__m", "snapshot_name": function },
        });
        let records = vec![serde_json::from_value(record).unwrap()];
        Writers::new(vec![records], observed)
    }

    #[test]
    fn the_time_tells_the_attempts_of_a_test_apart() {
        let observed = observed();
        assert!(writers(&observed, "3-0", "flaky").is_discarded("3-0"));
        assert!(!writers(&observed, "7-0", "flaky").is_discarded("7-0"));
    }

    #[test]
    fn the_name_tells_apart_tests_that_ran_side_by_side() {
        let observed = observed();
        let writers = writers(&observed, "3-0", "steady-2");
        assert_eq!(writers.test_of("3-0").unwrap().name, "m::steady");
        assert!(writers.confused_with_discarded().is_empty());
    }

    #[test]
    fn a_record_from_a_helper_is_not_guessed() {
        let observed = observed();
        let writers = writers(&observed, "3-0", "helper");
        assert!(!writers.is_discarded("3-0"));
        assert_eq!(writers.confused_with_discarded().len(), 1);
    }
}
