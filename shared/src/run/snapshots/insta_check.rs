//! The check that sets insta's variables for each test process, and reads back which snapshots the
//! process referred to.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::config::Update;
use super::context::RunContext;
use super::library_variables::set_other_libraries_up;
use super::observed::{Mismatch, Observed, Process};
use super::references::read_references;
use crate::build::Protocol;
use crate::harness::{Check, Launch, Outcome, Probe, Status, Subject, TestId};
use crate::snapshot::PENDING_DIR;
use crate::system::{Result, files};

/// Insta 1.41 is the first that knows `INSTA_UPDATE=force`.
const FIRST_MINOR_WITH_FORCE: u32 = 41;

const SHARED_SNAPSHOT: &str =
    "several assertions share this snapshot and want different values; give each its own name";
const MERGED_DOCTEST: &str = "a merged doctest's snapshot files vanish with rustdoc's folder; \
    mark the example `standalone_crate`";
const INLINE_IN_DOCTEST: &str =
    "insta cannot record an inline snapshot in a doctest; change the value by hand";

/// How a run treats mismatches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Mismatches are written down and tests pass. Doctests fail, because some of their mismatches
    /// leave no file.
    Collect,
    /// Doctests pass too, so that all the mismatches of a doctest are written down.
    CollectAll,
    /// Nothing is written down, and a test fails at its first mismatch.
    Strict,
}

/// What a test of one process does at a mismatch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnMismatch {
    Fail,
    Continue,
}

/// The harness's check for snapshots. It gathers what it sees in an [`Observed`].
pub(super) struct InstaCheck<'a> {
    context: &'a RunContext<'a>,
    mode: Mode,
    /// In this folder, each process lists the snapshots that it refers to in a file of its own.
    references_folder: PathBuf,
    observed: Mutex<Observed>,
}

impl<'a> InstaCheck<'a> {
    pub(super) fn new(context: &'a RunContext<'a>, mode: Mode) -> Result<Self> {
        Ok(Self {
            context,
            mode,
            references_folder: context.session.scratch.work("references")?,
            observed: Mutex::default(),
        })
    }

    /// Observes a runner that starts the tests itself, as if it were one test process.
    pub(super) fn observe_runner<T>(
        &self,
        command: &mut Command,
        run: impl FnOnce(&mut Command) -> T,
    ) -> T {
        let references_file = self.references_folder.join("all");
        self.set_variables(command, OnMismatch::Continue, &references_file);
        let result = run(command);
        self.observed().processes.push(Process {
            suite: None,
            test: None,
            life: None,
            references: read_references(&references_file),
        });
        result
    }

    pub(super) fn into_observed(self) -> Observed {
        self.observed
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn observed(&self) -> MutexGuard<'_, Observed> {
        self.observed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set_variables(
        &self,
        command: &mut Command,
        on_mismatch: OnMismatch,
        references_file: &Path,
    ) {
        let options = self.context.options;
        command
            .env("INSTA_UPDATE", "new")
            .env("INSTA_FORCE_UPDATE_SNAPSHOTS", "0")
            .env("INSTA_SNAPSHOT_REFERENCES_FILE", references_file)
            .env_remove("INSTA_FORCE_UPDATE");
        set_other_libraries_up(self.context, command);
        match self.context.finder.pending_folder.path() {
            Some(folder) => command.env(PENDING_DIR, folder),
            None => command.env_remove(PENDING_DIR),
        };
        if self.mode == Mode::Strict {
            command.env("INSTA_UPDATE", "no");
        } else if options.update == Update::Force {
            if self.context.insta_is_at_least(FIRST_MINOR_WITH_FORCE) {
                command.env("INSTA_UPDATE", "force");
            } else {
                command.env("INSTA_FORCE_UPDATE_SNAPSHOTS", "1");
            }
        }
        match on_mismatch {
            OnMismatch::Fail => command
                .env("INSTA_FORCE_PASS", "0")
                .env("INSTA_OUTPUT", "diff"),
            OnMismatch::Continue => command
                .env("INSTA_FORCE_PASS", "1")
                .env("INSTA_OUTPUT", "none"),
        };
        if options.require_full_match {
            command.env("INSTA_REQUIRE_FULL_MATCH", "1");
        }
        if !options.glob_filter.is_empty() {
            command.env("INSTA_GLOB_FILTER", options.glob_filter.join(";"));
        }
    }
}

impl Check for InstaCheck<'_> {
    fn prepare<'a>(
        &'a self,
        subject: Subject<'a>,
        launch: &mut Launch,
    ) -> Result<Box<dyn Probe + 'a>> {
        let session = self.context.session;
        let on_mismatch = match self.mode {
            Mode::Strict => OnMismatch::Fail,
            Mode::Collect if subject.suite.protocol == Protocol::Rustdoc => OnMismatch::Fail,
            Mode::Collect | Mode::CollectAll => OnMismatch::Continue,
        };
        let references_file = self.references_folder.join(launch.number.to_string());
        self.set_variables(&mut launch.command, on_mismatch, &references_file);
        launch.our_paths.push(references_file.clone());
        if let Some(folder) = self.context.finder.pending_folder.path() {
            // A guard lets a test write in the folder, but not make the folders above it.
            files::create_folder(folder)?;
            launch.our_paths.push(folder.to_owned());
        }

        // This saves a `cargo metadata` in each process. If the build had the variable too, cargo
        // would compile the tests again.
        launch.set_default_env("INSTA_WORKSPACE_ROOT", &session.workspace.root);

        // If nextest started us, insta would give its id to the records of every process and run.
        launch.command.env_remove("NEXTEST_RUN_ID");

        Ok(Box::new(InstaProbe {
            check: self,
            subject,
            on_mismatch,
            references_file,
            began: SystemTime::now(),
            is_kept: false,
        }))
    }
}

