//! What the test processes were seen to do with snapshots.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::harness::TestId;

/// One process that ran tests.
pub(super) struct Process {
    /// The id of its suite, or `None` for nextest, which runs all suites.
    pub(super) suite: Option<String>,
    /// The name of its test, if it ran one test alone.
    pub(super) test: Option<String>,
    /// From before it started until after it ended, if it is one that can write inline records.
    pub(super) life: Option<RangeInclusive<SystemTime>>,
    /// The snapshot file of each assertion that has one, in order.
    pub(super) references: Vec<PathBuf>,
}

impl Process {
    /// The test of the process, if it ran one test alone.
    pub(super) fn test_id(&self) -> Option<TestId> {
        Some(TestId {
            binary: self.suite.clone()?,
            name: self.test.clone()?,
        })
    }
}

/// A mismatch that made a test fail, and left nothing to accept.
pub(super) struct Mismatch {
    pub(super) test: TestId,
    /// The name of the snapshot, as insta prints it.
    pub(super) snapshot: String,
    /// Why there is nothing to accept, and what the user can do.
    pub(super) reason: &'static str,
}

impl Mismatch {
    /// The test and the reason, for the user.
    pub(super) fn describe(&self) -> String {
        let TestId { binary, name } = &self.test;
        format!("{binary} {name}: {}", self.reason)
    }

    /// The test, the snapshot and the reason, for a user who has not seen the test fail.
    pub(super) fn describe_with_snapshot(&self) -> String {
        let TestId { binary, name } = &self.test;
        format!("{binary} {name}: `{}`: {}", self.snapshot, self.reason)
    }
}

/// Everything that was observed in a run.
#[derive(Default)]
pub(super) struct Observed {
    /// The processes whose results count.
    pub(super) processes: Vec<Process>,
    /// The processes whose tests were run again, so that their results do not count.
    pub(super) discarded: Vec<Process>,
    /// The suites with a doctest that stopped at a mismatch which was written down.
    pub(super) stopped_doctests: Vec<String>,
    /// One mismatch for each test that failed because of one.
    pub(super) mismatches: Vec<Mismatch>,
    /// The tests that stopped at a mismatch of another library, by the run id of their records.
    pub(super) tests_by_run_id: HashMap<String, TestId>,
    /// Whether a test failed when it was run again to find all of its mismatches.
    pub(super) failed_in_rerun: bool,
}

impl Observed {
    /// The snapshot files that the processes whose results count referred to.
    pub(super) fn references(&self) -> impl Iterator<Item = &PathBuf> {
        self.processes
            .iter()
            .flat_map(|process| &process.references)
    }
}
