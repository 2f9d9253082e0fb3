//! Runs the tests several times, for `cargo cov audit`.

use std::collections::BTreeSet;

use super::audit_findings::{Audit, CoveredLine, CoveredLines, Observations, StatusesByTest};
use super::collector::{Gathered, ProfileCollector};
use super::instrumented_build::InstrumentedBuild;
use super::varying::{known_varying_lines, remember_varying_lines};
use crate::build::Protocol;
use crate::coverage::{Report, ReportOptions, Settings, VaryingLines};
use crate::harness::{Listing, Reporter, Status, TestId};
use crate::profiles::{AssertionChecker, Checked, CounterSums, MeasuredCode};
use crate::run::options::TestOptions;
use crate::run::session::{Session, Verdict};
use crate::system::{Error, Mute, Result};

/// What the repeats gave, before their counters are turned into lines.
struct Repeats {
    statuses: StatusesByTest,
    /// The tests that checked more than a helper's unwraps in some repeat, or may have.
    checking: BTreeSet<TestId>,
    /// The counters of each repeat.
    totals: Vec<CounterSums>,
    /// The counters of everything but the tests that asserted nothing.
    checked: CounterSums,
    /// The verdict on the last repeat, leaving aside its failures.
    verdict: Verdict,
}

/// Builds the tests other than doctests, runs them `repeats` times and compares the results.
pub(super) fn audit_tests(
    session: &mut Session<'_>,
    tests: &TestOptions,
    settings: &Settings,
    repeats: usize,
    reporter: &mut dyn Reporter,
) -> Result<Audit> {
    let mut build = session.build(|builder| builder.tests())?;
    build
        .suites
        .retain(|suite| suite.protocol != Protocol::Rustdoc);
    let built = InstrumentedBuild::new(session, &build).ok_or(Error::Build)?;
    let mut code = built.read_code()?;
    let repeated = run_repeatedly(&built, &code, tests, repeats, reporter)?;

    let mut lines_by_repeat = Vec::new();
    for total in &repeated.totals {
        lines_by_repeat.push(covered_lines(&built, &mut code, total, settings)?);
    }
    let observations = Observations {
        statuses: repeated.statuses,
        checking: repeated.checking,
        lines_by_repeat,
        checked_lines: covered_lines(&built, &mut code, &repeated.checked, settings)?,
        verdict: repeated.verdict,
    };
    let audit = observations.into_audit();

    let workspace = built.session.workspace;
    let run = built.count(&mut code, &CounterSums::default())?;
    let options = ReportOptions::default();
    let report = Report::without_diff(&run, &workspace.repository, settings, &options, &Mute)?;
    // An audit of some tests cannot tell that a line has stopped varying.
    let earlier = if tests.is_partial() {
        known_varying_lines(workspace)
    } else {
        VaryingLines::default()
    };
    remember_varying_lines(&audit, &report, earlier, workspace)?;
    Ok(audit)
}

fn run_repeatedly(
    built: &InstrumentedBuild<'_>,
    code: &MeasuredCode<'_>,
    tests: &TestOptions,
    repeats: usize,
    reporter: &mut dyn Reporter,
) -> Result<Repeats> {
    let harness = built.session.tests(tests);
    let chosen = harness.choose(
        built.build,
        &[&ProfileCollector::new(built, &tests.harness, None)?],
    )?;
    let mut repeated = Repeats {
        statuses: StatusesByTest::new(),
        checking: BTreeSet::new(),
        totals: Vec::new(),
        checked: built.compile_time_sums()?,
        verdict: Verdict::Passed,
    };
    let root = built.session.workspace.root.clone();
    let assertions = AssertionChecker::new(code, root, &tests.harness.assertion);

    for _ in 0..repeats {
        let collector =
            ProfileCollector::new(built, &tests.harness, Some(&assertions))?.keeping_each_test();
        let summary = harness.run(&chosen.listings, &[&collector], reporter)?;
        let mut gathered = collector.finish()?;
        let loose = built.take_loose_sums()?;
        let checking = checking_tests(&chosen.listings, &gathered, &assertions);
        repeated.checking.extend(checking);

        for (id, sums) in gathered.by_test {
            if summary.statuses.get(&id) != Some(&Status::Invalid) {
                repeated.checked.add(sums);
            }
        }
        repeated.checked.add(loose.clone());
        gathered.total.add(loose);
        repeated.totals.push(gathered.total);

        // Failures are judged later, over all the repeats.
        let failures = 0;
        repeated.verdict = harness.verdict(&chosen, &summary, failures);
        for (id, status) in summary.statuses {
            repeated.statuses.entry(id).or_default().push(status);
        }
    }
    Ok(repeated)
}

/// The tests that checked more than a helper's unwraps, or may have.
fn checking_tests(
    listings: &[Listing<'_>],
    gathered: &Gathered,
    assertions: &AssertionChecker<'_>,
) -> Vec<TestId> {
    let mut checking = Vec::new();
    for listing in listings {
        for test in &listing.tests {
            let id = TestId::new(listing.suite, test);
            let sums = gathered.by_test.get(&id);
            if sums.is_none_or(|sums| assertions.checked_by(test, sums) == Checked::Something) {
                checking.push(id);
            }
        }
    }
    checking
}

/// The lines that a report of these counters alone would show as covered.
fn covered_lines(
    built: &InstrumentedBuild<'_>,
    code: &mut MeasuredCode<'_>,
    sums: &CounterSums,
    settings: &Settings,
) -> Result<CoveredLines> {
    built.load_other_binaries(code, sums)?;
    code.reset_bodies()?;
    let run = built.count(code, sums)?;
    let session = built.session;
    let options = ReportOptions::default();
    let report = Report::new(&run, session.workspace, settings, &options, session.host)?;

    let mut covered = CoveredLines::new();
    for file in &report.files {
        for &(line, count) in &file.lines {
            if count > 0 {
                let path = file.path.clone();
                covered.insert(CoveredLine { path, line });
            }
        }
    }
    Ok(covered)
}
