//! Lists and runs a session's tests, under the user's filters, partition and guard.

use std::path::PathBuf;

use super::verdict::Verdict;
use crate::build::{Build, Protocol};
use crate::guard::Guard;
use crate::harness::{Check, Harness, Listing, Reporter, Settings, Summary, TestArgs, TestId};
use crate::run::options::Partition;
use crate::system::{Host, Result, Scratch};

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
        } else if self.args.names_tests() && !chosen.any_matched && summary.totals.tests() == 0 {
            Verdict::NoMatch
        } else {
            Verdict::Passed
        }
    }
}

fn is_doctests(listing: &Listing<'_>) -> bool {
    listing.protocol == Protocol::Rustdoc
}
