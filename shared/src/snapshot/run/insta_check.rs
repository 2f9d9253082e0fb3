//! The check that sets insta's variables for each test process, and reads back what it referred to.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::TestRun;
use crate::build::Protocol;
use crate::harness::{Check, Launch, Outcome, Probe, Status, Subject};
use crate::snapshot::Update;
use crate::snapshot::records::run_id;
use crate::system::{Result, files, limits, paths};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Mismatches are written down and tests pass. Doctests fail, because some of their mismatches leave no file.
    Collect,
    /// Doctests pass too, so that all the mismatches of one are written down.
    CollectAll,
    /// Nothing is written down, and a test fails at its first mismatch.
    Strict,
}

/// A process whose results count.
pub(super) struct Process {
    pub(super) suite: Option<String>,
    /// Where it ran one test alone.
    pub(super) test: Option<String>,
    pub(super) run_id: String,
    /// One for each assertion with a file, in order.
    pub(super) references: Vec<PathBuf>,
}

#[derive(Default)]
pub(super) struct Seen {
    pub(super) processes: Vec<Process>,
    /// The attempts that were retried.
    pub(super) discarded: Vec<Process>,
    /// The suites with a doctest that stopped at a mismatch which was written down.
    pub(super) stopped_doctests: Vec<String>,
    /// For each test that failed by a mismatch, the name of the snapshot and what to tell the user.
    pub(super) mismatches: Vec<(String, String)>,
    pub(super) unrepairable: Vec<String>,
    pub(super) failed_by_mismatch: usize,
}

pub(super) struct InstaCheck<'a> {
    run: &'a TestRun<'a>,
    mode: Mode,
    folder: PathBuf,
    seen: Mutex<Seen>,
}

impl<'a> InstaCheck<'a> {
    pub(super) fn new(run: &'a TestRun<'a>, mode: Mode) -> Result<Self> {
        Ok(Self {
            run,
            mode,
            folder: run.session.scratch.work("references")?,
            seen: Mutex::default(),
        })
    }

    pub(super) fn into_seen(self) -> Seen {
        self.seen
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set_variables(&self, command: &mut Command, may_fail: bool, references: &Path) {
        let options = self.run.options;
        let forces = options.update == Update::Force && self.mode != Mode::Strict;
        let knows_force = self.insta_minor().is_none_or(|minor| minor >= 41);
        let update = if self.mode == Mode::Strict {
            "no"
        } else if forces && knows_force {
            "force"
        } else {
            "new"
        };
        let old_force = if forces && !knows_force { "1" } else { "0" };
        command
            .env("INSTA_UPDATE", update)
            .env("INSTA_FORCE_PASS", if may_fail { "0" } else { "1" });
        command
            .env("INSTA_FORCE_UPDATE_SNAPSHOTS", old_force)
            .env_remove("INSTA_FORCE_UPDATE")
            .env_remove("INSTA_PENDING_DIR");
        command
            .env("INSTA_OUTPUT", if may_fail { "diff" } else { "none" })
            .env("INSTA_SNAPSHOT_REFERENCES_FILE", references);
        command.envs(
            options
                .require_full_match
                .then_some(("INSTA_REQUIRE_FULL_MATCH", "1")),
        );
        command.envs(
            (!options.glob_filter.is_empty())
                .then(|| ("INSTA_GLOB_FILTER", options.glob_filter.join(";"))),
        );
    }

    /// The 49 of insta 1.49.
    fn insta_minor(&self) -> Option<u32> {
        let ids = self
            .run
            .build
            .artifacts
            .iter()
            .filter(|artifact| artifact.target.name == "insta");
        ids.filter_map(|artifact| {
            artifact
                .package_id
                .repr
                .rsplit(['@', '#'])
                .next()?
                .split('.')
                .nth(1)?
                .parse()
                .ok()
        })
        .min()
    }

    /// For a runner that starts the tests itself.
    pub(super) fn around<T>(
        &self,
        command: &mut Command,
        run: impl FnOnce(&mut Command) -> T,
    ) -> T {
        let references = self.folder.join("all");
        self.set_variables(command, false, &references);
        let result = run(command);
        self.seen().processes.push(Process {
            suite: None,
            test: None,
            run_id: String::new(),
            references: read_references(&references),
        });
        result
    }
}

impl Check for InstaCheck<'_> {
    fn prepare<'a>(
        &'a self,
        subject: Subject<'a>,
        launch: &mut Launch,
    ) -> Result<Box<dyn Probe + 'a>> {
        let may_fail = self.mode == Mode::Strict
            || self.mode == Mode::Collect && subject.suite.protocol == Protocol::Rustdoc;
        let references = self.folder.join(launch.number.to_string());
        self.set_variables(&mut launch.command, may_fail, &references);
        launch.ours.push(references.clone());
        // It saves a `cargo metadata` in each process. Given to the build too, it would recompile the tests.
        launch.suggest("INSTA_WORKSPACE_ROOT", &self.run.snapshots.workspace.root);
        // An id of its own says which process wrote an inline record. They are made one when the run is over.
        let run_id = format!("{}.{}", run_id(self.run.session.began), launch.number);
        launch.command.env("NEXTEST_RUN_ID", &run_id);
        Ok(Box::new(Watched {
            check: self,
            subject,
            may_fail,
            references,
            run_id,
            counts: false,
        }))
    }
}

