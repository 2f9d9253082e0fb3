//! `cargo snap accept` and `cargo snap reject` decide on pending snapshots without a review.

use anyhow::{Result, bail};
use covsnap::Host;
use covsnap::snapshot::Decision;
use covsnap_cli::{Console, Exit, Stream};

use crate::args::SelectArgs;
use crate::printing::print_decided;

/// The arguments of `cargo snap accept` and `cargo snap reject`.
#[derive(clap::Args)]
pub(super) struct Decide {
    #[command(flatten)]
    selection: SelectArgs,
}

impl Decide {
    pub(super) fn run(&self, decision: Decision, console: &Console) -> Result<Exit> {
        if decision == Decision::Accept && self.selection.since.is_some() {
            bail!(
                "a branch's snapshots are accepted already\n  help: `cargo snap review --since` goes through them"
            );
        }
        let workspace = self.selection.workspace()?;
        let snapshots = self.selection.search.open(&workspace, console)?;
        snapshots.recover()?;
        let pending = self.selection.pending(&snapshots, console)?;

        let selected: Vec<_> = pending.snapshots.iter().collect();
        let decided = snapshots.decide(decision, &selected)?;
        if selected.is_empty() {
            console.note(&self.selection.nothing_found());
        }
        print_decided(
            decision,
            &decided,
            &pending.snapshots,
            Stream::Stdout,
            console,
        )?;

        if decided.left.is_empty() && pending.unreadable.is_empty() {
            Ok(Exit::Success)
        } else {
            Ok(Exit::Unmet)
        }
    }
}
