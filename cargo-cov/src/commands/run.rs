//! `cargo cov run` measures a program as `cargo run` starts it.

use std::ffi::OsString;

use covsnap::{CoverageRunner, MeasureDefaults, Workspace};
use covsnap_cli::{CargoArgs, Console, Exit};

use crate::args::MeasureArgs;
use crate::reporting::Reporting;

/// The arguments of `cargo cov run`.
#[derive(clap::Args)]
pub(super) struct Run {
    /// Arguments for the program
    #[arg(trailing_var_arg = true)]
    args: Vec<OsString>,
    #[command(flatten)]
    measure: MeasureArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

impl Run {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        let mut cargo = self.cargo.options();
        let mut workspace = Workspace::load(&cargo)?;
        let defaults = MeasureDefaults::load(&workspace)?;
        defaults.choose_features(&mut cargo, &workspace);
        let scope = &self.measure.instrument.scope;
        scope.choose_dependencies(&cargo, &mut workspace)?;
        let options = self.measure.options(&defaults);
        let reporting = Reporting::after(&self.measure, &workspace, console)?;
        if let Some(baseline) = &reporting.baseline {
            baseline.require_file()?;
        }

        let runner = CoverageRunner::open(&workspace, console)?;
        let measured = runner.run(&cargo, &self.args, reporting.program_stdout(), &options)?;
        Ok(reporting.finish(&measured, &options))
    }
}
