use anyhow::{Result, bail};
use covsnap::{Meter, TestOptions, Workspace};
use covsnap_cli::{Console, Exit, TestArgs, reporter_takes_stdout, reporters};

use crate::args::MeasureArgs;
use crate::reporting::Reporting;

pub(super) const EXAMPLES: &str = "Examples:
  cargo cov                                    a table of what the tests ran
  cargo cov --open                             the same, in the browser
  cargo cov --workspace --lcov=lcov.info --fail-under-lines 80
  cargo cov --diff main --fail-under-diff 90   judge only what changed";

#[derive(clap::Args, Clone)]
pub(super) struct Test {
    /// Run and measure the doctests too
    #[arg(long, help_heading = "Measuring")]
    doctests: bool,
    /// Run each test in its own process, and record what it ran
    #[arg(long, help_heading = "Measuring")]
    per_test: bool,
    /// Run only the tests that a change can affect, and still report the whole project
    #[arg(long, help_heading = "Measuring")]
    affected: bool,
    #[command(flatten)]
    measure: MeasureArgs,
    #[command(flatten)]
    tests: TestArgs,
}

impl Test {
    fn load(&self) -> Result<(Workspace, TestOptions)> {
        if let Some(filter) = &self.tests.filter {
            self.measure
                .report
                .outputs
                .refuse_stray_path(filter, "a test filter")?;
        }
        let mut args = self.tests.clone();
        if self.per_test || self.affected {
            args.harness.isolate_tests("recording each test")?;
        }
        let (workspace, tests) = args.load("cov")?;
        if self.measure.report.gates.ratchet && tests.is_partial() {
            bail!("--ratchet needs a run of all the tests, with no filter and no partition");
        }
        Ok((workspace, tests))
    }

    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let (workspace, tests) = self.load()?;
        let mut reporting = Reporting::new(&self.measure.report, &workspace, console)?;
        if reporter_takes_stdout(&tests.harness) {
            reporting.give_up_stdout()?;
        }
        let mut options = self.measure.options();
        (options.doctests, options.per_test, options.affected) =
            (self.doctests, self.per_test, self.affected);
        options.outputs = reporting
            .outputs
            .paths()
            .into_iter()
            .chain(TestArgs::outputs(&tests))
            .collect();

        let meter = Meter::open(&workspace, console)?;
        let measured = meter.test(&tests, &options, &mut reporters(&tests.harness, console)?)?;
        Ok(reporting.conclude(&measured, &options))
    }

    pub(super) fn watch(mut self, console: &Console) -> Result<Exit> {
        self.affected = true;
        let (workspace, tests) = self.load()?;
        let mut outputs = Reporting::new(&self.measure.report, &workspace, console)?
            .outputs
            .paths();
        outputs.extend(TestArgs::outputs(&tests));
        covsnap_cli::watch(&workspace, &outputs, console, || {
            let exit = self.run(console);
            // One tab is enough.
            self.measure.report.outputs.open_no_more();
            exit
        })
    }
}
