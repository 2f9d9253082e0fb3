//! Runs tests again with the library expect-test set to overwrite a mirror of the sources.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::PathBuf;
use std::sync::Mutex;

use super::context::RunContext;
use super::library_variables::{UPDATE_EXPECT, WORKSPACE_DIR};
use super::observed::Observed;
use super::overwriting::{Overwritten, failure_of, locked, run_alone, test_of};
use super::reruns::Reruns;
use crate::harness::{Check, Launch, Outcome, Probe, Subject, TestId};
use crate::snapshot::Originals;
use crate::system::{Result, files};

const FIRST_MINOR_WITH_WORKSPACE_DIR: u32 = 4;

/// Reads the files for the mirrors. The error says why the library might write outside one.
pub(super) fn read_originals(context: &RunContext<'_>) -> Result<Originals, String> {
    if !context.is_at_least("expect_test", FIRST_MINOR_WITH_WORKSPACE_DIR) {
        return Err("its version is below 1.4".to_owned());
    }
    Originals::read(&context.session.workspace.root, context.sources())
}

/// Finds the new values of the tests that stopped at a mismatch of expect-test.
pub(super) fn rerun_in_mirrors(
    reruns: &Reruns<'_>,
    originals: &Originals,
    tests: &BTreeSet<TestId>,
    observed: &mut Observed,
) -> Result<BTreeMap<TestId, Overwritten>> {
    let mirrors = MirrorCheck {
        originals,
        folder: reruns.context.session.scratch.work("mirrors")?,
        results: Mutex::default(),
    };
    run_alone(reruns, tests, &mirrors, observed)?;
    let mut results = BTreeMap::new();
    for (test, result) in mem::take(&mut *locked(&mirrors.results)) {
        results.insert(test, result?);
    }
    Ok(results)
}

/// Gives each process a mirror of its own.
struct MirrorCheck<'a> {
    originals: &'a Originals,
    folder: PathBuf,
    results: Mutex<BTreeMap<TestId, Result<Overwritten>>>,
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
        let values = self
            .check
            .originals
            .compare(&self.mirror, &test.to_string());
        let failure = failure_of(outcome, "failed when it was run past it");
        let result = values.map(|values| Overwritten { values, failure });
        locked(&self.check.results).insert(test, result);
    }
}

impl Drop for MirrorProbe<'_> {
    fn drop(&mut self) {
        // What is left goes with the rest of the run's scratch files.
        _ = files::remove(&self.mirror);
    }
}
