//! Makes the mismatches of expect-test, snapbox and trycmd pending, as insta's are.
//!
//! The first run lets a test stop at its first mismatch. Each such test then runs again alone, with
//! its library set to overwrite copies of the files.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Mutex, OnceLock};

use super::context::RunContext;
use super::expect_test::{read_originals, rerun_in_mirrors};
use super::observed::Observed;
use super::overwriting::{Overwritten, locked, test_of};
use super::pending_writer::{PendingWriter, forget_earlier_values};
use super::reruns::Reruns;
use super::snapbox::rerun_in_shadows;
use super::stop::Stop;
use crate::build::Protocol;
use crate::harness::{Check, Launch, Outcome, Probe, Status, Subject, Summary, TestId};
use crate::snapshot::Originals;
use crate::system::{Result, os};

/// The check of the first run, which notes the tests that stop at a mismatch.
pub(super) struct StopCheck<'a> {
    context: &'a RunContext<'a>,
    /// The files of expect-test. They are read at its first mismatch, and are `None` if no mirror is safe.
    originals: OnceLock<Option<Originals>>,
    /// Whether this machine lets us catch the writes of snapbox and trycmd.
    can_divert: OnceLock<bool>,
    stops: Mutex<BTreeMap<TestId, Stop>>,
}

impl<'a> StopCheck<'a> {
    pub(super) fn new(context: &'a RunContext<'a>) -> Self {
        Self {
            context,
            originals: OnceLock::new(),
            can_divert: OnceLock::new(),
            stops: Mutex::default(),
        }
    }

    /// trycmd is built on snapbox.
    fn is_needed(&self) -> bool {
        self.context.builds("expect_test") || self.context.builds("snapbox")
    }

    fn originals(&self) -> Option<&Originals> {
        let warn = |reason: &String| {
            self.context.session.host.warn(&format!(
                "expect-test might write in place, so its mismatches stay failures: {reason}"
            ));
        };
        let read = || read_originals(self.context).inspect_err(warn).ok();
        self.originals.get_or_init(read).as_ref()
    }

    fn can_divert(&self) -> bool {
        let warn = |reason: &String| {
            self.context.session.host.warn(&format!(
                "the mismatches of snapbox and trycmd stay failures, because their writes cannot \
                 be caught here: {reason}. `SNAPSHOTS=overwrite TRYCMD=overwrite cargo test` \
                 updates them, with no undo"
            ));
        };
        let try_it = || os::can_divert().inspect_err(warn).is_ok();
        *self.can_divert.get_or_init(try_it)
    }

    /// Whether the new values can be had without a write to the user's files.
    fn can_go_past(&self, stop: &Stop) -> bool {
        match stop {
            Stop::ExpectTest => self.context.builds("expect_test") && self.originals().is_some(),
            Stop::Snapbox { .. } | Stop::Trycmd => {
                self.context.builds("snapbox") && self.can_divert()
            }
        }
    }

    /// Replaces what was pending from the tests that ran with what they give now.
    pub(super) fn collect(
        &self,
        reruns: &Reruns<'_>,
        summary: &mut Summary,
        observed: &mut Observed,
    ) -> Result<()> {
        if !self.is_needed() {
            return Ok(());
        }
        forget_earlier_values(self.context, summary)?;
        let stops = mem::take(&mut *locked(&self.stops));
        let mut results = self.rerun(reruns, &stops, observed)?;
        let mut writer = PendingWriter::new(self.context);
        for (test, stop) in stops {
            let Overwritten { values, failure } = results.remove(&test).unwrap_or_default();
            let problem = writer.add(&test, values, observed)?;
            if let Some(problem) = failure.or(problem) {
                let library = stop.library();
                let host = self.context.session.host;
                host.warn(&format!(
                    "{test} has a mismatch of {library}, and {problem}"
                ));
                summary.statuses.insert(test, Status::Failed);
                observed.failed_in_rerun = true;
            }
        }
        writer.write_records()
    }

    fn rerun(
        &self,
        reruns: &Reruns<'_>,
        stops: &BTreeMap<TestId, Stop>,
        observed: &mut Observed,
    ) -> Result<BTreeMap<TestId, Overwritten>> {
        let (of_expect, others): (BTreeMap<_, _>, _) = stops
            .clone()
            .into_iter()
            .partition(|(_, stop)| *stop == Stop::ExpectTest);
        let mut results = BTreeMap::new();
        if let Some(Some(originals)) = self.originals.get() {
            let tests = of_expect.into_keys().collect();
            results.extend(rerun_in_mirrors(reruns, originals, &tests, observed)?);
        }
        if !others.is_empty() {
            results.extend(rerun_in_shadows(reruns, &others, observed)?);
        }
        Ok(results)
    }
}

impl Check for StopCheck<'_> {
    fn prepare<'a>(&'a self, subject: Subject<'a>, _: &mut Launch) -> Result<Box<dyn Probe + 'a>> {
        if subject.suite.protocol == Protocol::Rustdoc || !self.is_needed() {
            return Ok(Box::new(()));
        }
        Ok(Box::new(self))
    }
}

impl Probe for &StopCheck<'_> {
    fn amend(&mut self, outcome: &mut Outcome) {
        if outcome.status == Status::Failed
            && outcome.violations.is_empty()
            && let Some(stop) = Stop::in_output(&outcome.output)
            && self.can_go_past(&stop)
        {
            locked(&self.stops).insert(test_of(outcome), stop);
            outcome.status = Status::Passed;
            outcome.reason = None;
            outcome.output = String::new();
            outcome.output_file = None;
        }
    }
}
