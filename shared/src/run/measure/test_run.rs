//! `cargo cov test`.

use super::per_test::PerTest;
use super::{Built, Collector, CoverageRunner, MeasureOptions, Measured};
use crate::build::{Build, Protocol};
use crate::coverage::Run;
use crate::harness::{Listing, Reporter, Summary};
use crate::run::options::TestOptions;
use crate::run::session::{Session, Tests};
use crate::system::{Error, Result};

impl<'a> CoverageRunner<'a> {
    /// Builds the tests, runs them and counts.
    pub fn test(
        &self,
        tests: &'a TestOptions,
        options: &MeasureOptions,
        reporter: &mut dyn Reporter,
    ) -> Result<Measured> {
        let doctests = options.doctests || tests.cargo.only_doctests();
        doctests.then(|| tests.check_doctests()).transpose()?;
        let mut session = self.begin(&tests.cargo, options, false)?;
        if doctests && !session.toolchain.takes_doctest_runner() {
            return Err(Error::input("measuring doctests needs Rust 1.89 or later"));
        }
        let mut build = session.build(|builder| builder.tests())?;
        if doctests {
            add_doctests(&session, &mut build)?;
        } else if build
            .suites
            .extract_if(.., |suite| suite.protocol == Protocol::Rustdoc)
            .count()
            > 0
        {
            self.host
                .note("doctests are not run; add --doctests to measure them");
        }
        let (built, harness) = (
            Built::new(&session, &build).ok_or(Error::Build)?,
            session.tests(tests),
        );
        let mut chosen =
            harness.choose(&build, &[&Collector::new(&built, &tests.harness, None)?])?;
        let (mut run, summary) = if options.per_test || options.affected {
            PerTest {
                built: &built,
                harness: &harness,
                tests,
                options,
            }
            .run(&mut chosen.listings, reporter)?
        } else {
            all_together(&built, &harness, tests, &chosen.listings, reporter)?
        };
        (run.branches, run.partial) = (
            options.branches,
            tests.is_partial() || summary.stopped_early,
        );
        self.end(
            run,
            harness.verdict(&chosen, &summary, summary.totals.failures()),
            options,
        )
    }
}

/// Keeps only the sum of what the tests ran.
fn all_together(
    built: &Built<'_>,
    harness: &Tests<'_>,
    tests: &TestOptions,
    listings: &[Listing<'_>],
    reporter: &mut dyn Reporter,
) -> Result<(Run, Summary)> {
    let mut run_tests = |judge: Option<&super::judge::AssertionChecker<'_>>| {
        let collector = Collector::new(built, &tests.harness, judge)?;
        Result::<_>::Ok((
            harness.run(listings, &[&collector], reporter)?,
            collector.finish()?.total,
        ))
    };
    let ((summary, mut total), mut code) = if tests.harness.requires_assertions() {
        let code = built.read_code()?;
        let ran = run_tests(built.judge(&code, tests).as_ref())?;
        (ran, code)
    } else {
        // The binaries and sources are read while the tests run.
        std::thread::scope(|scope| {
            let code = scope.spawn(|| built.read_code());
            Result::<_>::Ok((
                run_tests(None)?,
                code.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
            ))
        })?
    };
    total.add(built.compile_time_tally()?);
    total.add(built.loose_tally()?);
    built.complete(&mut code, &total)?;
    Ok((built.count(code, &total, false)?, summary))
}

/// Where the choice of targets left them out.
fn add_doctests(session: &Session<'_>, build: &mut Build) -> Result<()> {
    let has_doctests = |package: &crate::workspace::Package| {
        package.selected && package.targets.iter().any(|target| target.doctest)
    };
    if !session.cargo.includes_doctests() && session.workspace.packages.iter().any(has_doctests) {
        let cargo = crate::workspace::CargoOptions {
            targets: vec!["--doc".to_owned()],
            ..session.cargo.clone()
        };
        let docs = crate::build::Builder {
            options: &cargo,
            ..session.builder()
        }
        .tests()?;
        build.suites.extend(docs.suites);
        build.artifacts.extend(docs.artifacts);
    }
    Ok(())
}
