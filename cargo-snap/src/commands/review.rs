//! `cargo snap review` opens the review screen on what is pending.

use anyhow::Result;
use covsnap::Host;
use covsnap_cli::{Console, Exit};

use crate::args::SelectArgs;
use crate::printing::diffs;
use crate::reports::same_value_note;
use crate::review;

/// The arguments of `cargo snap review`.
#[derive(clap::Args)]
pub(super) struct Review {
    /// Accepted from cargo-insta; the review draws its own diffs
    #[arg(long, value_name = "COMMAND", hide = true)]
    diff_tool: Option<String>,
    #[command(flatten)]
    selection: SelectArgs,
}

impl Review {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        if self.diff_tool.is_some() {
            console.note("--diff-tool is not used: the review draws its own diffs");
        }
        let workspace = self.selection.workspace()?;
        let snapshots = self.selection.search.open(&workspace, console)?;
        snapshots.recover()?;
        let pending = self.selection.pending(&snapshots, console)?;
        if pending.same_value > 0 {
            console.note(&same_value_note(&pending));
        }
        if self.selection.since.is_some() && pending.snapshots.is_empty() {
            console.note(&self.selection.nothing_found());
            return Ok(Exit::Success);
        }
        // As with cargo-insta, a script may look at the snapshots that it names.
        if !review::has_terminal() && !self.selection.snapshot.is_empty() {
            console.print(&diffs(&pending.snapshots))?;
            return Ok(Exit::Success);
        }
        if !pending.snapshots.is_empty() {
            review::require_terminal()?;
        }
        review::run(&workspace, &snapshots, pending.snapshots, console)?;
        Ok(Exit::Success)
    }
}