/// Watches one process, and adds it to the check's observations when it is dropped.
struct InstaProbe<'a> {
    check: &'a InstaCheck<'a>,
    subject: Subject<'a>,
    on_mismatch: OnMismatch,
    references_file: PathBuf,
    began: SystemTime,
    /// Whether the results count. They do not if the test is tried again.
    is_kept: bool,
}

impl Probe for InstaProbe<'_> {
    fn amend(&mut self, outcome: &mut Outcome) {
        if self.on_mismatch != OnMismatch::Fail || outcome.status != Status::Failed {
            return;
        }
        let Some(snapshot) = mismatched_snapshot(&outcome.output) else {
            return;
        };
        let reason = if self.subject.suite.protocol == Protocol::Rustdoc {
            why_doctest_left_no_file(&outcome.output)
        } else {
            Some(SHARED_SNAPSHOT)
        };

        let mut observed = self.check.observed();
        if let Some(reason) = reason {
            observed.mismatches.push(Mismatch {
                test: TestId {
                    binary: outcome.binary.clone(),
                    name: outcome.name.clone(),
                },
                snapshot: snapshot.to_owned(),
                reason,
            });
        } else {
            // The mismatch is written down, so the doctest passes as any other test would.
            observed.stopped_doctests.push(outcome.binary.clone());
            outcome.status = Status::Passed;
            outcome.reason = None;
            outcome.output = String::new();
            outcome.output_file = None;
        }
    }

    fn keep(mut self: Box<Self>) {
        self.is_kept = true;
    }
}

impl Drop for InstaProbe<'_> {
    fn drop(&mut self) {
        // Insta records no inline value in a doctest.
        let writes_records = self.subject.suite.protocol != Protocol::Rustdoc;
        let process = Process {
            suite: Some(self.subject.suite.id.clone()),
            test: self.subject.alone.map(|test| test.name.clone()),
            life: writes_records.then(|| self.began..=SystemTime::now()),
            references: read_references(&self.references_file),
        };
        let mut observed = self.check.observed();
        if self.is_kept {
            observed.processes.push(process);
        } else {
            observed.discarded.push(process);
        }
    }
}

/// The name of the snapshot in insta's panic for a mismatch.
///
/// Insta's panics for a loop and for duplicates give `None`, as those are faults of the test.
fn mismatched_snapshot(output: &str) -> Option<&str> {
    output.lines().find_map(|line| {
        let (_, rest) = line
            .split_once("snapshot assertion for '")
            .or_else(|| line.split_once("snapshot assertion from glob for '"))?;
        let (name, line_number) = rest.rsplit_once("' failed in line ")?;
        line_number.trim().parse::<u32>().is_ok().then_some(name)
    })
}

/// The reason why a doctest's mismatch left no pending file, or `None` if it left one.
fn why_doctest_left_no_file(output: &str) -> Option<&'static str> {
    let stored = output
        .lines()
        .find_map(|line| line.split_once("stored new snapshot"));
    match stored {
        None => Some(INLINE_IN_DOCTEST),
        Some((_, path)) if path.contains("rustdoctest") => Some(MERGED_DOCTEST),
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_panic_for_a_mismatch_names_a_snapshot() {
        #[track_caller]
        fn check(output: &str, expected: Option<&str>) {
            assert_eq!(mismatched_snapshot(output), expected);
        }
        check("snapshot assertion for 'a' failed in line 3", Some("a"));
        check(
            "snapshot assertion from glob for 'a' failed in line 3",
            Some("a"),
        );
        check(
            "snapshot assertion for 'a' failed in line 3. Result differs",
            None,
        );
        check("assertion failed", None);
    }

    #[test]
    fn a_doctests_output_shows_whether_its_mismatch_was_written_down() {
        #[track_caller]
        fn check(output: &str, expected: Option<&str>) {
            assert_eq!(why_doctest_left_no_file(output), expected);
        }
        check("stored new snapshot src/a.snap.new", None);
        check(
            "stored new snapshot rustdoctest1/a.snap.new",
            Some(MERGED_DOCTEST),
        );
        check("", Some(INLINE_IN_DOCTEST));
    }
}
