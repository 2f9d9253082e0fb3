//! `cargo snap prune` runs the tests and deletes the snapshots that are proven unused.

use anyhow::Result;
use covsnap::Host;
use covsnap::snapshot::{Unreferenced, Update};
use covsnap::text::counted;
use covsnap_cli::{Console, Exit, Tool, open_reporters, result_stream};

use crate::args::RunArgs;
use crate::unused::handle_unused;

/// The arguments of `cargo snap prune`.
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
        let (workspace, tests) = self.run.tests.load(Tool::Snap)?;
        let snapshots = self.run.search.open(&workspace, console)?;
        let mut options = self.run.options(&snapshots.config);
        options.update = Update::Check;
        options.find_unused = true;
        let collected = snapshots.test(
            &tests,
            &options,
            &mut open_reporters(&tests.harness, console)?,
        )?;

        let action = if self.dry_run {
            Unreferenced::Warn
        } else {
            Unreferenced::Delete
        };
        let mut exit = handle_unused(
            &collected.unused,
            action,
            &snapshots,
            result_stream(&tests.harness),
            console,
        )?;
        if collected.unused.proven.is_empty() {
            console.note("no snapshot is proven unused");
        }

        let differing = collected.pending.snapshots.len() + collected.unrepairable.len();
        if differing > 0 {
            let count = counted(differing, "snapshot");
            console.error(&format!("{count} did not match; `cargo snap` shows how"));
            exit = Exit::Unmet;
        }
        Ok(exit.max(Exit::after_tests(collected.verdict, console)))
    }
}
