use std::collections::HashMap;

use anyhow::Result;
use covsnap::Host;
use covsnap::snapshot::{Decided, Decision, Snapshot};
use covsnap::text::{counted, one_line};
use covsnap_cli::{Console, Exit};

use super::choosing::Choosing;

#[derive(clap::Args)]
pub(super) struct Decide {
    #[command(flatten)]
    choosing: Choosing,
}

impl Decide {
    pub(super) fn run(&self, decision: Decision, console: &Console) -> Result<Exit> {
        let workspace = self.choosing.workspace()?;
        let snapshots = self.choosing.looking.open(&workspace, console)?;
        snapshots.recover()?;
        let pending = self.choosing.pending(&snapshots, console)?;
        let decided = snapshots.decide(decision, &Vec::from_iter(&pending.snapshots))?;
        if pending.snapshots.is_empty() {
            console.note("nothing is pending");
        }
        tell(
            decision,
            &decided,
            &pending.snapshots,
            &|text| console.print(text),
            console,
        )?;
        Ok(
            if decided.left.is_empty() && pending.unreadable.is_empty() {
                Exit::Success
            } else {
                Exit::Unmet
            },
        )
    }
}

/// Says what was decided, and what had to be left.
pub(super) fn tell(
    decision: Decision,
    decided: &Decided,
    snapshots: &[Snapshot],
    show: &dyn Fn(&str) -> std::io::Result<()>,
    console: &Console,
) -> Result<()> {
    let labels: HashMap<_, _> = snapshots
        .iter()
        .map(|snapshot| (&snapshot.id, one_line(&snapshot.label)))
        .collect();
    let (verb, capital) = if decision == Decision::Accept {
        ("accepted", "Accepted")
    } else {
        ("rejected", "Rejected")
    };
    show(
        &decided
            .done
            .iter()
            .map(|id| format!("{verb} {}\n", labels[id]))
            .collect::<String>(),
    )?;
    for (id, reason) in &decided.left {
        console.error(&format!("{} is still pending: {reason}", labels[id]));
    }
    if !decided.done.is_empty() {
        console.status(
            capital,
            &format!(
                "{}; `cargo snap undo` takes that back",
                counted(decided.done.len(), "snapshot")
            ),
        );
    }
    Ok(())
}
