//! The flags that several subcommands share.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, bail};
use covsnap::snapshot::{Config, Pattern, Pending, RunOptions, Snapshot, Snapshots};
use covsnap::{Host, Workspace};
use covsnap_cli::{Console, PackageArgs, TestArgs};
use rayon::prelude::*;

/// The flags that say where to look for snapshots.
#[derive(clap::Args, Clone)]
pub(crate) struct SearchArgs {
    /// Look in folders that git ignores too
    #[arg(long, alias = "no-ignore")]
    include_ignored: bool,
    /// Accepted from cargo-insta; hidden folders are always searched
    #[arg(long, hide = true)]
    include_hidden: bool,
    /// Accepted from cargo-insta, for the one extension that insta writes
    #[arg(short, long, num_args = 1.., value_delimiter = ',', value_parser = snap_extension, hide = true)]
    extensions: Vec<String>,
}

fn snap_extension(extension: &str) -> Result<String> {
    if extension != "snap" {
        bail!(
            "insta writes only `.snap` files, so no others are searched\n  help: leave out --extensions, or give it `snap`"
        );
    }
    Ok(extension.to_owned())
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
    pub(crate) snapshot: Vec<String>,
    /// In place of what is pending, what differs from the merge base with this revision
    #[arg(long, value_name = "BASE")]
    pub(crate) since: Option<String>,
    /// Only the snapshots with this `group` in `list --json`, which have the same change; repeatable
    #[arg(long, value_name = "ID")]
    group: Vec<String>,
    #[command(flatten)]
    pub(crate) search: SearchArgs,
    #[command(flatten)]
    packages: PackageArgs,
}

impl SelectArgs {
    pub(crate) fn workspace(&self) -> Result<Workspace> {
        Ok(Workspace::load(&self.packages.options())?)
    }

    /// Returns what to tell the user when there is no snapshot to select.
    pub(crate) fn nothing_found(&self) -> String {
        match &self.since {
            Some(base) => format!("no snapshot changed since {base}"),
            None => "nothing is pending".to_owned(),
        }
    }

    /// Returns the selected snapshots. Each file that cannot be read gets a warning, and is left
    /// out of the result if there is a pattern.
    pub(crate) fn pending(&self, snapshots: &Snapshots<'_>, console: &Console) -> Result<Pending> {
        let options = self.packages.options();
        let only_selected_packages = !options.packages.is_empty() || !options.exclude.is_empty();
        let mut pending = match &self.since {
            Some(base) => snapshots.since(base, only_selected_packages)?,
            None => snapshots.pending(only_selected_packages),
        };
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
                if let Some(base) = &self.since {
                    bail!("no snapshot that changed since {base} matches `{text}`");
                }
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
            pending.same_value = 0;
        }
        if !self.group.is_empty() {
            self.keep_groups(&mut pending)?;
        }
        Ok(pending)
    }

    fn keep_groups(&self, pending: &mut Pending) -> Result<()> {
        let groups: Vec<_> = pending.snapshots.par_iter().map(Snapshot::group).collect();
        if let Some(unknown) = self.group.iter().find(|id| !groups.contains(id)) {
            bail!(
                "no pending snapshot is in the group `{unknown}`\n  help: `cargo snap list --json` gives the group of each"
            );
        }
        let mut is_selected = groups.iter().map(|group| self.group.contains(group));
        pending
            .snapshots
            .retain(|_| is_selected.next() == Some(true));
        pending.unreadable.clear();
        Ok(())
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
    /// Where nextest is not installed, fail
    #[arg(long, overrides_with = "test_runner_fallback", hide = true)]
    no_test_runner_fallback: bool,
    /// Under nextest, its profile
    #[arg(long, value_name = "NAME", hide = true)]
    nextest_profile: Option<String>,
    /// Under nextest, do not run the doctests
    #[arg(long, alias = "dnd", hide = true)]
    disable_nextest_doctest: bool,
    /// Accepted from cargo-insta; what is pending from other tests always stays
    #[arg(long, hide = true)]
    keep_pending: bool,
    /// Accepted from cargo-insta; --reporter says how tests are shown
    #[arg(short = 'Q', long, hide = true)]
    no_quiet: bool,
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
            options.nextest_program = config.nextest_program.clone();
            options.no_doctests = self.disable_nextest_doctest || config.no_doctests_with_nextest;
        }
        options
    }

    fn uses_nextest(&self, config: &Config) -> bool {
        let is_wanted = match self.test_runner {
            Some(Runner::Nextest) => true,
            Some(Runner::CargoTest) => false,
            Some(Runner::Auto) | None => config.nextest,
        };
        let may_fall_back = !self.no_test_runner_fallback
            && self.test_runner_fallback.unwrap_or(config.nextest_fallback);
        if is_wanted && may_fall_back && config.nextest_program.is_none() {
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

/// Makes one word of `--test-runner-fallback false`. Any other word after the flag is a filter.
pub(crate) fn join_fallback_value(args: &mut Vec<OsString>) {
    let is_flag_and_value = |pair: &[OsString]| {
        pair[0] == "--test-runner-fallback" && (pair[1] == "true" || pair[1] == "false")
    };
    while let Some(position) = args.windows(2).position(is_flag_and_value) {
        let value = args.remove(position + 1);
        args[position].push("=");
        args[position].push(value);
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;

    fn parse(flags: &str) -> RunArgs {
        let mut words = flags.split_whitespace().map(OsString::from).collect();
        join_fallback_value(&mut words);
        let command = RunArgs::augment_args(clap::Command::new("snap").no_binary_name(true));
        RunArgs::from_arg_matches(&command.try_get_matches_from(words).unwrap()).unwrap()
    }

    #[test]
    fn only_true_or_false_is_the_value_of_the_fallback() {
        let args = parse("--test-runner-fallback false");
        assert_eq!(args.test_runner_fallback, Some(false));
        assert_eq!(args.tests.filter, None);

        let args = parse("--test-runner-fallback parser");
        assert_eq!(args.test_runner_fallback, Some(true));
        assert_eq!(args.tests.filter.as_deref(), Some("parser"));
    }

    #[test]
    fn the_automatic_runner_is_the_configured_one() {
        let mut config = Config::default();
        config.nextest = true;
        assert!(parse("--test-runner auto").uses_nextest(&config));
        assert!(!parse("--test-runner cargo-test").uses_nextest(&config));
    }
}
