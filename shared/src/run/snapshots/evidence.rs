//! Sums up what a run proves about the use of snapshots, for pruning.

use std::collections::BTreeSet;

use super::context::RunContext;
use super::effects::effects_files;
use super::failures::function_of;
use super::narrowing::may_narrow;
use super::observed::Observed;
use crate::build::Protocol;
use crate::harness::{Listing, Status, Summary, TestId};
use crate::snapshot::{Evidence, UnfinishedTest};

pub(super) fn gather_evidence<'a>(
    context: &'a RunContext<'_>,
    listings: &'a [Listing<'a>],
    summary: &Summary,
    observed: &Observed,
) -> Evidence<'a> {
    let is_partial = context.tests.is_partial()
        || !context.options.glob_filter.is_empty()
        || may_narrow(context.options)
        || summary.stopped_early;

    let not_all_passed: BTreeSet<_> = summary
        .statuses
        .iter()
        .filter(|(_, status)| !matches!(status, Status::Passed | Status::Flaky))
        .map(|(test, _)| &test.binary)
        .collect();
    let complete_suites = listings
        .iter()
        .filter(|listing| !not_all_passed.contains(&listing.suite.id) && all_ran(listing, summary))
        .map(|listing| listing.suite)
        .collect();

    let mut referenced: BTreeSet<_> = observed.references().cloned().collect();
    // A test's effects are in use for as long as the test exists, even if this run did not record
    // them.
    for file in effects_files(context.session.workspace, listings) {
        referenced.insert(file.path);
    }

    Evidence {
        is_partial,
        complete_suites,
        unfinished_tests: unfinished_tests(listings, summary),
        passed_functions: passed_functions(summary),
        referenced,
        compiled: context.sources(),
    }
}

/// The tests that were ignored or did not pass, with those that did not pass first.
fn unfinished_tests<'a>(listings: &'a [Listing<'a>], summary: &Summary) -> Vec<UnfinishedTest<'a>> {
    let mut tests = Vec::new();
    for (test, status) in &summary.statuses {
        if matches!(status, Status::Passed | Status::Flaky) {
            continue;
        }
        if let Some(listing) = listings.iter().find(|it| it.suite.id == test.binary) {
            tests.push(UnfinishedTest {
                suite: listing.suite,
                name: test.name.clone(),
                is_ignored: *status == Status::Ignored,
            });
        }
    }
    tests.sort_by_key(|test| test.is_ignored);
    tests
}

/// The names of the functions for which every test of that name passed.
fn passed_functions(summary: &Summary) -> BTreeSet<String> {
    let mut passed: BTreeSet<_> = summary.statuses.keys().map(function_of).collect();
    for (test, status) in &summary.statuses {
        if !matches!(status, Status::Passed | Status::Flaky) {
            passed.remove(function_of(test));
        }
    }
    passed.into_iter().map(str::to_owned).collect()
}

/// Whether every listed test has a status. Doctests are not listed one by one, so none is missing.
fn all_ran(listing: &Listing<'_>, summary: &Summary) -> bool {
    listing.protocol == Protocol::Rustdoc
        || listing.tests.iter().all(|test| {
            let id = TestId::new(listing.suite, test);
            summary.statuses.contains_key(&id)
        })
}
