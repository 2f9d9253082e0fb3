use std::collections::HashSet;

use anyhow::{Result, bail};
use covsnap::snapshot::{Collected, Config, Decision, RunOptions, Snapshots, Unreferenced, Update};
use covsnap::text::counted;
use covsnap::{Host, Workspace};
use covsnap_cli::{Console, Exit, TestArgs, reporter_takes_stdout, reporters};
use rayon::prelude::*;

use super::choosing::Looking;
use super::{decide, list, prune};
use crate::review;

pub(super) const EXAMPLES: &str = "Examples:
  cargo snap                                run the tests and show what differs
  cargo snap --review                       the same, and then go through it
  cargo snap --check --unreferenced reject  in CI: change nothing, and fail on any difference";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Runner {
    Auto,
    CargoTest,
    Nextest,
}

/// What every subcommand that runs the tests takes.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Snapshots")]
pub(super) struct RunArgs {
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
    pub(super) looking: Looking,
    #[command(flatten)]
    pub(super) tests: TestArgs,
}

impl RunArgs {
    pub(super) fn options(&self, config: &Config) -> RunOptions {
        let mut options = RunOptions::default();
        (options.require_full_match, options.glob_filter) =
            (self.require_full_match, self.glob_filter.clone());
        let is_installed = || {
            std::process::Command::new("cargo")
                .args(["nextest", "--version"])
                .output()
                .is_ok_and(|done| done.status.success())
        };
        let wanted = self
            .test_runner
            .map_or(config.nextest, |runner| runner == Runner::Nextest);
        if wanted
            && (!self.test_runner_fallback.unwrap_or(config.nextest_fallback) || is_installed())
        {
            options.nextest = Some(
                self.nextest_profile
                    .iter()
                    .map(|profile| format!("--profile={profile}"))
                    .collect(),
            );
            options.no_doctests = self.disable_nextest_doctest || config.no_doctests_with_nextest;
        }
        options
    }
}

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
    #[arg(long)]
    check: bool,
    /// Accept, and rewrite matching snapshots in today's form too
    #[arg(long, conflicts_with = "check")]
    force_update_snapshots: bool,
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
    #[command(flatten)]
    run: RunArgs,
}

impl Test {
    pub(super) fn accepting(self) -> Result<Self> {
        if self.check || self.review {
            bail!(
                "`update` accepts, so it takes neither --check nor --review\n  help: use `cargo snap test`"
            );
        }
        Ok(Self {
            accept: true,
            ..self
        })
    }

    fn update(&self, config: &Config) -> Update {
        let flags = [
            (self.force_update_snapshots, Update::Force),
            (self.accept, Update::Accept),
            (self.accept_unseen, Update::AcceptUnseen),
            (self.check, Update::Check),
            (self.review, Update::LeavePending),
        ];
        flags
            .into_iter()
            .find_map(|(given, update)| given.then_some(update))
            .unwrap_or(config.update)
    }

    fn unreferenced(&self, config: &Config, update: Update) -> Unreferenced {
        let given = self.unreferenced.or(self
            .delete_unreferenced_snapshots
            .then_some(Unreferenced::Delete));
        match given.unwrap_or(config.unreferenced) {
            Unreferenced::Auto if config.in_ci || update == Update::Check => Unreferenced::Reject,
            // Only a flag can ask for a deletion where files are otherwise left as they were.
            Unreferenced::Delete if self.check || update == Update::Check && given.is_none() => {
                Unreferenced::Reject
            }
            Unreferenced::Auto => Unreferenced::Delete,
            action => action,
        }
    }

    pub(super) fn watch(&self, console: &Console) -> Result<Exit> {
        if self.review {
            bail!("`watch` takes no --review\n  help: run `cargo snap review` in another terminal");
        }
        let (workspace, tests) = self.run.tests.load("snap")?;
        covsnap_cli::watch(
            &workspace,
            &Vec::from_iter(TestArgs::outputs(&tests)),
            console,
            || self.run(console),
        )
    }

    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        if self.review {
            review::need_terminal()?;
        }
        let mut args = self.run.tests.clone();
        if self.why {
            args.harness.isolate_tests("--why")?;
        }
        let (workspace, tests) = args.load("snap")?;
        let snapshots = self.run.looking.open(&workspace, console)?;
        let mut options = self.run.options(&snapshots.config);
        options.update = self.update(&snapshots.config);
        options.why = self
            .why
            .then(|| self.diff.clone().unwrap_or_else(|| "HEAD".to_owned()));
        let unreferenced = self.unreferenced(&snapshots.config, options.update);
        options.find_unused = unreferenced != Unreferenced::Ignore;
        let mut collected =
            snapshots.test(&tests, &options, &mut reporters(&tests.harness, console)?)?;

        let stdout_is_taken = reporter_takes_stdout(&tests.harness);
        let show = |text: &str| console.print_unless(stdout_is_taken, text);
        let unused = prune::deal_with(&collected.unused, unreferenced, &snapshots, console, &show)?;
        let reviews = self.review
            || snapshots.config.review
                && options.update != Update::Check
                && review::need_terminal().is_ok();
        if !reviews {
            show(
                &collected
                    .pending
                    .snapshots
                    .par_iter()
                    .map(list::diff)
                    .collect::<String>(),
            )?;
        }
        decide::tell(
            Decision::Accept,
            &collected.accepted,
            &collected.pending.snapshots,
            &show,
            console,
        )?;
        let differing = settle(
            &mut collected,
            reviews.then_some((&workspace, &snapshots)),
            console,
        )?;
        let exit = conclude(&collected, differing, options.update, console);
        Ok(exit
            .max(unused)
            .max(Exit::after_tests(collected.verdict, console)))
    }
}

/// Reviews what is left, if asked to. Gives how many snapshots then still differ.
fn settle(
    collected: &mut Collected,
    review: Option<(&Workspace, &Snapshots<'_>)>,
    console: &Console,
) -> Result<usize> {
    let accepted: HashSet<_> = collected.accepted.done.iter().collect();
    let mut left = std::mem::take(&mut collected.pending.snapshots);
    left.retain(|snapshot| !accepted.contains(&snapshot.id));
    match review {
        Some((workspace, snapshots)) if !left.is_empty() => {
            Ok(left.len() - review::run(workspace, snapshots, left, console)?)
        }
        _ => Ok(left.len()),
    }
}

fn conclude(collected: &Collected, differing: usize, update: Update, console: &Console) -> Exit {
    collected
        .pending
        .unreadable
        .iter()
        .for_each(|error| console.error(&error.to_string()));
    collected
        .unrepairable
        .iter()
        .for_each(|mismatch| console.error(&format!("a snapshot does not match in {mismatch}")));
    if collected.earlier > 0 {
        console.note(&format!(
            "{} still pending from earlier runs; see `cargo snap list`",
            counted(collected.earlier, "snapshot")
        ));
    }
    let next = match update {
        Update::Check => "no file was changed; run `cargo snap --review` at a terminal",
        _ => {
            "go through what is pending with `cargo snap review`, or take it all with `cargo snap accept`"
        }
    };
    if differing > 0 && collected.accepted.left.is_empty() {
        console.error(&format!(
            "{} did not match\n  help: {next}",
            counted(differing, "snapshot")
        ));
    }
    if differing + collected.unrepairable.len() + collected.pending.unreadable.len() > 0 {
        Exit::Unmet
    } else {
        Exit::Success
    }
}
