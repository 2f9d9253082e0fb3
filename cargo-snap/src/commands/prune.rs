use anyhow::Result;
use covsnap::Host;
use covsnap::snapshot::{Snapshots, Unreferenced, Unused, Update};
use covsnap::text::{counted, one_line};
use covsnap_cli::{Console, Exit, reporters};

use super::test::RunArgs;

#[derive(clap::Args)]
pub(super) struct Prune {
    /// Say what would be deleted, and delete nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    run: RunArgs,
}

impl Prune {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let (workspace, tests) = self.run.tests.load("snap")?;
        let snapshots = self.run.looking.open(&workspace, console)?;
        let mut options = self.run.options(&snapshots.config);
        (options.update, options.find_unused) = (Update::Check, true);
        let collected =
            snapshots.test(&tests, &options, &mut reporters(&tests.harness, console)?)?;
        let action = if self.dry_run {
            Unreferenced::Warn
        } else {
            Unreferenced::Delete
        };
        deal_with(&collected.unused, action, &snapshots, console, &|text| {
            console.print(text)
        })?;
        if collected.unused.proven.is_empty() {
            console.note("no snapshot is proven unused");
        }
        let differing = collected.pending.snapshots.len() + collected.unrepairable.len();
        if differing > 0 {
            console.error(&format!(
                "{} did not match; `cargo snap` shows how",
                counted(differing, "snapshot")
            ));
        }
        Ok(
            Exit::after_tests(collected.verdict, console).max(if differing > 0 {
                Exit::Unmet
            } else {
                Exit::Success
            }),
        )
    }
}

pub(super) fn deal_with(
    unused: &Unused,
    action: Unreferenced,
    snapshots: &Snapshots<'_>,
    console: &Console,
    show: &dyn Fn(&str) -> std::io::Result<()>,
) -> Result<Exit> {
    let deletes = action == Unreferenced::Delete && !unused.proven.is_empty();
    if deletes {
        snapshots.prune(&unused.proven)?;
    }
    let kept = unused
        .kept
        .iter()
        .map(|(path, doubt)| format!("kept {}: {doubt}", snapshots.shown(path)));
    let proven = unused.proven.iter().map(|path| {
        format!(
            "{} {}",
            if deletes { "deleted" } else { "unused" },
            snapshots.shown(path)
        )
    });
    show(
        &kept
            .chain(proven)
            .map(|line| format!("{}\n", one_line(&line)))
            .collect::<String>(),
    )?;
    let count = counted(unused.proven.len(), "unused snapshot");
    match action {
        _ if unused.proven.is_empty() => {}
        Unreferenced::Delete => console.status(
            "Deleted",
            &format!("{count}; `cargo snap undo` takes that back"),
        ),
        Unreferenced::Reject => {
            console.error(&format!(
                "{count}; `cargo snap prune` deletes what is unused"
            ));
            return Ok(Exit::Unmet);
        }
        _ => console.warn(&format!(
            "{count}; `cargo snap prune` deletes what is unused"
        )),
    }
    Ok(Exit::Success)
}
