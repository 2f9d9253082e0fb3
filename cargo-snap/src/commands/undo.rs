//! `cargo snap undo` takes back the last accept, reject or prune.

use anyhow::{Result, bail};
use covsnap::Workspace;
use covsnap::snapshot::Snapshots;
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
        let Some(undone) = Snapshots::open(&workspace, console)?.undo()? else {
            bail!("there is nothing to undo")
        };
        for error in &undone.left {
            console.error(&error.to_string());
        }
        if !undone.left.is_empty() {
            console.error(&format!(
                "the {} was not wholly undone; the rest stays in the journal",
                undone.what
            ));
            return Ok(Exit::Unmet);
        }
        console.print(&format!("undid the {}\n", undone.what))?;
        Ok(Exit::Success)
    }
}
