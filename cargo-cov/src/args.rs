//! The flags that several subcommands share.

use std::path::PathBuf;

use clap::Args;
use covsnap::coverage::{Caps, Floors, Percent, Place, ReportOptions, Watermarks};
use covsnap::{MeasureDefaults, MeasureOptions, Systems};

use crate::idle_args::{IdleBuildArgs, IdleReportArgs};
use crate::output_args::OutputArgs;
use crate::scope_args::ScopeArgs;
use crate::view_args::ViewArgs;

/// The flags that change how the code is compiled for measuring.
#[derive(Args, Clone)]
#[command(next_help_heading = "Measuring")]
pub(crate) struct InstrumentArgs {
    /// Measure branches too
    #[arg(long)]
    branch: bool,
    /// Measure branches, and both values of every operand of && and ||
    #[arg(long, conflicts_with = "no_branch")]
    condition: bool,
    /// The same, and whether each operand was shown to change the outcome, where the compiler can tell
    #[arg(long, conflicts_with = "no_branch")]
    mcdc: bool,
    /// Do not measure branches, whatever Cargo.toml says
    #[arg(long, overrides_with = "branch")]
    no_branch: bool,
    /// Do not set cfg(coverage) for the measured crates
    #[arg(long)]
    no_cfg_coverage: bool,
    #[command(flatten)]
    pub(crate) scope: ScopeArgs,
    /// Do not set cfg(coverage_nightly) under a nightly compiler
    #[arg(long, hide_short_help = true)]
    no_cfg_coverage_nightly: bool,
    /// Measure only the code that is compiled for --target
    #[arg(long, conflicts_with = "coverage_host_only", hide_short_help = true)]
    coverage_target_only: bool,
    /// Measure only the code that is compiled for this system
    #[arg(long, hide_short_help = true)]
    coverage_host_only: bool,
    #[command(flatten)]
    idle: IdleBuildArgs,
}

impl InstrumentArgs {
    pub(crate) fn options(&self, defaults: &MeasureDefaults) -> MeasureOptions {
        let mut options = MeasureOptions::default();
        options.conditions = self.condition;
        options.mcdc = self.mcdc;
        options.branches =
            self.branch || self.condition || self.mcdc || (defaults.branches() && !self.no_branch);
        options.no_cfg_coverage = self.no_cfg_coverage;
        self.scope.apply(&mut options);
        options.no_cfg_coverage_nightly = self.no_cfg_coverage_nightly;
        if self.coverage_target_only {
            options.systems = Systems::TargetOnly;
        } else if self.coverage_host_only {
            options.systems = Systems::HostOnly;
        }
        options
    }
}

/// The flags of a subcommand that measures and then reports.
#[derive(Args, Clone)]
#[command(next_help_heading = "Measuring")]
pub(crate) struct MeasureArgs {
    /// Report nothing, and keep the counts for the next runs to add to until `report`
    #[arg(long, conflicts_with_all = ["ViewArgs", "OutputArgs", "GateArgs", "diff", "baseline", "explain", "unmeasured"])]
    no_report: bool,
    /// Add this run's counts to those of the last run
    #[arg(long)]
    no_clean: bool,
    /// Do not fail because a test or the program failed
    #[arg(long)]
    pub(crate) ignore_run_fail: bool,
    #[command(flatten)]
    pub(crate) instrument: InstrumentArgs,
    #[command(flatten)]
    pub(crate) report: ReportArgs,
}

impl MeasureArgs {
    pub(crate) fn options(&self, defaults: &MeasureDefaults) -> MeasureOptions {
        let mut options = self.instrument.options(defaults);
        options.accumulate = self.no_report;
        options.add_last_run = self.no_clean;
        options
    }
}

/// The flags of a subcommand that runs tests, by which it runs fewer of them or none.
#[derive(Args, Clone)]
#[command(next_help_heading = "Measuring")]
pub(crate) struct SkipArgs {
    /// With --workspace, report on this package but do not run its tests
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    pub(crate) exclude_from_test: Vec<String>,
    /// cargo-llvm-cov's older way to say `report`
    #[arg(long, conflicts_with = "no_report", hide = true)]
    pub(crate) no_run: bool,
}

