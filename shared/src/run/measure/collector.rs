//! The check that gives each test process a folder for its profiles, and folds them in when it ends.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::Built;
use super::judge::AssertionChecker;
use super::tally::CounterSums;
use crate::build::{KEEP_DOCTESTS, Protocol};
use crate::harness::{Check, Launch, Outcome, Probe, Status, Subject, TestId, Violation};
use crate::run::options::HarnessOptions;
use crate::system::{Error, Result};

pub(crate) struct Collector<'a> {
    built: &'a Built<'a>,
    doctests: PathBuf,
    max_steps: Option<u64>,
    judge: Option<&'a AssertionChecker<'a>>,
    keeps_each: bool,
    gathered: Mutex<Gathered>,
}

#[derive(Default)]
pub(crate) struct Gathered {
    pub(crate) total: CounterSums,
    /// Doctests, which share their folder, are all under the name of their listing.
    pub(crate) each: HashMap<TestId, CounterSums>,
    error: Option<Error>,
}

impl<'a> Collector<'a> {
    pub(crate) fn new(
        built: &'a Built<'a>,
        options: &HarnessOptions,
        judge: Option<&'a AssertionChecker<'a>>,
    ) -> Result<Self> {
        crate::system::files::empty_folder(&built.instrumented.loose_profiles())?;
        Ok(Self {
            built,
            doctests: built.session.scratch.work("doctests")?,
            max_steps: options.max_steps,
            judge,
            keeps_each: false,
            gathered: Mutex::default(),
        })
    }

    /// Keeps what each test ran, besides the sum.
    pub(crate) fn keeping_each(self) -> Self {
        Self {
            keeps_each: true,
            ..self
        }
    }

    pub(crate) fn finish(&self) -> Result<Gathered> {
        let mut gathered =
            std::mem::take(&mut *self.gathered.lock().unwrap_or_else(PoisonError::into_inner));
        gathered.error.take().map_or(Ok(gathered), Err)
    }
}

impl Check for Collector<'_> {
    fn prepare<'a>(
        &'a self,
        subject: Subject<'a>,
        launch: &mut Launch,
    ) -> Result<Box<dyn Probe + 'a>> {
        let Built {
            session,
            instrumented,
            ..
        } = self.built;
        let profiles = if subject.alone.is_some() {
            session.scratch.quick("profiles")
        } else {
            session.scratch.work("profiles")
        };
        let folder = profiles?.join(launch.number.to_string());
        crate::build::direct_profiles(&mut launch.command, &instrumented.pattern_in(&folder));
        launch
            .ours
            .extend([folder.clone(), instrumented.loose_profiles()]);
        if subject.suite.protocol == Protocol::Rustdoc {
            launch.direct(KEEP_DOCTESTS, &self.doctests, &self.doctests);
        }
        // Any other test that starts cargo means a project of its own, and gets the user's environment.
        if session
            .workspace
            .packages
            .iter()
            .any(|package| package.name == subject.suite.package && package.depends_on("trybuild"))
        {
            launch
                .command
                .envs(instrumented.cargo_env(session.workspace, &session.toolchain));
        }
        Ok(Box::new(Profiles {
            collector: self,
            subject,
            folder,
            read: None,
        }))
    }
}

struct Profiles<'a> {
    collector: &'a Collector<'a>,
    subject: Subject<'a>,
    folder: PathBuf,
    read: Option<CounterSums>,
}

impl Profiles<'_> {
    fn past_budget(&self, steps: u64) -> Option<Violation> {
        let limit = self.collector.max_steps.filter(|&limit| steps > limit)?;
        Some(Violation::aborted(format!(
            "steps: reached {steps}, and the limit is {limit}"
        )))
    }
}

impl Probe for Profiles<'_> {
    fn poll(&mut self) -> Option<Violation> {
        // The counters are mapped into the files, so they can be read while the test runs.
        self.collector.max_steps?;
        self.past_budget(CounterSums::read(&self.folder).ok()?.steps())
    }

    fn amend(&mut self, outcome: &mut Outcome) {
        let Some(Ok(tally)) = self.subject.alone.map(|_| CounterSums::read(&self.folder)) else {
            return;
        };
        let steps = tally.steps();
        outcome.steps = Some(steps);
        // By the final sum, so that the verdict does not depend on when we looked.
        if let Some(violation) = self.past_budget(steps).filter(|_| {
            !outcome
                .violations
                .iter()
                .any(|seen| seen.starts_with("steps"))
        }) {
            outcome.violate(violation);
        }
        let judged = self
            .collector
            .judge
            .zip(self.subject.alone)
            .filter(|_| outcome.status == Status::Passed);
        if judged.is_some_and(|(judge, test)| judge.asserted_nothing(test, &tally)) {
            outcome.violate(Violation {
                status: Status::Invalid,
                reason: "it executed no assertion".to_owned(),
            });
        }
        self.read = Some(tally);
    }

    fn keep(mut self: Box<Self>) {
        let read = self
            .read
            .take()
            .map_or_else(|| CounterSums::read(&self.folder), Ok);
        let mut gathered = self
            .collector
            .gathered
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        match read {
            Ok(mut tally) => {
                let Subject { suite, alone } = self.subject;
                if tally.profiles == 0 && suite.protocol != Protocol::Rustdoc {
                    tally.losses.insert(format!(
                        "{} left no profile, so what it ran is not counted",
                        suite.id
                    ));
                }
                if self.collector.keeps_each {
                    let id = TestId {
                        binary: suite.id.clone(),
                        name: alone
                            .map_or(suite.name_as_one_test(), |test| &test.name)
                            .to_owned(),
                    };
                    gathered.each.entry(id).or_default().add(tally.clone());
                }
                gathered.total.add(tally);
            }
            Err(error) => gathered.error = Some(error),
        }
    }
}

impl Drop for Profiles<'_> {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.folder);
    }
}
