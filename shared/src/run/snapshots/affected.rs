//! What `--affected` means for snapshot tests, which pass even where a snapshot does not match.

use std::collections::BTreeSet;

use super::collect::Found;
use super::config::Update;
use super::context::RunContext;
use super::observed::Observed;
use super::options::RunOptions;
use crate::affected::test_ids;
use crate::harness::{Listing, TestId};
use crate::run::measure::{InstrumentedBuild, Purpose, Recording};
use crate::run::options::TestOptions;
use crate::run::session::TestRunner;
use crate::system::{Host, Result};
use crate::workspace::Tool;

/// Whether the run may spare tests. If it was asked to and may not, this says why.
pub(super) fn may_spare_tests(tests: &TestOptions, options: &RunOptions, host: &dyn Host) -> bool {
    if !options.affected {
        return false;
    }
    let obstacle = if options.find_unused {
        "unused snapshots are looked for"
    } else if options.update == Update::Force {
        "every snapshot is rewritten"
    } else if options.nextest.is_some() {
        "nextest runs them"
    } else if tests.harness.records_effects() {
        "their effects are compared"
    } else {
        return true;
    };
    host.note(&format!("running all tests, because {obstacle}"));
    false
}

/// Compares the project with the index of `cargo snap`.
pub(super) fn open_recording<'a>(
    context: &RunContext<'_>,
    built: &'a InstrumentedBuild<'a>,
    harness: &TestRunner<'_>,
) -> Result<Recording<'a>> {
    let options = context.options;
    let purpose = Purpose {
        tool: Tool::Snap,
        only_affected: true,
        outputs: &options.outputs,
        flags: format!("{} {:?}", options.require_full_match, options.glob_filter),
    };
    Recording::open(built, harness, context.tests, &purpose)
}

/// The tests that ran and may have a snapshot that did not match. They must run again next time.
///
/// `is_all_found` says whether every mismatch has left a pending snapshot.
pub(super) fn tests_with_mismatches(
    found: &Found,
    is_all_found: bool,
    observed: &Observed,
    listings: &[Listing<'_>],
) -> BTreeSet<TestId> {
    let is_clear = is_all_found && found.pending.unreadable.is_empty() && !observed.failed_in_rerun;
    let Some(mut tests) = found.all_writers().filter(|_| is_clear) else {
        return test_ids(listings).collect();
    };
    tests.extend(observed.tests_by_run_id.values().cloned());
    // Where tests share a snapshot, any of them may be the one that wants another value.
    let snapshots = found.pending.snapshots.iter();
    let differing: BTreeSet<_> = snapshots.map(|snapshot| &snapshot.target).collect();
    for process in &observed.processes {
        if process.references.iter().any(|it| differing.contains(it)) {
            tests.extend(process.test_id());
        }
    }
    tests
}
