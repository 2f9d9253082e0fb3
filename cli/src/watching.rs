//! The loop of both `watch` subcommands.

use std::path::PathBuf;

use covsnap::Workspace;

use crate::{Console, Exit};

/// Calls `run` now and after each save, until a signal. What goes wrong in a run is shown, and ends nothing.
pub fn watch(
    workspace: &Workspace,
    outputs: &[PathBuf],
    console: &Console,
    mut run: impl FnMut() -> anyhow::Result<Exit>,
) -> anyhow::Result<Exit> {
    let is_over = || console.signal().is_some();
    covsnap::watch(
        workspace,
        outputs,
        &console.stale,
        &is_over,
        &mut |changed| {
            if let [first, others @ ..] = changed {
                let more = if others.is_empty() {
                    String::new()
                } else {
                    format!(" and {} more", others.len())
                };
                console.tell("\n");
                console.status(
                    "Changed",
                    &format!(
                        "{}{more}",
                        first
                            .strip_prefix(workspace.repository())
                            .unwrap_or(first)
                            .display()
                    ),
                );
            }
            match run() {
                Err(error) if matches!(error.downcast_ref(), Some(covsnap::Error::Interrupted)) => {
                    return;
                }
                Err(error) => _ = Exit::after_error(&error, console),
                Ok(_) => {}
            }
            console.status("Watching", "for changes; Ctrl-C ends");
        },
    )?;
    Ok(Exit::Success)
}
