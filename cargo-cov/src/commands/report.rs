//! `cargo cov report` reports on the last run, or on saved runs, without building.

use std::path::PathBuf;

use covsnap::coverage::Run;
use covsnap::{CargoOptions, CoverageRunner, Workspace};
use covsnap_cli::{Console, Exit, PackageArgs};

use crate::args::ReportArgs;
use crate::idle_args::RepeatedArgs;
use crate::reporting::Reporting;
use crate::scope_args::ScopeArgs;

/// The arguments of `cargo cov report`.
#[derive(clap::Args)]
pub(super) struct Report {
    /// Saved runs and lcov files to add up [default: the last run]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// After `show-env`, a measured binary that is outside $CARGO_TARGET_DIR; repeatable
    #[arg(long, value_name = "PATH", conflicts_with = "files")]
    object: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    packages: PackageArgs,
    #[command(flatten)]
    repeated: RepeatedArgs,
    #[command(flatten)]
    recorded: RecordedArgs,
}

/// cargo-llvm-cov needs these flags repeated for a report. We accept and ignore them, because the
/// run has recorded them.
#[derive(clap::Args)]
struct RecordedArgs {
    #[arg(long, hide = true)]
    doctests: bool,
    #[arg(long, hide = true)]
    branch: bool,
    #[arg(long, hide = true)]
    coverage_target_only: bool,
    #[arg(long, hide = true)]
    mcdc: bool,
    #[arg(long, hide = true)]
    coverage_host_only: bool,
    #[arg(long, hide = true)]
    nextest_archive_file: Option<PathBuf>,
}

impl Report {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        for file in self.files.iter().filter(|file| !file.exists()) {
            self.report.outputs.refuse_stray_path(
                &file.to_string_lossy(),
                "a file to merge, and there is none",
            )?;
        }
        let cargo = self.packages.options();
        if self.files.is_empty() {
            return report_last_run(&self.report, &self.scope, &cargo, &self.object, console);
        }
        let workspace = Workspace::load_or_empty(&cargo)?;
        let mut reporting = Reporting::new(&self.report, &workspace, console)?;
        reporting.narrow_to(&cargo)?;
        let run = Run::merge_files(&self.files, &workspace, console)?;
        self.scope.check_measured(&run, &workspace)?;
        reporting.report_earlier(&run)
    }
}

/// Reports on the packages of the last run that `cargo` selects.
pub(super) fn report_last_run(
    args: &ReportArgs,
    scope: &ScopeArgs,
    cargo: &CargoOptions,
    objects: &[PathBuf],
    console: &Console,
) -> anyhow::Result<Exit> {
    let mut workspace = Workspace::load_or_empty(cargo)?;
    // What ran under `show-env` is counted only now, which needs their source.
    scope.choose_dependencies_of_any_feature(cargo, &mut workspace)?;
    let mut reporting = Reporting::new(args, &workspace, console)?;
    reporting.narrow_to(cargo)?;
    // The runner stays open until the report is written.
    let runner = CoverageRunner::open(&workspace, console)?;
    let run = runner.last_run_with(objects)?;
    scope.check_measured(&run, &workspace)?;
    reporting.report_earlier(&run)
}
