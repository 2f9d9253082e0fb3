//! `cargo snap test` runs the tests and shows what differs. `update` and `watch` are forms of it.

use std::collections::HashSet;
use std::mem;
use std::path::{self, PathBuf};

use anyhow::{Result, bail};
use covsnap::snapshot::{Collected, Config, Decision, RunOptions, Snapshot, Unreferenced, Update};
use covsnap::text::counted;
use covsnap::{Host, Verdict};
use covsnap_cli::{
    Console, Exit, Tool, means_stdout, open_reporters, print_affected, reporter_paths,
    result_stream,
};

use super::audit::audit;
use crate::args::RunArgs;
use crate::printing::{diffs, print_decided};
use crate::reports::ReportArgs;
use crate::review;
use crate::summary::{Afterwards, describe_failures, summarize};
use crate::unused::handle_unused;

pub(super) const EXAMPLES: &str = "Examples:
  cargo snap                                run the tests and show what differs
  cargo snap --review                       the same, and then go through it
  cargo snap --check --unreferenced reject  in CI: change nothing, and fail on any difference";

/// The arguments of `cargo snap test`, `update` and `watch`.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Snapshots")]
pub(super) struct Test {
    /// Then go through what differs, on a full screen
    #[arg(long, conflicts_with_all = ["accept", "check"])]
    review: bool,
    /// Accept what this run produces
    #[arg(long, conflicts_with = "check")]
    accept: bool,
    /// Accept the snapshots that are new, and leave the changed ones pending
    #[arg(long, conflicts_with_all = ["accept", "check"])]
    accept_unseen: bool,
    /// Leave every file as it was; the default when CI is set
    #[arg(long, alias = "no-force-pass", overrides_with = "check")]
    check: bool,
    /// Accept, and rewrite matching snapshots in today's form too
    #[arg(long, conflicts_with = "check")]
    force_update_snapshots: bool,
    /// Print every diff whole, and not one example of each replacement
    #[arg(long)]
    all_diffs: bool,
    /// Run only the tests that a change can affect
    #[arg(long)]
    affected: bool,
    /// With --affected, list the tests that would run and why, and run none
    #[arg(long, requires = "affected", conflicts_with = "review")]
    dry_run: bool,
    /// Settle the snapshots that hold conflict markers with what their tests give
    #[arg(long, conflicts_with_all = ["check", "affected", "accept_unseen", "force_update_snapshots"])]
    resolve: bool,
    /// Name the snapshots that vary between runs or hold something of this machine
    #[arg(long, conflicts_with_all = ["review", "accept", "accept_unseen", "force_update_snapshots", "resolve", "affected", "why", "unreferenced"])]
    audit: bool,
    /// For --audit, how often to run the tests [default: 3]
    #[arg(long, value_name = "N", requires = "audit", value_parser = clap::value_parser!(u32).range(2..))]
    repeat: Option<u32>,
    /// Name the changed lines that each differing snapshot's test ran
    #[arg(long)]
    why: bool,
    /// For --why, count changes from the merge base with this revision [default: HEAD]
    #[arg(long, value_name = "BASE", requires = "why")]
    diff: Option<String>,
    /// What to do with snapshots that are proven unused
    #[arg(long, value_name = "ACTION")]
    unreferenced: Option<Unreferenced>,
    #[arg(long, hide = true, conflicts_with = "unreferenced")]
    delete_unreferenced_snapshots: bool,
    /// Write every mismatch to one file, for `import-run` in another checkout
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    run: RunArgs,
}

impl Test {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        if self.audit {
            return audit(&self.run, self.repeat, console);
        }
        if self.review {
            review::require_terminal()?;
        }
        let mut args = self.run.tests.clone();
        if self.why {
            args.harness.isolate_tests("--why")?;
        }
        if self.affected {
            args.harness.isolate_tests("--affected")?;
        }
        let (workspace, tests) = args.load(Tool::Snap)?;
        if self.save.as_deref().is_some_and(means_stdout) {
            bail!(
                "saved mismatches are binary, so they cannot go to stdout\n  help: name a file, as in --save=FILE"
            );
        }
        let stream = self.reports.result_stream(result_stream(&tests.harness))?;
        let snapshots = self.run.search.open(&workspace, console)?;
        let config = &snapshots.config;
        let mut options = self.options(config);
        options.outputs = self.written_paths(&tests)?;
        if self.dry_run {
            return print_affected(&snapshots.affected_tests(&tests, &options)?, console);
        }
        let mut collected = snapshots.test(
            &tests,
            &options,
            &mut open_reporters(&tests.harness, console)?,
        )?;

        self.reports
            .write_run(&collected, &workspace, stream, console)?;
        let action = self.unreferenced_action(config);
        let unused_exit = handle_unused(&collected.unused, action, &snapshots, stream, console)?;

