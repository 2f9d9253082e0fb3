use anyhow::Result;
use covsnap_cli::{Console, Exit};

use super::choosing::Choosing;
use crate::review;

#[derive(clap::Args)]
pub(super) struct Review {
    #[command(flatten)]
    choosing: Choosing,
}

impl Review {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        review::need_terminal()?;
        let workspace = self.choosing.workspace()?;
        let snapshots = self.choosing.looking.open(&workspace, console)?;
        snapshots.recover()?;
        review::run(
            &workspace,
            &snapshots,
            self.choosing.pending(&snapshots, console)?.snapshots,
            console,
        )?;
        Ok(Exit::Success)
    }
}
