//! Measures the workspace's tests, for `cargo cov test`.

use super::collector::ProfileCollector;
use super::error::MeasureError;
use super::instrumented_build::InstrumentedBuild;
use super::measured::{Measured, selection_after};
use super::notes::{EffectCounter, note_doctests};
use super::options::MeasureOptions;
use super::per_test::PerTestRun;
use crate::affected::AffectedTest;
use crate::build::{Build, Builder, Protocol, Suite};
use crate::coverage::Run;
use crate::harness::{Listing, Reporter, Summary};
use crate::profiles::{AssertionChecker, CounterSums};
use crate::run::options::TestOptions;
use crate::run::session::{Session, TestRunner};
use crate::system::{Error, Result};
use crate::workspace::{CargoOptions, Package};

/// Whether the user asked for doctests, with `--doctests` or with `--doc`.
pub(super) fn measures_doctests(tests: &TestOptions, options: &MeasureOptions) -> bool {
    options.doctests || tests.cargo.only_doctests()
}

/// Builds the tests, runs them and counts what they ran.
pub(super) fn measure_tests(
    session: &mut Session<'_>,
    tests: &TestOptions,
    options: &MeasureOptions,
    reporter: &mut dyn Reporter,
) -> Result<Measured> {
    let (build, skipped_doctests) = build_tests(session, tests, options)?;
    let built = InstrumentedBuild::new(session, &build).ok_or(Error::Build)?;
    let harness = session.tests(tests);
    // Listing runs the binaries, whose profiles must go somewhere and are then dropped.
    let discarded = ProfileCollector::new(&built, &tests.harness, None)?;
    let mut chosen = harness.choose(&build, &[&discarded])?;
    let selection = harness.selection(&chosen, &[&discarded])?;

    let mut reporter = EffectCounter::new(reporter);
    let (mut run, summary) = if options.per_test || options.affected {
        let per_test = PerTestRun {
            built: &built,
            harness: &harness,
            tests,
            options,
        };
        per_test.run(&mut chosen, selection.clone(), &mut reporter)?
    } else {
        run_and_sum(&built, &harness, tests, &chosen.listings, &mut reporter)?
    };
    run.branches = options.branches;
    run.set_selection(selection_after(selection, &summary));
    if !options.no_doctests {
        note_doctests(&skipped_doctests, &run, tests, session.host);
    }
    if tests.harness.records_effects() {
        reporter.note(session.host);
    }
    let verdict = harness.verdict(&chosen, &summary, summary.totals.failures());
    Ok(Measured { run, verdict })
}

/// Builds the tests, and finds those that a run with the same options would not spare.
pub(super) fn affected_tests(
    session: &mut Session<'_>,
    tests: &TestOptions,
    options: &MeasureOptions,
) -> Result<Vec<AffectedTest>> {
    let (build, _) = build_tests(session, tests, options)?;
    let built = InstrumentedBuild::new(session, &build).ok_or(Error::Build)?;
    let harness = session.tests(tests);
    let discarded = ProfileCollector::new(&built, &tests.harness, None)?;
    let mut chosen = harness.choose(&build, &[&discarded])?;
    let per_test = PerTestRun {
        built: &built,
        harness: &harness,
        tests,
        options,
    };
    let mut affected = per_test.affected(&mut chosen.listings)?;
    affected.sort_unstable();
    Ok(affected)
}

/// Returns the build, and the packages whose doctests are left out of it.
fn build_tests(
    session: &mut Session<'_>,
    tests: &TestOptions,
    options: &MeasureOptions,
) -> Result<(Build, Vec<String>)> {
    if measures_doctests(tests, options) {
        return Ok((build_with_doctests(session)?, Vec::new()));
    }
    let mut build = session.build(|builder| builder.tests())?;
    let skipped = take_out_doctests(&mut build);
    Ok((build, skipped))
}

fn build_with_doctests(session: &mut Session<'_>) -> Result<Build> {
    if !session.toolchain.takes_doctest_runner() {
        return Err(MeasureError::ToolchainTooOldForDoctests.into());
    }
    let mut build = session.build(|builder| builder.tests())?;

    // A choice of targets such as `--lib` leaves the doctests out, so they need a second build.
    let has_doctests =
        |package: &Package| package.selected && package.targets.iter().any(|target| target.doctest);
    if !session.cargo.includes_doctests() && session.workspace.packages.iter().any(has_doctests) {
        let only_doctests = CargoOptions {
            targets: vec!["--doc".to_owned()],
            ..session.cargo.clone()
        };
        let builder = Builder {
            options: &only_doctests,
            ..session.builder()
        };
        let doctests = builder.tests()?;
        build.suites.extend(doctests.suites);
        build.artifacts.extend(doctests.artifacts);
    }
    Ok(build)
}

/// Removes the suites of doctests, and returns their packages.
fn take_out_doctests(build: &mut Build) -> Vec<String> {
    let is_doctests = |suite: &mut Suite| suite.protocol == Protocol::Rustdoc;
    let doctests = build.suites.extract_if(.., is_doctests);
    doctests.map(|suite| suite.package).collect()
}

/// Runs the tests, and keeps only the sum of what they ran.
fn run_and_sum(
    built: &InstrumentedBuild<'_>,
    harness: &TestRunner<'_>,
    tests: &TestOptions,
    listings: &[Listing<'_>],
    reporter: &mut dyn Reporter,
) -> Result<(Run, Summary)> {
    let mut total = CounterSums::default();
    let mut run_tests = |assertions: Option<&AssertionChecker<'_>>| -> Result<Summary> {
        let collector = ProfileCollector::new(built, &tests.harness, assertions)?;
        let summary = harness.run(listings, &[&collector], reporter)?;
        total = collector.finish()?.total;
        Ok(summary)
    };
    let (summary, mut code) = if tests.harness.requires_assertions() {
        // Each test is checked as it ends, so the code must be read first.
        let code = built.read_code()?;
        let summary = run_tests(built.assertion_checker(&code, tests).as_ref())?;
        (summary, code)
    } else {
        with_background(|| run_tests(None), || built.read_code())?
    };
    total.add(built.compile_time_sums()?);
    total.add(built.take_loose_sums()?);
    built.load_other_binaries(&mut code, &total)?;
    let run = built.count(&mut code, &total)?;
    Ok((run, summary))
}

/// Runs `foreground` on this thread while `background` runs on another.
fn with_background<F, B: Send>(
    foreground: impl FnOnce() -> Result<F>,
    background: impl FnOnce() -> Result<B> + Send,
) -> Result<(F, B)> {
    std::thread::scope(|scope| {
        let thread = scope.spawn(background);
        let from_foreground = foreground()?;
        match thread.join() {
            Ok(from_background) => Ok((from_foreground, from_background?)),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}
