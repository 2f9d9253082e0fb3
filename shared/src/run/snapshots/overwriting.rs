//! What the runs share in which a library overwrites copies of the user's files.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::insta_check::{InstaCheck, Mode};
use super::observed::Observed;
use super::reruns::Reruns;
use crate::harness::{Check, Outcome, Settings, Silent, TestId};
use crate::snapshot::NewValues;
use crate::system::{Result, text};

/// What came of one test's run against copies.
#[derive(Default)]
pub(super) struct Overwritten {
    pub(super) values: NewValues,
    /// Why the test would fail even with these values. It completes a sentence about the test.
    pub(super) failure: Option<String>,
}

/// Runs each of some tests in a process of its own, under one more check. The user sees nothing of it.
pub(super) fn run_alone(
    reruns: &Reruns<'_>,
    tests: &BTreeSet<TestId>,
    check: &dyn Check,
    observed: &mut Observed,
) -> Result<()> {
    let context = reruns.context;
    let insta = InstaCheck::new(context, Mode::CollectAll)?;
    let mut harness = context.session.tests(context.tests);
    harness.settings = Settings {
        isolate: true,
        timeout: harness.settings.timeout,
        ..Settings::default()
    };
    let mut checks: Vec<&dyn Check> = reruns.other_checks.to_vec();
    checks.push(&insta);
    checks.push(check);
    harness.run(&reruns.listings_of(tests), &checks, &mut Silent)?;
    observed.processes.extend(insta.into_observed().processes);
    Ok(())
}

/// Says `what` of a test that failed, with its output.
pub(super) fn failure_of(outcome: &Outcome, what: &str) -> Option<String> {
    let output = text::plain_output(&outcome.output);
    let has_failed = outcome.status.fails_run();
    has_failed.then(|| format!("{what}:\n{}", output.trim_end()))
}

pub(super) fn test_of(outcome: &Outcome) -> TestId {
    TestId {
        binary: outcome.binary.clone(),
        name: outcome.name.clone(),
    }
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
