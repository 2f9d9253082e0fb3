//! `cargo snap undo` takes back the last accept, reject or prune.

use anyhow::{Result, bail};
use covsnap::snapshot::Snapshots;
use covsnap::{Host, Workspace};
use covsnap_cli::{CommonArgs, Console, Exit};

/// The arguments of `cargo snap undo`.
#[derive(clap::Args)]
pub(super) struct Undo {
    #[command(flatten)]
    common: CommonArgs,
}

impl Undo {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let workspace = Workspace::load(&self.common.options())?;
        let snapshots = Snapshots::open(&workspace, console)?;
        let Some(undone) = snapshots.undo()? else {
            bail!("there is nothing to undo")
        };
        for error in &undone.left {
            console.error(&error.to_string());
        }
        if let Some(copies) = &undone.copies {
            console.error(&format!(
                "the {} was not wholly undone; the earlier contents of the rest are in {}",
                undone.what,
                snapshots.shown(copies)
            ));
            console.note("the next `cargo snap undo` goes on to the decision before this one");
            return Ok(Exit::Unmet);
        }
        console.print(&format!("undid the {}\n", undone.what))?;
        Ok(Exit::Success)
    }
}
