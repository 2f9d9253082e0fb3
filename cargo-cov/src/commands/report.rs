//! `cargo cov report` reports on the last run, or on saved runs, without building.

use std::path::PathBuf;

use covsnap::coverage::Run;
use covsnap::{CoverageRunner, Workspace};
use covsnap_cli::{CommonArgs, Console, Exit};

use crate::args::ReportArgs;
use crate::reporting::Reporting;
use crate::scope_args::ScopeArgs;

/// The arguments of `cargo cov report`.
#[derive(clap::Args)]
pub(super) struct Report {
    /// Saved runs and lcov files to add up [default: the last run]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    ignored: IgnoredArgs,
}

/// cargo-llvm-cov needs these flags repeated for a report. We accept and ignore them, because the
/// run has recorded them.
#[derive(clap::Args)]
struct IgnoredArgs {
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
        let cargo = self.common.options();
        let mut workspace = Workspace::load_or_empty(&cargo)?;
        if self.files.is_empty() {
            // What ran under `show-env` is counted only now, which needs their source.
            self.scope.choose_dependencies(&cargo, &mut workspace)?;
        }
        let reporting = Reporting::new(&self.report, &workspace, console)?;
        if self.files.is_empty() {
            // The runner stays open until the report is written.
            let runner = CoverageRunner::open(&workspace, console)?;
            let run = runner.last_run()?;
            self.scope.check_measured(&run)?;
            return reporting.report_earlier(&run);
        }
        let run = Run::merge_files(&self.files, &workspace, console)?;
        self.scope.check_measured(&run)?;
        reporting.report_earlier(&run)
    }
}
