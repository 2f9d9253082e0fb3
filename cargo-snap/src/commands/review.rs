//! `cargo snap review` opens the review screen on what is pending.

use anyhow::Result;
use covsnap_cli::{Console, Exit};

use crate::args::SelectArgs;
use crate::review;

/// The arguments of `cargo snap review`.
#[derive(clap::Args)]
pub(super) struct Review {
    #[command(flatten)]
    selection: SelectArgs,
}

impl Review {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        review::require_terminal()?;
        let workspace = self.selection.workspace()?;
        let snapshots = self.selection.search.open(&workspace, console)?;
        snapshots.recover()?;
        let pending = self.selection.pending(&snapshots, console)?;
        review::run(&workspace, &snapshots, pending.snapshots, console)?;
        Ok(Exit::Success)
    }
}
