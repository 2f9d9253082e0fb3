use std::ffi::OsString;
use std::process::Command;

use covsnap::{Meter, Workspace};
use covsnap_cli::{Console, Exit, PackageArgs};

use crate::args::MeasureArgs;
use crate::reporting::Reporting;

#[derive(clap::Args)]
pub(super) struct Exec {
    /// The command and its arguments. What it builds is in $CARGO_TARGET_DIR
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    measure: MeasureArgs,
    #[command(flatten)]
    packages: PackageArgs,
}

impl Exec {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        let (cargo, options) = (self.packages.options(), &self.measure.options());
        let workspace = Workspace::load(&cargo)?;
        let reporting = Reporting::new(&self.measure.report, &workspace, console)?;
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .stdout(reporting.program_stdout());
        let meter = Meter::open(&workspace, console)?;
        Ok(reporting.conclude(&meter.exec(&cargo, &mut command, options)?, options))
    }
}