        let will_review = self.will_review(config);
        let mismatches = &collected.pending.snapshots;
        if !will_review {
            console.print_to(stream, &self.describe(mismatches, options.update))?;
        }
        let marked = mismatches.iter().filter(|it| it.context.failure.is_some());
        let failures = describe_failures(&collected.failed_tests, marked.count());
        print_decided(
            Decision::Accept,
            &collected.accepted,
            mismatches,
            stream,
            console,
        )?;

        let unaccepted = take_unaccepted(&mut collected);
        if !self.resolve && unaccepted.iter().any(Snapshot::settles_conflict) {
            console.note("some snapshots hold a merge conflict; `cargo snap --resolve --accept` settles only those");
        }
        let mut differing = unaccepted.len();
        if will_review && differing > 0 {
            differing -= review::run(&workspace, &snapshots, unaccepted, console)?;
        }

        let snapshots_exit = print_summary(&collected, differing, options.update, console);
        if collected.verdict == Verdict::Failed {
            console.error(&failures);
        }
        let tests_exit = Exit::after_tests(collected.verdict, console);
        Ok(snapshots_exit.max(unused_exit).max(tests_exit))
    }

    fn describe(&self, mismatches: &[Snapshot], update: Update) -> String {
        match update {
            // One example of each replacement would hide the two sides of a conflict.
            _ if self.all_diffs || self.resolve => diffs(mismatches),
            Update::Check => summarize(mismatches, Afterwards::Discarded),
            _ => summarize(mismatches, Afterwards::Kept),
        }
    }

    /// Runs `cargo snap update`, which is `cargo snap test --accept`.
    pub(super) fn update(mut self, console: &Console) -> Result<Exit> {
        if self.check || self.review || self.audit {
            bail!(
                "`update` accepts, so it takes neither --check nor --review, nor --audit\n  help: use `cargo snap test`"
            );
        }
        self.accept = true;
        self.run(console)
    }

    pub(super) fn watch(mut self, console: &Console) -> Result<Exit> {
        if self.review {
            bail!("`watch` takes no --review\n  help: run `cargo snap review` in another terminal");
        }
        let (workspace, tests) = self.run.tests.load(Tool::Snap)?;
        let outputs = self.written_paths(&tests)?;
        // Elsewhere a rebuild reruns a binary's tests anyway. `--isolate binary` is the way out.
        let may_isolate = tests.harness.clone().isolate_tests("watch").is_ok();
        self.affected |= cfg!(target_os = "linux") && may_isolate;
        covsnap_cli::watch(&workspace, &outputs, console, || self.run(console))
    }

    /// Returns the paths that the reports and the test reporters write.
    fn written_paths(&self, tests: &covsnap::TestOptions) -> Result<Vec<PathBuf>> {
        let mut outputs = reporter_paths(&tests.harness);
        for output in self.reports.paths().chain(&self.save) {
            outputs.push(path::absolute(output)?);
        }
        Ok(outputs)
    }

    fn options(&self, config: &Config) -> RunOptions {
        let mut options = self.run.options(config);
        options.update = self.update_mode(config);
        options.save = self.save.clone();
        options.find_unused = self.unreferenced_action(config) != Unreferenced::Ignore;
        options.affected = self.affected;
        options.resolve = self.resolve;
        // Whoever asks for unused snapshots to be deleted does not wait for a decision on them.
        options.find_renames = self.unreferenced_action(config) != Unreferenced::Delete;
        if self.why {
            let base = self.diff.as_deref().unwrap_or("HEAD");
            options.why = Some(base.to_owned());
        }
        options
    }

    /// Decides what happens to a mismatch. A flag wins over the configuration.
    fn update_mode(&self, config: &Config) -> Update {
        if self.force_update_snapshots {
            Update::Force
        } else if self.accept {
            Update::Accept
        } else if self.accept_unseen {
            Update::AcceptUnseen
        } else if self.check {
            Update::Check
        } else if self.review || self.resolve {
            Update::LeavePending
        } else {
            config.update
        }
    }

    /// Decides what happens to unused snapshots. The result is never `Auto`.
    fn unreferenced_action(&self, config: &Config) -> Unreferenced {
        // Clap allows only one of these two flags.
        let from_flag = if self.delete_unreferenced_snapshots {
            Some(Unreferenced::Delete)
        } else {
            self.unreferenced
        };
        let only_checks = self.update_mode(config) == Update::Check;
        match from_flag.unwrap_or(config.unreferenced) {
            Unreferenced::Auto if config.in_ci || only_checks => Unreferenced::Reject,
            Unreferenced::Auto => Unreferenced::Delete,
            // `--check` promises to change no file.
            Unreferenced::Delete if self.check => Unreferenced::Reject,
            // Where checking is only the default, a flag can still ask for a deletion, but the
            // configuration cannot.
            Unreferenced::Delete if only_checks && from_flag.is_none() => Unreferenced::Reject,
            action => action,
        }
    }

    /// Returns whether a review follows the tests. The configuration asks for one only where it
    /// is possible.
    fn will_review(&self, config: &Config) -> bool {
        if self.review {
            return true;
        }
        config.review && self.update_mode(config) != Update::Check && review::has_terminal()
    }
}

