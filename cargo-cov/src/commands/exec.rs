//! `cargo cov exec` measures any command that builds with cargo and runs the result.

use std::ffi::OsString;
use std::process::Command;

use covsnap::{CoverageRunner, MeasureDefaults, Workspace};
use covsnap_cli::{Console, Exit, PackageArgs};

use crate::args::MeasureArgs;
use crate::reporting::Reporting;

/// The arguments of `cargo cov exec`.
#[derive(clap::Args)]
pub(super) struct Exec {
    /// The command and its arguments. What it builds is in $CARGO_TARGET_DIR
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    /// Measure the doctests that the command runs too
    #[arg(long, help_heading = "Measuring")]
    doctests: bool,
    #[command(flatten)]
    measure: MeasureArgs,
    #[command(flatten)]
    packages: PackageArgs,
}

impl Exec {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        let mut cargo = self.packages.options();
        let mut workspace = Workspace::load(&cargo)?;
        let defaults = MeasureDefaults::load(&workspace)?;
        defaults.choose_packages(&mut cargo, &mut workspace);
        let scope = &self.measure.instrument.scope;
        scope.choose_dependencies_of_any_feature(&cargo, &mut workspace)?;
        let mut options = self.measure.options(&defaults);
        options.doctests = self.doctests;
        let reporting = Reporting::after(&self.measure, &workspace, console)?;
        if let Some(baseline) = &reporting.baseline {
            baseline.require_file()?;
        }

        // Clap has checked that the command is not empty.
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command.stdout(reporting.program_stdout());

        let runner = CoverageRunner::open(&workspace, console)?;
        let measured = runner.exec(&cargo, &mut command, &options)?;
        Ok(reporting.finish(&measured, &options))
    }
}
