//! The output that several subcommands print.

use std::collections::HashMap;

use anyhow::Result;
use covsnap::snapshot::{Decided, Decision, Snapshot};
use covsnap::text::{counted, one_line};
use covsnap_cli::{Console, Stream};
use rayon::prelude::*;

/// Returns the unified diffs of the snapshots, with an empty line after each.
pub(crate) fn diffs(snapshots: &[Snapshot]) -> String {
    snapshots
        .par_iter()
        .map(|snapshot| snapshot.unified() + "\n")
        .collect()
}

/// Prints which of `snapshots` were accepted or rejected, and which had to stay pending.
pub(crate) fn print_decided(
    decision: Decision,
    decided: &Decided,
    snapshots: &[Snapshot],
    stream: Stream,
    console: &Console,
) -> Result<()> {
    let labels: HashMap<_, _> = snapshots
        .iter()
        .map(|snapshot| (&snapshot.id, one_line(&snapshot.label)))
        .collect();
    let status = match decision {
        Decision::Accept => "Accepted",
        Decision::Reject => "Rejected",
    };
    let verb = status.to_lowercase();

    let mut text = String::new();
    for id in &decided.done {
        text += &format!("{verb} {}\n", labels[id]);
    }
    console.print_to(stream, &text)?;

    let state = if snapshots.iter().any(Snapshot::is_committed) {
        "was left as it is"
    } else {
        "is still pending"
    };
    for (id, reason) in &decided.left {
        console.error(&format!("{} {state}: {reason}", labels[id]));
    }
    if !decided.done.is_empty() {
        let count = counted(decided.done.len(), "snapshot");
        console.status(
            status,
            &format!("{count}; `cargo snap undo` takes that back"),
        );
    }
    Ok(())
}
