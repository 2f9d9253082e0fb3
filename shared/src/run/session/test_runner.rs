//! Lists and runs a session's tests, under the user's filters, partition and guard.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;

use super::verdict::Verdict;
use crate::build::{Build, Protocol};
use crate::coverage::Selection;
use crate::guard::Guard;
use crate::harness::{
    Check, Harness, Listing, Reporter, Settings, Summary, Test, TestArgs, TestId,
};
use crate::run::options::Partition;
use crate::system::{Digest, Host, Result, Scratch};

/// The harness, as the user's options set it up.
pub(crate) struct TestRunner<'a> {
    /// How the tests are run.
    pub(crate) settings: Settings,
    /// The filters and flags for the test binaries.
    pub(crate) args: TestArgs,
    pub(super) partition: Option<Partition>,
    pub(super) guard: Option<Guard<'a>>,
    pub(super) times_file: PathBuf,
    pub(super) scratch: &'a Scratch,
    pub(super) host: &'a dyn Host,
}

/// The tests that the user chose.
pub(crate) struct ChosenTests<'a> {
    /// The tests of each suite.
    pub(crate) listings: Vec<Listing<'a>>,
    /// Whether the filters matched a test, before the partition was applied. Doctests are left
    /// aside, because they are not known until they run.
    any_matched: bool,
}

impl TestRunner<'_> {
    fn harness<'a>(&'a self, checks: &'a [&'a dyn Check]) -> Harness<'a> {
        Harness {
            settings: &self.settings,
            args: &self.args,
            checks,
            scratch: self.scratch,
            host: self.host,
        }
    }

    /// Lists the tests of a build that match the filters and are in the partition.
    pub(crate) fn choose<'b>(
        &self,
        build: &'b Build,
        checks: &[&dyn Check],
    ) -> Result<ChosenTests<'b>> {
        let mut listings = self.harness(checks).list(&build.suites)?;
        let guard_refuses = self.guard.as_ref().is_some_and(Guard::refuses_anything);
        if guard_refuses && listings.iter().any(is_doctests) {
            listings.retain(|listing| !is_doctests(listing));
            self.host
                .warn("doctests are not run, because they cannot be guarded");
        }
        let any_matched = listings
            .iter()
            .any(|listing| !is_doctests(listing) && !listing.tests.is_empty());
        if let Some(partition) = self.partition {
            for listing in &mut listings {
                let suite = listing.suite;
                listing.retain(|test| partition.has(&TestId::new(suite, test)));
            }
        }
        Ok(ChosenTests {
            listings,
            any_matched,
        })
    }

    /// Compares the chosen tests with all that there are. It is `None` if nothing narrows the run.
    pub(crate) fn selection(
        &self,
        chosen: &ChosenTests<'_>,
        checks: &[&dyn Check],
    ) -> Result<Option<Selection>> {
        if self.partition.is_none() && !self.args.leaves_tests_out() {
            return Ok(None);
        }
        let harness = self.harness(checks);
        let unfiltered: Vec<_> = chosen
            .listings
            .par_iter()
            .map(|listing| harness.list_unfiltered(listing))
            .collect::<Result<_>>()?;

        let mut all = BTreeSet::new();
        let mut taken = BTreeSet::new();
        for (listing, tests) in chosen.listings.iter().zip(&unfiltered) {
            if let Some(tests) = tests {
                all.extend(tests.iter().map(|test| digest(listing, test)));
                taken.extend(listing.tests.iter().map(|test| digest(listing, test)));
            }
        }
        // Doctests, and a harness of the user's own, may have left out tests that we cannot list.
        if all == taken && unfiltered.iter().any(Option::is_none) {
            return Ok(Some(Selection::Uncounted));
        }
        Ok(Some(Selection::Counted { all, chosen: taken }))
    }

    /// Runs the listed tests under `checks`, and under the guard if there is one.
    pub(crate) fn run(
        &self,
        listings: &[Listing<'_>],
        checks: &[&dyn Check],
        reporter: &mut dyn Reporter,
    ) -> Result<Summary> {
        let mut checks = checks.to_vec();
        if let Some(guard) = &self.guard {
            checks.push(guard);
        }
        self.harness(&checks)
            .run(listings, &self.times_file, reporter)
    }

    /// The verdict on a run, in which `failures` tests count as not passed.
    pub(crate) fn verdict(
        &self,
        chosen: &ChosenTests<'_>,
        summary: &Summary,
        failures: usize,
    ) -> Verdict {
        if failures > 0 {
            Verdict::Failed
        } else if self.matched_nothing(chosen, summary) {
            Verdict::NoMatch
        } else {
            Verdict::Passed
        }
    }

    /// Whether the user named tests, and there was none of those names.
    pub(crate) fn matched_nothing(&self, chosen: &ChosenTests<'_>, summary: &Summary) -> bool {
        self.args.names_tests() && !chosen.any_matched && summary.totals.tests() == 0
    }
}

/// A number that stands for a test in a saved run.
fn digest(listing: &Listing<'_>, test: &Test) -> u64 {
    Digest::of(format!("{} {}", listing.suite.id, test.name)).short()
}

fn is_doctests(listing: &Listing<'_>) -> bool {
    listing.protocol == Protocol::Rustdoc
}
