//! `cargo cov test` measures the tests, and `cargo cov watch` does so after each save.

use std::path::PathBuf;

use anyhow::{Result, bail};
use covsnap::{CoverageRunner, MeasureDefaults, TestOptions, Workspace};
use covsnap_cli::{
    Console, Exit, Stream, TestArgs, Tool, open_reporters, print_affected, reporter_paths,
    result_stream,
};

use super::report::report_last_run;
use crate::args::{MeasureArgs, SkipArgs};
use crate::reporting::{LastReport, Reporting};

pub(super) const EXAMPLES: &str = "Examples:
  cargo cov                                    a table of what the tests ran
  cargo cov --open                             the same, in the browser
  cargo cov --next                             the functions to test next
  cargo cov --workspace --lcov=lcov.info --fail-under-lines 80
  cargo cov --diff main --fail-under-diff 90   judge only what changed
  cargo cov --baseline main                    the lines that no longer run";

/// The arguments of `cargo cov test` and `cargo cov watch`.
#[derive(clap::Args, Clone)]
pub(super) struct Test {
    /// Run and measure the doctests too
    #[arg(long, help_heading = "Measuring")]
    doctests: bool,
    /// Leave the doctests out, whatever Cargo.toml says
    #[arg(long, overrides_with = "doctests", help_heading = "Measuring")]
    no_doctests: bool,
    /// Run each test in its own process, and record what it ran
    #[arg(long, help_heading = "Measuring")]
    per_test: bool,
    /// Run only the tests that a change can affect, and still report the whole project
    #[arg(long, help_heading = "Measuring")]
    affected: bool,
    /// With --affected, list the tests that would run and why, and run none
    #[arg(long, requires = "affected", help_heading = "Measuring")]
    dry_run: bool,
    #[command(flatten)]
    measure: MeasureArgs,
    #[command(flatten)]
    skip: SkipArgs,
    #[command(flatten)]
    tests: TestArgs,
}

impl Test {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        self.run_after(None, console)
    }

    /// With `last_report`, this is one of the runs of `watch`.
    fn run_after(&self, last_report: Option<&LastReport>, console: &Console) -> Result<Exit> {
        let (mut workspace, mut tests) = self.load()?;
        if self.skip.no_run {
            let scope = &self.measure.instrument.scope;
            return report_last_run(&self.measure.report, scope, &tests.cargo, &[], console);
        }
        let defaults = MeasureDefaults::load(&workspace)?;
        defaults.choose_packages(&mut tests.cargo, &mut workspace);
        defaults.choose_features(&mut tests.cargo, &workspace);
        let scope = &self.measure.instrument.scope;
        scope.choose_dependencies(&tests.cargo, &mut workspace)?;
        let mut reporting = Reporting::after(&self.measure, &workspace, console)?;
        reporting.last_report = last_report;
        if result_stream(&tests.harness) == Stream::Stderr {
            reporting.give_stdout_to_reporter()?;
        }

        let mut options = self.measure.options(&defaults);
        options.doctests = self.doctests || (defaults.doctests(&tests) && !self.no_doctests);
        options.no_doctests = self.no_doctests;
        options.per_test = self.per_test;
        options.affected = self.affected;
        // Such a run already has the counts of the tests that it spares.
        options.add_last_run &= !self.affected;
        options.outputs = written_paths(&reporting, &tests);

        let runner = CoverageRunner::open(&workspace, console)?;
        if self.dry_run {
            return print_affected(&runner.affected_tests(&tests, &options)?, console);
        }
        let measured = runner.test(
            &tests,
            &options,
            &mut open_reporters(&tests.harness, console)?,
        )?;
        if let Some(baseline) = &mut reporting.baseline
            && !measured.filter_matched_nothing()
        {
            runner.test_baseline(baseline, &tests, &options)?;
        }
        reporting.hint_at_stray_path(self.tests.filter.as_slice());
        Ok(reporting.finish(&measured, &options))
    }

    pub(super) fn watch(mut self, console: &Console) -> Result<Exit> {
        self.affected = true;
        let (workspace, tests) = self.load()?;
        let reporting = Reporting::new(&self.measure.report, &workspace, console)?;
        let outputs = written_paths(&reporting, &tests);
        let last_report = LastReport::default();
        covsnap_cli::watch(&workspace, &outputs, console, || {
            let exit = self.run_after(Some(&last_report), console);
            // Only the first run opens a browser tab.
            self.measure.report.outputs.stop_opening_browser();
            exit
        })
    }

    /// Checks that the flags make sense together, and finds the workspace and the test options.
    fn load(&self) -> Result<(Workspace, TestOptions)> {
        let report = &self.measure.report;
        if let Some(filter) = &self.tests.filter {
            report.outputs.refuse_stray_path(filter, "a test filter")?;
        }
        let mut args = self.tests.clone();
        if self.per_test || self.affected {
            args.harness.isolate_tests("recording each test")?;
        }
        let (workspace, mut tests) = args.load(Tool::Cov)?;
        tests
            .cargo
            .exclude_from_test
            .clone_from(&self.skip.exclude_from_test);
        if self.measure.ignore_run_fail {
            tests.harness.never_fail_fast();
        }
        if report.gates.ratchet && tests.is_partial() {
            bail!("--ratchet needs a run of all the tests, with no filter and no partition");
        }
        Ok((workspace, tests))
    }
}

/// Returns the paths that the coverage formats and the test reporters write.
fn written_paths(reporting: &Reporting<'_>, tests: &TestOptions) -> Vec<PathBuf> {
    let mut paths = reporting.outputs.paths();
    paths.extend(reporter_paths(&tests.harness));
    paths
}
