use anyhow::{Result, bail};
use covsnap::Meter;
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
    #[command(flatten)]
    measure: MeasureArgs,
    #[command(flatten)]
    tests: TestArgs,
}

impl Test {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let report = &self.measure.report;
        if let Some(filter) = &self.tests.filter {
            report.outputs.refuse_stray_path(filter, "a test filter")?;
        }
        let (workspace, tests) = self.tests.load("cov")?;
        if report.gates.ratchet && tests.is_partial() {
            bail!("--ratchet needs a run of all the tests, with no filter and no partition");
        }
        let mut reporting = Reporting::new(report, &workspace, console)?;
        if reporter_takes_stdout(&tests.harness) {
            reporting.give_up_stdout()?;
        }
        let mut options = self.measure.options();
        options.doctests = self.doctests;

        let meter = Meter::open(&workspace, console)?;
        let measured = meter.test(&tests, options, &mut reporters(&tests.harness, console)?)?;
        Ok(reporting.conclude(&measured, options))
    }
}
