//! Gives each test process a folder for its profiles, and adds them up when the process ends.
//!
//! The counters also show whether a test took too many steps, or executed no assertion.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::doctest_sums::DoctestSums;
use super::instrumented_build::InstrumentedBuild;
use crate::build::{DOCTESTS_APART, KEEP_DOCTESTS, Protocol, Suite, direct_profiles};
use crate::harness::{
    Check, Launch, Limit, Outcome, Overrun, Probe, Status, Subject, TestId, Violation,
};
use crate::profiles::{AssertionChecker, CounterSums, ExpectedProfile, Loss};
use crate::run::options::HarnessOptions;
use crate::system::{Error, IoContext, Result, files, os, paths};

/// After this many warnings of lost profiles, the others name only the binary.
const TESTS_NAMED: usize = 10;

/// The check that collects the counters of every test process.
pub(crate) struct ProfileCollector<'a> {
    built: &'a InstrumentedBuild<'a>,
    doctest_folder: PathBuf,
    max_steps: Option<u64>,
    assertions: Option<&'a AssertionChecker<'a>>,
    keeps_each: bool,
    gathered: Mutex<Gathered>,
    /// What each test binary must leave, so that none is read twice.
    expected: Mutex<HashMap<PathBuf, ExpectedProfile>>,
}

/// The counters of the processes that have ended.
#[derive(Default)]
pub(crate) struct Gathered {
    /// The sum of all of them.
    pub(crate) total: CounterSums,
    /// The counters of each test, if [`ProfileCollector::keeping_each_test`] asked for them. Doctests whose
    /// names cannot be found are together under the name of their listing.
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
            expected: Mutex::default(),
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
    fn add(&self, subject: Subject<'_>, sums: CounterSums) {
        let suite = subject.suite;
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

    fn expected_of(&self, binary: &Path) -> ExpectedProfile {
        let mut known = self.expected.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = known.entry(binary.to_owned());
        entry.or_insert_with(|| ExpectedProfile::of(binary)).clone()
    }

    /// The warning for a process whose own counts are not among `sums`.
    fn loss_of(
        &self,
        name: &str,
        expected: &ExpectedProfile,
        sums: &CounterSums,
    ) -> Option<String> {
        let loss = expected.loss_in(sums)?;
        // A process without our variable writes among the loose profiles, which are counted too.
        let loose = CounterSums::read(&self.built.instrumented.loose_profiles());
        if loss == Loss::Damaged || !loose.is_ok_and(|loose| expected.loss_in(&loose).is_none()) {
            return Some(loss.warning(name));
        }
        let needs_own_counts = self.max_steps.is_some() || self.assertions.is_some();
        needs_own_counts.then(|| format!(
            "the steps and assertions of {name} are unknown: a runner may have cleared its environment"
        ))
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
        let mut doctests = None;
        if subject.suite.protocol == Protocol::Rustdoc {
            let parent = session.scratch.work("running-doctests")?;
            let own = parent.join(launch.number.to_string());
            files::empty_folder(&own)?;
            launch.set_output_env(KEEP_DOCTESTS, &own, &own);
            doctests = Some(own);
            if self.keeps_each {
                launch.command.env(DOCTESTS_APART, "1");
            }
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
            doctests,
            doctest_names: Vec::new(),
            named_doctests: HashMap::new(),
            final_sums: None,
        }))
    }
}

/// The profiles of one test process and its children. Dropping this removes them.
struct ProcessProfiles<'a> {
    collector: &'a ProfileCollector<'a>,
    subject: Subject<'a>,
    folder: PathBuf,
    /// If the process is rustdoc, the folder that gets the binary of each doctest that it runs.
    doctests: Option<PathBuf>,
    /// The doctests that have ended.
    doctest_names: Vec<String>,
    /// The counters of each doctest that had a folder of its own, once they have been read.
    named_doctests: HashMap<String, CounterSums>,
    /// The counters, once they have been read after the test's end.
    final_sums: Option<CounterSums>,
}

impl ProcessProfiles<'_> {
    /// The counters of the ended process, less those in `named_doctests`, with a warning if it
    /// or one of its doctests left none.
    fn checked_sums(&mut self) -> Result<CounterSums> {
        let mut sums = match self.final_sums.take() {
            Some(sums) => sums,
            None => CounterSums::read(&self.folder)?,
        };
        let collector = self.collector;
        let suite = self.subject.suite;
        if let Some(doctests) = &self.doctests {
            let apart = DoctestSums::read(&self.folder, doctests, &self.doctest_names)?;
            sums.add(apart.unnamed);
            let mut all = sums.clone();
            for own in apart.by_name.values() {
                all.add(own.clone());
            }
            self.named_doctests = apart.by_name;
            let name = format!("a test of {}", suite.id);
            for binary in files::entries(doctests) {
                let loss = collector.loss_of(&name, &ExpectedProfile::of(&binary), &all);
                sums.losses.extend(loss);
                let kept = collector.doctest_folder.join(paths::file_name(&binary));
                os::rename(&binary, &kept).during("keep", &binary)?;
            }
        } else {
            let binary = suite.executable.as_deref();
            let expected = binary.map(|binary| collector.expected_of(binary));
            // A binary whose every test lost its profile should not fill the screen.
            let name = match self.subject.alone {
                Some(test) if collector.gathered().total.losses.len() < TESTS_NAMED => {
                    TestId::new(suite, test).to_string()
                }
                _ => suite.id.clone(),
            };
            let loss = collector.loss_of(&name, &expected.unwrap_or_default(), &sums);
            sums.losses.extend(loss);
        }
        Ok(sums)
    }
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
        if self.doctests.is_some() {
            self.doctest_names.push(outcome.name.clone());
        }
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
        match self.checked_sums() {
            Ok(sums) => self.collector.add(self.subject, sums),
            Err(error) => self.collector.gathered().error = Some(error),
        }
        let mut gathered = self.collector.gathered();
        for (name, sums) in std::mem::take(&mut self.named_doctests) {
            let binary = self.subject.suite.id.clone();
            gathered.total.add(sums.clone());
            let of_test = gathered.by_test.entry(TestId { binary, name });
            of_test.or_default().add(sums);
        }
    }
}

impl Drop for ProcessProfiles<'_> {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.folder);
        if let Some(doctests) = &self.doctests {
            _ = std::fs::remove_dir_all(doctests);
        }
    }
}
