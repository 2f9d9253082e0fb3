//! Keeps the pending files of expect-test, snapbox and trycmd, which write none themselves.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::context::RunContext;
use super::observed::{Observed, Process};
use crate::harness::{Status, Summary, TestId};
use crate::snapshot::{
    ExpectedFile, NewFile, NewValues, Record, Records, SnapshotKind, records_of, run_id,
    write_or_remove,
};
use crate::system::{Result, files, paths};

/// These libraries leave no sign of a match, so a value is dropped when its test has run again.
pub(super) fn forget_earlier_values(context: &RunContext<'_>, summary: &Summary) -> Result<()> {
    let ran = summary
        .statuses
        .iter()
        .filter(|it| *it.1 != Status::Ignored);
    let ran: HashSet<_> = ran.map(|(test, _)| test.to_string()).collect();
    for path in context.finder.all_pending_files() {
        // A file that cannot be read is reported later, when the pending snapshots are read.
        let bytes = files::read(&path).unwrap_or_default();
        if SnapshotKind::of_pending(&path) == SnapshotKind::Inline {
            let mut file = Records::parse(&bytes);
            let count = file.records.len();
            file.records.retain(|record| {
                record
                    .test_of_other_library()
                    .is_none_or(|test| !ran.contains(test))
            });
            if file.records.len() < count {
                write_or_remove(&path, file.to_bytes().as_deref())?;
            }
        } else if ExpectedFile::parse(&path, &bytes).is_some_and(|it| ran.contains(it.test)) {
            files::remove(&path)?;
        }
    }
    Ok(())
}

/// Puts the new values of all tests into pending files.
pub(super) struct PendingWriter<'a> {
    context: &'a RunContext<'a>,
    /// The time in the latest run id. Each test gets an id of its own, as each process does from insta.
    run_time: SystemTime,
    /// The records for each pending file.
    records: BTreeMap<PathBuf, Vec<Record>>,
    /// The value that each file has been given so far.
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl<'a> PendingWriter<'a> {
    pub(super) fn new(context: &'a RunContext<'a>) -> Self {
        Self {
            context,
            run_time: SystemTime::now(),
            records: BTreeMap::new(),
            files: BTreeMap::new(),
        }
    }

    /// Adds one test's values, and says what keeps them from settling its mismatch, if anything.
    pub(super) fn add(
        &mut self,
        test: &TestId,
        values: NewValues,
        observed: &mut Observed,
    ) -> Result<Option<String>> {
        let root = &self.context.session.workspace.root;
        let pending_folder = self.context.finder.pending_folder;
        let mut problem = None;
        if let Some(path) = values.garbled.first() {
            let path = paths::with_slashes(path);
            problem = Some(format!(
                "a literal in {path} is used twice or comes from a macro; change it by hand"
            ));
        } else if let Some(path) = values.outside.first() {
            problem = Some(format!(
                "its file {} is outside the workspace",
                path.display()
            ));
        } else if values.inline.is_empty() && values.files.is_empty() {
            problem = Some("gave no other value when it was run again".to_owned());
        }

        self.run_time += Duration::from_micros(1);
        let run = run_id(self.run_time);
        observed.tests_by_run_id.insert(run.clone(), test.clone());
        for (source, mut record) in values.inline {
            record.run_id = run.clone();
            let pending = pending_folder.place(&records_of(&root.join(source)));
            self.records.entry(pending).or_default().push(record);
        }
        for NewFile {
            path,
            replaces,
            value,
        } in values.files
        {
            if *self.files.entry(path.clone()).or_insert(value.clone()) != value {
                let path = paths::with_slashes(&path);
                problem = Some(format!("another test wants another value in {path}"));
                continue;
            }
            let target = root.join(path);
            let name = test.to_string();
            let file = ExpectedFile {
                test: &name,
                replaces: Some(&replaces),
                value: &value,
            };
            let pending = pending_folder.place(&ExpectedFile::pending_path(&target));
            files::write_file(&pending, &file.to_bytes())?;
            observed.processes.push(Process {
                suite: Some(test.binary.clone()),
                test: Some(test.name.clone()),
                life: None,
                references: vec![ExpectedFile::reference(&target)],
            });
        }
        Ok(problem)
    }

    pub(super) fn write_records(self) -> Result<()> {
        for (path, records) in self.records {
            let mut file = Records::parse(&files::read_if_present(&path)?.unwrap_or_default());
            file.records.extend(records);
            write_or_remove(&path, file.to_bytes().as_deref())?;
        }
        Ok(())
    }
}
