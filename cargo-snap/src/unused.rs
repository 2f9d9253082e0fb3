//! Deals with the snapshots that no test used, for `test` and `prune`.

use anyhow::Result;
use covsnap::Host;
use covsnap::snapshot::{Snapshots, Unreferenced, Unused};
use covsnap::text::{counted, one_line};
use covsnap_cli::{Console, Exit, Stream};

/// Lists the unused snapshots. Those that are proven unused are then deleted, make the command
/// fail or get a warning, as `action` says.
pub(crate) fn handle_unused(
    unused: &Unused,
    action: Unreferenced,
    snapshots: &Snapshots<'_>,
    stream: Stream,
    console: &Console,
) -> Result<Exit> {
    let deletes = action == Unreferenced::Delete && !unused.proven.is_empty();
    if deletes {
        snapshots.prune(&unused.proven)?;
    }

    let mut lines = Vec::new();
    for (path, reason) in &unused.kept {
        lines.push(format!("kept {}: {reason}", snapshots.shown(path)));
    }
    let state = if deletes { "deleted" } else { "unused" };
    for path in &unused.proven {
        lines.push(format!("{state} {}", snapshots.shown(path)));
    }
    let text: String = lines
        .iter()
        .map(|line| format!("{}\n", one_line(line)))
        .collect();
    console.print_to(stream, &text)?;

    if unused.count_unproven() > 0 {
        let count = counted(unused.count_unproven(), "snapshot");
        console.note(&format!(
            "{count} kept in doubt; `cargo snap prune --unproven [PATTERN]` overrules that"
        ));
    }
    if unused.proven.is_empty() {
        return Ok(Exit::Success);
    }
    let count = counted(unused.proven.len(), "unused snapshot");
    if deletes {
        console.status(
            "Deleted",
            &format!("{count}; `cargo snap undo` takes that back"),
        );
        return Ok(Exit::Success);
    }
    let advice = format!("{count}; `cargo snap prune` deletes what is unused");
    if action == Unreferenced::Reject {
        console.error(&advice);
        return Ok(Exit::Unmet);
    }
    console.warn(&advice);
    Ok(Exit::Success)
}
