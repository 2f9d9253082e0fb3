//! Makes the mismatches of the library expect-test pending, as insta's are.
//!
//! The first run lets a test stop at its first mismatch. Each such test then runs again alone, with
//! the library set to overwrite a mirror of the sources.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use super::context::RunContext;
use super::insta_check::{InstaCheck, Mode};
use super::observed::{Observed, Process};
use super::reruns::Reruns;
use crate::build::Protocol;
use crate::harness::{
    Check, Launch, Outcome, Probe, Settings, Silent, Status, Subject, Summary, TestId,
};
use crate::snapshot::{
    ExpectedFile, NewValues, Originals, Record, Records, SnapshotKind, records_of, run_id,
    write_or_remove,
};
use crate::system::{Result, files, paths, text};

/// While this is set, the library overwrites what does not match.
const UPDATE_EXPECT: &str = "UPDATE_EXPECT";

/// The library finds its files from the folder that this names.
const WORKSPACE_DIR: &str = "CARGO_WORKSPACE_DIR";
const FIRST_MINOR_WITH_WORKSPACE_DIR: u32 = 4;

/// The check of the first run, which notes the tests that stop at a mismatch.
pub(super) struct ExpectCheck<'a> {
    context: &'a RunContext<'a>,
    /// They are read at the first mismatch, and are `None` if no mirror is safe.
    originals: OnceLock<Option<Originals>>,
    stopped: Mutex<BTreeSet<TestId>>,
}

impl<'a> ExpectCheck<'a> {
    pub(super) fn new(context: &'a RunContext<'a>) -> Self {
        Self {
            context,
            originals: OnceLock::new(),
            stopped: Mutex::default(),
        }
    }

    fn originals(&self) -> Option<&Originals> {
        let context = self.context;
        let read = || {
            if !context.is_at_least("expect_test", FIRST_MINOR_WITH_WORKSPACE_DIR) {
                return Err("its version is below 1.4".to_owned());
            }
            Originals::read(&context.session.workspace.root, context.sources())
        };
        let warn = |reason: &String| {
            context.session.host.warn(&format!(
                "expect-test might write in place, so its mismatches stay failures: {reason}"
            ));
        };
        let originals = self.originals.get_or_init(|| read().inspect_err(warn).ok());
        originals.as_ref()
    }

    /// Replaces what was pending from the tests that ran with what they give now.
    pub(super) fn collect(
        &self,
        reruns: &Reruns<'_>,
        summary: &mut Summary,
        observed: &mut Observed,
    ) -> Result<()> {
        if !self.context.builds("expect_test") {
            return Ok(());
        }
        forget_earlier_values(self.context, summary)?;
        let stopped = mem::take(&mut *locked(&self.stopped));
        let Some(Some(originals)) = self.originals.get() else {
            return Ok(());
        };

        let mut results = rerun_in_mirrors(reruns, originals, &stopped, observed)?;
        let mut writer = PendingWriter::new(self.context);
        for test in stopped {
            let Rerun { values, failure } = results.remove(&test).unwrap_or_default();
            let problem = writer.add(&test, values.transpose()?.unwrap_or_default(), observed)?;
            if let Some(problem) = failure.or(problem) {
                let host = self.context.session.host;
                host.warn(&format!(
                    "{test} has a mismatch of expect-test, and {problem}"
                ));
                summary.statuses.insert(test, Status::Failed);
                observed.failed_in_rerun = true;
            }
        }
        writer.write_records()
    }
}

impl Check for ExpectCheck<'_> {
    fn prepare<'a>(&'a self, subject: Subject<'a>, _: &mut Launch) -> Result<Box<dyn Probe + 'a>> {
        if subject.suite.protocol == Protocol::Rustdoc || !self.context.builds("expect_test") {
            return Ok(Box::new(()));
        }
        Ok(Box::new(self))
    }
}

impl Probe for &ExpectCheck<'_> {
    fn amend(&mut self, outcome: &mut Outcome) {
        let is_mismatch = outcome.status == Status::Failed
            && outcome.violations.is_empty()
            && has_mismatch_in_relative_file(&outcome.output);
        if is_mismatch && self.originals().is_some() {
            locked(&self.stopped).insert(test_of(outcome));
            outcome.status = Status::Passed;
            outcome.reason = None;
            outcome.output = String::new();
            outcome.output_file = None;
        }
    }
}

fn has_mismatch_in_relative_file(output: &str) -> bool {
    let output = text::plain_output(output);
    let report = output.split_once("error: expect test failed");
    let place = report.and_then(|(_, rest)| rest.trim_start().strip_prefix("--> "));
    place.is_some_and(|place| !Path::new(place).has_root())
}

