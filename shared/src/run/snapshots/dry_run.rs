//! Finds the tests that a run with `--affected` would start, and starts none.

use super::affected::open_recording;
use super::context::RunContext;
use super::insta_check::{InstaCheck, Mode};
use crate::affected::{AffectedTest, test_ids};
use crate::harness::Check;
use crate::run::measure::{InstrumentedBuild, ProfileCollector};
use crate::system::Result;

/// The tests that would run, in order, each with its reason. The index stays as it is.
pub(super) fn tests_to_run(context: &RunContext<'_>) -> Result<Vec<AffectedTest>> {
    let built = InstrumentedBuild::new(context.session, context.build);
    // Listing runs the binaries, whose profiles must go somewhere and are then dropped.
    let discarded = built
        .as_ref()
        .map(|built| ProfileCollector::new(built, &context.tests.harness, None))
        .transpose()?;
    let insta = InstaCheck::new(context, Mode::Collect)?;
    let mut checks: Vec<&dyn Check> = Vec::new();
    if let Some(discarded) = &discarded {
        checks.push(discarded);
    }
    checks.push(&insta);
    let harness = context.session.tests(context.tests);
    let mut listings = harness.choose(context.build, &checks)?.listings;

    let mut tests = match &built {
        Some(built) if context.options.affected => {
            open_recording(context, built, &harness)?.affected_tests(&mut listings)?
        }
        _ => test_ids(&listings)
            .map(|id| AffectedTest::new(id, "these options spare no test"))
            .collect(),
    };
    tests.sort_unstable();
    Ok(tests)
}
