//! Gives each test process a folder for its profiles, and adds them up when the process ends.
//!
//! The counters also show whether a test took too many steps, or executed no assertion.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::instrumented_build::InstrumentedBuild;
use crate::build::{KEEP_DOCTESTS, Protocol, Suite, direct_profiles};
use crate::harness::{
    Check, Launch, Limit, Outcome, Overrun, Probe, Status, Subject, TestId, Violation,
};
use crate::profiles::{AssertionChecker, CounterSums};
use crate::run::options::HarnessOptions;
use crate::system::{Error, Result, files};

/// The check that collects the counters of every test process.
pub(crate) struct ProfileCollector<'a> {
    built: &'a InstrumentedBuild<'a>,
    doctest_folder: PathBuf,
    max_steps: Option<u64>,
    assertions: Option<&'a AssertionChecker<'a>>,
    keeps_each: bool,
    gathered: Mutex<Gathered>,
}

/// The counters of the processes that have ended.
#[derive(Default)]
pub(crate) struct Gathered {
    /// The sum of all of them.
    pub(crate) total: CounterSums,
    /// The counters of each test, if [`ProfileCollector::keeping_each_test`] asked for them. Doctests share
    /// their folder, so they are all under the name of their listing.
    pub(crate) by_test: HashMap<TestId, CounterSums>,
    /// The last error in reading profiles, which [`ProfileCollector::finish`] returns.
    error: Option<Error>,
}

impl<'a> ProfileCollector<'a> {
    /// Starts collecting, and removes the loose profiles of earlier runs.
    ///
    /// With `assertions`, a test that executes no assertion is invalid.
    pub(crate) fn new(
        built: &'a InstrumentedBuild<'a>,
        options: &HarnessOptions,
        assertions: Option<&'a AssertionChecker<'a>>,
    ) -> Result<Self> {
        files::empty_folder(&built.instrumented.loose_profiles())?;
        Ok(Self {
            built,
            doctest_folder: built.doctest_folder()?,
            max_steps: options.max_steps,
            assertions,
            keeps_each: false,
            gathered: Mutex::default(),
        })
    }

    /// Keeps what each test ran, besides the sum.
    pub(crate) fn keeping_each_test(self) -> Self {
        Self {
            keeps_each: true,
            ..self
        }
    }

    /// Takes all that has been collected.
    pub(crate) fn finish(&self) -> Result<Gathered> {
        let gathered = std::mem::take(&mut *self.gathered());
        match gathered.error {
            Some(error) => Err(error),
            None => Ok(gathered),
        }
    }

    fn gathered(&self) -> MutexGuard<'_, Gathered> {
        self.gathered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds the counters of a process that has ended.
    fn add(&self, subject: Subject<'_>, mut sums: CounterSums) {
        let suite = subject.suite;
        if sums.profiles_found == 0 && suite.protocol != Protocol::Rustdoc {
            sums.losses.insert(format!(
                "{} left no profile, so what it ran is not counted",
                suite.id
            ));
        }
        let mut gathered = self.gathered();
        if self.keeps_each {
            let id = match subject.alone {
                Some(test) => TestId::new(suite, test),
                None => TestId {
                    binary: suite.id.clone(),
                    name: suite.name_as_one_test().to_owned(),
                },
            };
            gathered.by_test.entry(id).or_default().add(sums.clone());
        }
        gathered.total.add(sums);
    }

    fn uses_trybuild(&self, suite: &Suite) -> bool {
        let mut packages = self.built.session.workspace.packages.iter();
        packages.any(|package| package.name == suite.package && package.depends_on("trybuild"))
    }

    /// The overrun of a test that has taken this many steps, if they are too many.
    fn too_many_steps(&self, steps: u64) -> Option<Overrun> {
        let limit = self.max_steps?;
        if steps <= limit {
            return None;
        }
        Some(Overrun {
            limit: Limit::Steps,
            reason: format!("steps: reached {steps}, and the limit is {limit}"),
        })
    }
}

impl Check for ProfileCollector<'_> {
    fn prepare<'a>(
        &'a self,
        subject: Subject<'a>,
        launch: &mut Launch,
    ) -> Result<Box<dyn Probe + 'a>> {
        let session = self.built.session;
        let instrumented = self.built.instrumented;
        let parent = if subject.alone.is_some() {
            session.scratch.quick("profiles")?
        } else {
            session.scratch.work("profiles")?
        };
        let folder = parent.join(launch.number.to_string());
        direct_profiles(&mut launch.command, &instrumented.pattern_in(&folder));
        launch.our_paths.push(folder.clone());
        launch.our_paths.push(instrumented.loose_profiles());
        if subject.suite.protocol == Protocol::Rustdoc {
            launch.set_output_env(KEEP_DOCTESTS, &self.doctest_folder, &self.doctest_folder);
        }
        // Trybuild compiles this workspace's code. Any other test that starts cargo builds a
        // project of its own, and so gets the user's environment.
        if self.uses_trybuild(subject.suite) {
            let variables = instrumented.cargo_env(session.workspace, &session.toolchain);
            launch.command.envs(variables);
        }
        Ok(Box::new(ProcessProfiles {
            collector: self,
            subject,
            folder,
            final_sums: None,
        }))
    }
}

/// The profiles of one test process and its children. Dropping this removes them.
struct ProcessProfiles<'a> {
    collector: &'a ProfileCollector<'a>,
    subject: Subject<'a>,
    folder: PathBuf,
    /// The counters, once they have been read after the test's end.
    final_sums: Option<CounterSums>,
}

impl Probe for ProcessProfiles<'_> {
    fn check_limit(&mut self) -> Option<Overrun> {
        // Without a limit, there is no reason to read anything.
        self.collector.max_steps?;
        // The counters are mapped into the files, so they can be read while the test runs.
        let sums = CounterSums::read(&self.folder).ok()?;
        self.collector.too_many_steps(sums.steps())
    }

    fn amend(&mut self, outcome: &mut Outcome) {
        let Some(test) = self.subject.alone else {
            return;
        };
        // `keep` reads the folder again, and reports the error.
        let Ok(sums) = CounterSums::read(&self.folder) else {
            return;
        };
        let steps = sums.steps();
        outcome.steps = Some(steps);
        // The final sum is checked too, so that the verdict does not depend on when we polled.
        if let Some(overrun) = self.collector.too_many_steps(steps) {
            outcome.record_limit(overrun.limit, overrun.reason);
        }
        if outcome.status == Status::Passed
            && let Some(assertions) = self.collector.assertions
            && assertions.asserted_nothing(test, &sums)
        {
            outcome.violate(Violation {
                status: Status::Invalid,
                reason: "it executed no assertion".to_owned(),
            });
        }
        self.final_sums = Some(sums);
    }

    fn keep(mut self: Box<Self>) {
        let sums = match self.final_sums.take() {
            Some(sums) => Ok(sums),
            None => CounterSums::read(&self.folder),
        };
        match sums {
            Ok(sums) => self.collector.add(self.subject, sums),
            Err(error) => self.collector.gathered().error = Some(error),
        }
    }
}

impl Drop for ProcessProfiles<'_> {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.folder);
    }
}