struct Watched<'a> {
    check: &'a InstaCheck<'a>,
    subject: Subject<'a>,
    may_fail: bool,
    references: PathBuf,
    run_id: String,
    counts: bool,
}

impl Probe for Watched<'_> {
    fn amend(&mut self, outcome: &mut Outcome) {
        let Some(name) = mismatch_in(&outcome.output)
            .filter(|_| self.may_fail && outcome.status == Status::Failed)
        else {
            return;
        };
        let mut seen = self.check.seen();
        let place = format!("{} {}", outcome.binary, outcome.name);
        let stored = outcome
            .output
            .lines()
            .find_map(|line| Some(line.split_once("stored new snapshot")?.1));
        let reason = match stored {
            _ if self.subject.suite.protocol != Protocol::Rustdoc => {
                "several assertions share this snapshot and want different values; give each its own name"
            }
            Some(path) if !path.contains("rustdoctest") => {
                seen.stopped_doctests.push(outcome.binary.clone());
                *outcome = Outcome {
                    status: Status::Passed,
                    reason: None,
                    output: String::new(),
                    output_file: None,
                    ..std::mem::take(outcome)
                };
                return;
            }
            Some(_) => {
                "a merged doctest's snapshot files vanish with rustdoc's folder; mark the example `standalone_crate`"
            }
            None => "insta cannot record an inline snapshot in a doctest; change the value by hand",
        };
        seen.failed_by_mismatch += 1;
        seen.unrepairable.push(format!("{place}: {reason}"));
        seen.mismatches
            .push((name.to_owned(), format!("{place}: `{name}`: {reason}")));
    }

    fn keep(mut self: Box<Self>) {
        self.counts = true;
    }
}

impl Drop for Watched<'_> {
    fn drop(&mut self) {
        let process = Process {
            suite: Some(self.subject.suite.id.clone()),
            test: self.subject.alone.map(|test| test.name.clone()),
            run_id: std::mem::take(&mut self.run_id),
            references: read_references(&self.references),
        };
        let mut seen = self.check.seen();
        if self.counts {
            seen.processes.push(process)
        } else {
            seen.discarded.push(process)
        }
    }
}

/// The name in insta's panic, unless that is for a loop or for duplicates, which are faults of the test.
fn mismatch_in(output: &str) -> Option<&str> {
    output.lines().find_map(|line| {
        let rest = line
            .split_once("snapshot assertion for '")
            .or_else(|| line.split_once("snapshot assertion from glob for '"))?
            .1;
        rest.rsplit_once("' failed in line ")
            .filter(|(_, number)| number.trim().parse::<u32>().is_ok())
            .map(|(name, _)| name)
    })
}

fn read_references(path: &Path) -> Vec<PathBuf> {
    let text = files::read_text(path, limits::SIZE_LIMIT).unwrap_or_default();
    // Threads write a path and its line feed apart, so two paths can share a line.
    let paths = text.lines().flat_map(|line| {
        line.split_inclusive(".snap/")
            .map(|part| part.strip_suffix('/').unwrap_or(part))
    });
    let rooted = paths.map(|path| Path::new(std::path::MAIN_SEPARATOR_STR).join(path));
    rooted.map(|path| paths::normalize(&path)).collect()
}