/// The flags that say what a report counts, where it goes and what it must reach.
#[derive(Args, Clone)]
#[command(next_help_heading = "What counts")]
pub(crate) struct ReportArgs {
    /// Leave nothing within a file out, not even test code; counts are then llvm-cov's
    #[arg(long)]
    raw: bool,
    /// Leave out files whose paths match; repeatable
    #[arg(long, value_name = "REGEX")]
    ignore_filename_regex: Vec<String>,
    /// Count the files in each package's examples folder
    #[arg(long, conflicts_with = "ratchet")]
    include_examples: bool,
    /// Leave out this package's files, though its tests run; repeatable
    #[arg(long, value_name = "SPEC")]
    exclude_from_report: Vec<String>,
    /// Leave the records of functions out of lcov and JSON
    #[arg(long, hide_short_help = true)]
    skip_functions: bool,
    /// The percentages from which the HTML shows a figure as good and as fair [default: 80,50]
    #[arg(long, value_name = "HIGH,LOW", hide_short_help = true)]
    coverage_watermark: Option<Watermarks>,
    /// Leave out lines that hold only closing brackets
    #[arg(long)]
    ignore_braces: bool,
    /// Say why a file or a line counts or does not, and which binaries hold it; repeatable
    #[arg(long, value_name = "FILE[:LINE]")]
    explain: Vec<Place>,
    /// List the code that was not compiled or has no counters, and what would turn it on
    #[arg(long)]
    unmeasured: bool,
    /// Also report the lines changed since the merge base with this revision
    #[arg(long, value_name = "BASE")]
    pub(crate) diff: Option<String>,
    /// Report the lines lost and gained since a saved run, an lcov file or a revision's merge base
    #[arg(long, value_name = "FILE|REV")]
    pub(crate) baseline: Option<PathBuf>,
    /// Give absolute paths, not those in the repository
    #[arg(long)]
    absolute_paths: bool,
    /// Accepted from cargo-llvm-cov; paths are relative anyway
    #[arg(long, hide = true, conflicts_with = "absolute_paths")]
    remap_path_prefix: bool,
    #[command(flatten)]
    pub(crate) views: ViewArgs,
    #[command(flatten)]
    pub(crate) outputs: OutputArgs,
    #[command(flatten)]
    pub(crate) gates: GateArgs,
    #[command(flatten)]
    pub(crate) idle: IdleReportArgs,
}

impl ReportArgs {
    pub(crate) fn options(&self) -> ReportOptions {
        let mut options = ReportOptions::default();
        options.raw = self.raw;
        options.absolute_paths = self.absolute_paths;
        options.ignore_filename_regex = self.ignore_filename_regex.clone();
        options.include_examples = self.include_examples;
        options.exclude_packages = self.exclude_from_report.clone();
        options.skip_functions = self.skip_functions;
        options.watermarks = self.coverage_watermark.unwrap_or_default();
        options.ignore_braces = self.ignore_braces;
        options.explain = self.explain.clone();
        options.list_unmeasured = self.unmeasured;
        options.diff = self.diff.clone();
        options
    }
}

/// The flags that make the command fail when coverage is too low.
#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Gates")]
pub(crate) struct GateArgs {
    /// Exit 1 if fewer of the lines ran
    #[arg(long, value_name = "PCT", allow_negative_numbers = true)]
    fail_under_lines: Option<Percent>,
    /// The same for functions
    #[arg(long, value_name = "PCT", allow_negative_numbers = true)]
    fail_under_functions: Option<Percent>,
    /// The same for regions
    #[arg(long, value_name = "PCT", allow_negative_numbers = true)]
    fail_under_regions: Option<Percent>,
    /// The same for branches
    #[arg(long, value_name = "PCT", allow_negative_numbers = true)]
    fail_under_branches: Option<Percent>,
    /// The same for the lines of each file
    #[arg(long, value_name = "PCT", allow_negative_numbers = true)]
    fail_under_file_lines: Option<Percent>,
    /// The same for the changed lines
    #[arg(
        long,
        value_name = "PCT",
        allow_negative_numbers = true,
        requires = "diff"
    )]
    fail_under_diff: Option<Percent>,
    /// Exit 1 if changed code was not compiled or has no counters
    #[arg(long, requires = "diff")]
    fail_unmeasured: bool,
    /// Exit 1 if more lines did not run
    #[arg(long, value_name = "N")]
    fail_uncovered_lines: Option<u64>,
    /// The same for functions
    #[arg(long, value_name = "N")]
    fail_uncovered_functions: Option<u64>,
    /// The same for regions
    #[arg(long, value_name = "N")]
    fail_uncovered_regions: Option<u64>,
    /// Exit 1 if more lines ran in the baseline and no longer do
    #[arg(long, value_name = "N", requires = "baseline")]
    fail_lost_lines: Option<u64>,
    /// Exit 1 if the lines fall more points below the baseline
    #[arg(
        long,
        value_name = "PCT",
        allow_negative_numbers = true,
        requires = "baseline"
    )]
    fail_drop: Option<Percent>,
    /// Apply the gates in Cargo.toml even if a filter or a partition leaves tests out
    #[arg(long)]
    pub(crate) gate_partial: bool,
    /// Raise the floors in Cargo.toml to today's figures
    #[arg(long, conflicts_with_all = ["raw", "ignore_filename_regex", "ignore_braces"])]
    pub(crate) ratchet: bool,
}

impl GateArgs {
    /// Returns the lowest percentages that pass.
    pub(crate) fn floors(self) -> Floors {
        let mut floors = Floors::default();
        floors.lines = self.fail_under_lines;
        floors.functions = self.fail_under_functions;
        floors.regions = self.fail_under_regions;
        floors.branches = self.fail_under_branches;
        floors.file_lines = self.fail_under_file_lines;
        floors.diff = self.fail_under_diff;
        floors
    }

    /// Returns the highest numbers of uncovered items that pass.
    pub(crate) fn caps(self) -> Caps {
        let mut caps = Caps::default();
        caps.lines = self.fail_uncovered_lines;
        caps.functions = self.fail_uncovered_functions;
        caps.regions = self.fail_uncovered_regions;
        caps.unmeasured = self.fail_unmeasured;
        caps.lost_lines = self.fail_lost_lines;
        caps.drop = self.fail_drop;
        caps
    }
}
