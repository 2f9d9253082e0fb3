use std::path::PathBuf;

use covsnap::coverage::Run;
use covsnap::{Meter, Workspace};
use covsnap_cli::{CommonArgs, Console, Exit};

use crate::args::ReportArgs;
use crate::reporting::Reporting;

#[derive(clap::Args)]
pub(super) struct Report {
    /// Saved runs and lcov files to add up [default: the last run]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    remembered: Remembered,
}

/// cargo-llvm-cov needs these said again. The run has them already.
#[derive(clap::Args)]
struct Remembered {
    #[arg(long, hide = true)]
    release: bool,
    #[arg(long, hide = true)]
    doctests: bool,
    #[arg(long, hide = true)]
    branch: bool,
    #[arg(long, hide = true)]
    profile: Option<String>,
    #[arg(long, hide = true)]
    target: Option<String>,
}

impl Report {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        for file in self.files.iter().filter(|file| !file.exists()) {
            self.report.outputs.refuse_stray_path(
                &file.to_string_lossy(),
                "a file to merge, and there is none",
            )?;
        }
        let workspace = Workspace::load_or_empty(&self.common.options())?;
        let reporting = Reporting::new(&self.report, &workspace, console)?;
        if self.files.is_empty() {
            let meter = Meter::open(&workspace, console)?;
            return reporting.report(&meter.last_run()?, Exit::Success);
        }
        reporting.report(
            &Run::merge_files(&self.files, &workspace, console)?,
            Exit::Success,
        )
    }
}
