//! `cargo cov test`.

use super::{Built, Collector, MeasureOptions, Measured, Meter};
use crate::build::Build;
use crate::harness::{Protocol, Reporter};
use crate::session::Session;
use crate::{Error, Result, TestOptions};

impl<'a> Meter<'a> {
    /// Builds the tests, runs them and counts.
    pub fn test(
        &self,
        tests: &'a TestOptions,
        mut options: MeasureOptions,
        reporter: &mut dyn Reporter,
    ) -> Result<Measured> {
        options.doctests |= tests.cargo.only_doctests();
        let mut session = self.begin(&tests.cargo, options, false)?;
        if options.doctests && !session.toolchain.takes_doctest_runner() {
            return Err(Error::input("measuring doctests needs Rust 1.89 or later"));
        }
        let mut build = session.build(|builder| builder.tests())?;
        settle_doctests(&session, &mut build, options)?;
        let built = Built::new(&session, &build).ok_or(Error::Build)?;

        let (harness, collector) = (session.tests(tests), Collector::new(&built, tests.harness.max_steps)?);
        let chosen = harness.choose(&build, &[&collector])?;
        // The binaries and sources are read while the tests run.
        let (summary, code) = std::thread::scope(|scope| {
            let code = scope.spawn(|| built.read_code());
            (
                harness.run(&chosen.listings, &[&collector], reporter),
                code.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let (summary, mut total) = (summary?, collector.finish()?.total);
        total.add(built.compile_time_tally()?);
        total.add(built.loose_tally()?);
        let mut code = code?;
        built.complete(&mut code, &total)?;
        let mut run = built.count(code, &total, options.branches)?;
        run.partial = tests.is_partial() || summary.stopped_early;
        self.end(run, harness.verdict(&chosen, &summary, summary.totals.failures()), options)
    }
}

/// Takes the doctests out unless they are wanted, and adds them where the choice of targets left them out.
fn settle_doctests(session: &Session<'_>, build: &mut Build, options: MeasureOptions) -> Result<()> {
    let has_doctests =
        |package: &crate::workspace::Package| package.selected && package.targets.iter().any(|target| target.doctest);
    if !options.doctests {
        if build.suites.extract_if(.., |suite| suite.protocol == Protocol::Rustdoc).count() > 0 {
            session.host.note("doctests are not run; add --doctests to measure them");
        }
    } else if !session.cargo.includes_doctests() && session.workspace.packages.iter().any(has_doctests) {
        let cargo = crate::CargoOptions { targets: vec!["--doc".to_owned()], ..session.cargo.clone() };
        let docs = crate::build::Builder { options: &cargo, ..session.builder() }.tests()?;
        build.suites.extend(docs.suites);
        build.artifacts.extend(docs.artifacts);
    }
    Ok(())
}