/// Takes this run's mismatches out of `collected`, and returns those that were not accepted.
fn take_unaccepted(collected: &mut Collected) -> Vec<Snapshot> {
    let accepted: HashSet<_> = collected.accepted.done.iter().collect();
    let mut mismatches = mem::take(&mut collected.pending.snapshots);
    mismatches.retain(|snapshot| !accepted.contains(&snapshot.id));
    mismatches
}

/// Prints what is still wrong and what to do next, and returns the exit code for the snapshots.
fn print_summary(
    collected: &Collected,
    differing: usize,
    update: Update,
    console: &Console,
) -> Exit {
    let unreadable = &collected.pending.unreadable;
    for error in unreadable {
        console.error(&error.to_string());
    }
    for mismatch in &collected.unrepairable {
        console.error(&format!("a snapshot does not match in {mismatch}"));
    }
    if collected.earlier > 0 {
        let count = counted(collected.earlier, "snapshot");
        console.note(&format!(
            "{count} still pending from earlier runs; see `cargo snap list`"
        ));
    }
    // A snapshot that could not be accepted has already had an error of its own.
    if differing > 0 && collected.accepted.left.is_empty() {
        let count = counted(differing, "snapshot");
        let help = if update == Update::Check {
            "no file was changed; run `cargo snap --review` at a terminal"
        } else if collected.verdict == Verdict::Failed {
            "mend the tests first; `cargo snap diff` shows all that is pending"
        } else {
            "see it all with `cargo snap diff`, go through it with `cargo snap review`, or take it with `cargo snap accept`"
        };
        console.error(&format!("{count} did not match\n  help: {help}"));
    }

    if differing == 0 && collected.unrepairable.is_empty() && unreadable.is_empty() {
        Exit::Success
    } else {
        Exit::Unmet
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};
    use covsnap::snapshot::Unreferenced::{Auto, Delete, Ignore, Reject, Warn};

    use super::*;

    fn parse(flags: &str) -> Test {
        let command = Test::augment_args(Command::new("snap").no_binary_name(true));
        let matches = command.try_get_matches_from(flags.split_whitespace());
        Test::from_arg_matches(&matches.unwrap()).unwrap()
    }

    fn locally(unreferenced: Unreferenced) -> Config {
        let mut config = Config::default();
        config.unreferenced = unreferenced;
        config
    }

    fn in_ci(unreferenced: Unreferenced) -> Config {
        let mut config = locally(unreferenced);
        config.in_ci = true;
        config.update = Update::Check;
        config
    }

    #[track_caller]
    fn check_update(flags: &str, config: Config, expected: Update) {
        assert_eq!(parse(flags).update_mode(&config), expected);
    }

    #[track_caller]
    fn check_unreferenced(flags: &str, config: Config, expected: Unreferenced) {
        assert_eq!(parse(flags).unreferenced_action(&config), expected);
    }

    #[test]
    fn without_flags_the_configuration_decides() {
        check_update("", locally(Ignore), Update::LeavePending);
        check_update("", in_ci(Ignore), Update::Check);
        check_unreferenced("", locally(Warn), Warn);
    }

    #[test]
    fn a_flag_wins_over_the_configuration() {
        check_update("--accept", in_ci(Ignore), Update::Accept);
        check_update("--accept-unseen", in_ci(Ignore), Update::AcceptUnseen);
        check_update("--review", in_ci(Ignore), Update::LeavePending);
        check_update("--check", locally(Ignore), Update::Check);
        check_unreferenced("--unreferenced warn", locally(Delete), Warn);
    }

    #[test]
    fn forcing_wins_over_accepting() {
        check_update(
            "--accept --force-update-snapshots",
            locally(Ignore),
            Update::Force,
        );
    }

    #[test]
    fn auto_rejects_in_ci_and_deletes_elsewhere() {
        check_unreferenced("--accept", in_ci(Auto), Reject);
        check_unreferenced("", locally(Auto), Delete);
    }

    #[test]
    fn the_check_flag_never_deletes() {
        check_unreferenced("--check", locally(Auto), Reject);
        check_unreferenced("--check", locally(Delete), Reject);
        check_unreferenced("--check --unreferenced delete", locally(Ignore), Reject);
    }

    #[test]
    fn only_a_flag_deletes_where_checking_is_the_default() {
        check_unreferenced("", in_ci(Delete), Reject);
        check_unreferenced("--unreferenced delete", in_ci(Ignore), Delete);
        check_unreferenced("--delete-unreferenced-snapshots", in_ci(Ignore), Delete);
    }
}
