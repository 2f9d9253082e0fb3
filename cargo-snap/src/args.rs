//! The flags that several subcommands share.

use std::process::Command;

use anyhow::{Result, bail};
use covsnap::snapshot::{Config, Pattern, Pending, RunOptions, Snapshot, Snapshots};
use covsnap::{Host, Workspace};
use covsnap_cli::{Console, PackageArgs, TestArgs};

/// The flags that say where to look for snapshots.
#[derive(clap::Args, Clone)]
pub(crate) struct SearchArgs {
    /// Look in folders that git ignores too
    #[arg(long, alias = "no-ignore")]
    include_ignored: bool,
    /// Accepted from cargo-insta; hidden folders are always searched
    #[arg(long, hide = true)]
    include_hidden: bool,
}

impl SearchArgs {
    /// Opens the workspace's snapshots, with these flags added to its configuration.
    pub(crate) fn open<'a>(
        &self,
        workspace: &'a Workspace,
        console: &'a Console,
    ) -> Result<Snapshots<'a>> {
        let mut snapshots = Snapshots::open(workspace, console)?;
        snapshots.config.include_ignored |= self.include_ignored;
        Ok(snapshots)
    }
}

/// The arguments that select some of the pending snapshots.
#[derive(clap::Args)]
pub(crate) struct SelectArgs {
    /// A path, path:line, a folder, a name or a glob [default: all]
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    /// cargo-insta's way to give a pattern
    #[arg(long, value_name = "PATTERN")]
    snapshot: Vec<String>,
    #[command(flatten)]
    pub(crate) search: SearchArgs,
    #[command(flatten)]
    packages: PackageArgs,
}

impl SelectArgs {
    pub(crate) fn workspace(&self) -> Result<Workspace> {
        Ok(Workspace::load(&self.packages.options())?)
    }

    /// Returns the selected snapshots. Each file that cannot be read gets a warning, and is left
    /// out of the result if there is a pattern.
    pub(crate) fn pending(&self, snapshots: &Snapshots<'_>, console: &Console) -> Result<Pending> {
        let options = self.packages.options();
        let only_selected_packages = !options.packages.is_empty() || !options.exclude.is_empty();
        let mut pending = snapshots.pending(only_selected_packages);
        for error in &pending.unreadable {
            console.warn(&error.to_string());
        }

        let current_dir = std::env::current_dir()?;
        let mut patterns = Vec::new();
        for text in self.patterns.iter().chain(&self.snapshot) {
            let pattern = Pattern::new(text, &current_dir);
            if !pending
                .snapshots
                .iter()
                .any(|snapshot| pattern.matches(snapshot))
            {
                bail!(
                    "no pending snapshot matches `{text}`\n  help: `cargo snap list` shows what is pending"
                );
            }
            patterns.push(pattern);
        }
        if !patterns.is_empty() {
            let is_selected =
                |snapshot: &Snapshot| patterns.iter().any(|pattern| pattern.matches(snapshot));
            pending.snapshots.retain(is_selected);
            pending.unreadable.clear();
        }
        Ok(pending)
    }
}

/// The values of `--test-runner`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Runner {
    Auto,
    CargoTest,
    Nextest,
}

/// The flags of every subcommand that runs the tests.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Snapshots")]
pub(crate) struct RunArgs {
    /// A snapshot's header must match too
    #[arg(long)]
    require_full_match: bool,
    /// Only the inputs of glob! that match; repeatable
    #[arg(long, value_name = "GLOB")]
    glob_filter: Vec<String>,
    /// Who runs the tests
    #[arg(long, value_name = "RUNNER")]
    test_runner: Option<Runner>,
    /// Where nextest is not installed, do without it
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide = true)]
    test_runner_fallback: Option<bool>,
    /// Under nextest, its profile
    #[arg(long, value_name = "NAME", hide = true)]
    nextest_profile: Option<String>,
    /// Under nextest, do not run the doctests
    #[arg(long, alias = "dnd", hide = true)]
    disable_nextest_doctest: bool,
    /// Accepted from cargo-insta; what is pending from other tests always stays
    #[arg(long, alias = "no-quiet", hide = true)]
    keep_pending: bool,
    #[command(flatten)]
    pub(crate) search: SearchArgs,
    #[command(flatten)]
    pub(crate) tests: TestArgs,
}

impl RunArgs {
    /// Converts the flags to the core's options. A flag wins over the configuration.
    pub(crate) fn options(&self, config: &Config) -> RunOptions {
        let mut options = RunOptions::default();
        options.require_full_match = self.require_full_match;
        options.glob_filter = self.glob_filter.clone();
        if self.uses_nextest(config) {
            let mut nextest_args = Vec::new();
            if let Some(profile) = &self.nextest_profile {
                nextest_args.push(format!("--profile={profile}"));
            }
            options.nextest = Some(nextest_args);
            options.no_doctests = self.disable_nextest_doctest || config.no_doctests_with_nextest;
        }
        options
    }

    fn uses_nextest(&self, config: &Config) -> bool {
        let is_wanted = match self.test_runner {
            Some(runner) => runner == Runner::Nextest,
            None => config.nextest,
        };
        let may_fall_back = self.test_runner_fallback.unwrap_or(config.nextest_fallback);
        if is_wanted && may_fall_back {
            return nextest_is_installed();
        }
        is_wanted
    }
}

fn nextest_is_installed() -> bool {
    Command::new("cargo")
        .args(["nextest", "--version"])
        .output()
        .is_ok_and(|output| output.status.success())
}