fn test_of(outcome: &Outcome) -> TestId {
    TestId {
        binary: outcome.binary.clone(),
        name: outcome.name.clone(),
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What came of one test's run in a mirror.
#[derive(Default)]
struct Rerun {
    values: Option<Result<NewValues>>,
    failure: Option<String>,
}

fn rerun_in_mirrors(
    reruns: &Reruns<'_>,
    originals: &Originals,
    tests: &BTreeSet<TestId>,
    observed: &mut Observed,
) -> Result<BTreeMap<TestId, Rerun>> {
    let context = reruns.context;
    let insta = InstaCheck::new(context, Mode::CollectAll)?;
    let mirrors = MirrorCheck {
        originals,
        folder: context.session.scratch.work("mirrors")?,
        results: Mutex::default(),
    };
    let mut harness = context.session.tests(context.tests);
    harness.settings = Settings {
        isolate: true,
        timeout: harness.settings.timeout,
        ..Settings::default()
    };
    let mut checks: Vec<&dyn Check> = reruns.other_checks.to_vec();
    checks.push(&insta);
    checks.push(&mirrors);
    harness.run(&reruns.listings_of(tests), &checks, &mut Silent)?;
    observed.processes.extend(insta.into_observed().processes);
    let results = mem::take(&mut *locked(&mirrors.results));
    Ok(results)
}

/// Gives each process a mirror of its own.
struct MirrorCheck<'a> {
    originals: &'a Originals,
    folder: PathBuf,
    results: Mutex<BTreeMap<TestId, Rerun>>,
}

impl Check for MirrorCheck<'_> {
    fn prepare<'a>(&'a self, _: Subject<'a>, launch: &mut Launch) -> Result<Box<dyn Probe + 'a>> {
        let mirror = self.folder.join(launch.number.to_string());
        self.originals.copy_to(&mirror)?;
        launch.set_output_env(WORKSPACE_DIR, &mirror, &mirror);
        launch.command.env(UPDATE_EXPECT, "1");
        Ok(Box::new(MirrorProbe {
            check: self,
            mirror,
        }))
    }
}

struct MirrorProbe<'a> {
    check: &'a MirrorCheck<'a>,
    mirror: PathBuf,
}

impl Probe for MirrorProbe<'_> {
    fn amend(&mut self, outcome: &mut Outcome) {
        let test = test_of(outcome);
        let output = text::plain_output(&outcome.output);
        let rerun = Rerun {
            values: Some(
                self.check
                    .originals
                    .compare(&self.mirror, &test.to_string()),
            ),
            failure: (outcome.status.fails_run())
                .then(|| format!("failed when it was run past it:\n{}", output.trim_end())),
        };
        locked(&self.check.results).insert(test, rerun);
    }
}

impl Drop for MirrorProbe<'_> {
    fn drop(&mut self) {
        // What is left goes with the rest of the run's scratch files.
        _ = files::remove(&self.mirror);
    }
}

/// The library leaves no sign of a match, so a value is dropped when its test has run again.
fn forget_earlier_values(context: &RunContext<'_>, summary: &Summary) -> Result<()> {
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
            file.records
                .retain(|record| record.expect_test().is_none_or(|test| !ran.contains(test)));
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
struct PendingWriter<'a> {
    context: &'a RunContext<'a>,
    /// The records for each pending file.
    records: BTreeMap<PathBuf, Vec<Record>>,
    /// The value that each file has been given so far.
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl<'a> PendingWriter<'a> {
    fn new(context: &'a RunContext<'a>) -> Self {
        Self {
            context,
            records: BTreeMap::new(),
            files: BTreeMap::new(),
        }
    }

    /// Adds one test's values, and says what keeps them from settling its mismatch, if anything.
    fn add(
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
        } else if values.inline.is_empty() && values.files.is_empty() {
            problem = Some("gave no other value when it was run again".to_owned());
        }

        for (source, record) in values.inline {
            let pending = pending_folder.place(&records_of(&root.join(source)));
            self.records.entry(pending).or_default().push(record);
        }
        for (path, value) in values.files {
            if *self.files.entry(path.clone()).or_insert(value.clone()) != value {
                let path = paths::with_slashes(&path);
                problem = Some(format!("another test wants another value in {path}"));
                continue;
            }
            let target = root.join(path);
            let name = test.to_string();
            let file = ExpectedFile {
                test: &name,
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

    fn write_records(self) -> Result<()> {
        let run = run_id(SystemTime::now());
        for (path, records) in self.records {
            let mut file = Records::parse(&files::read_if_present(&path)?.unwrap_or_default());
            for mut record in records {
                record.run_id = run.clone();
                file.records.push(record);
            }
            write_or_remove(&path, file.to_bytes().as_deref())?;
        }
        Ok(())
    }
}
