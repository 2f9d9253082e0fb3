use std::ffi::OsString;

use covsnap::{Meter, Workspace};
use covsnap_cli::{CargoArgs, Console, Exit};

use crate::args::MeasureArgs;
use crate::reporting::Reporting;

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
        let (cargo, options) = (self.cargo.options(), &self.measure.options());
        let workspace = Workspace::load(&cargo)?;
        let reporting = Reporting::new(&self.measure.report, &workspace, console)?;
        let meter = Meter::open(&workspace, console)?;
        Ok(reporting.conclude(
            &meter.run(&cargo, &self.args, reporting.program_stdout(), options)?,
            options,
        ))
    }
}
