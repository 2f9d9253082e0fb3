//! The loop of both `watch` subcommands.

use std::path::{MAIN_SEPARATOR, PathBuf};

use anyhow::Result;
use covsnap::{Error, Workspace};

use crate::console::Console;
use crate::exit::Exit;

/// Calls `run` now and after each save, until a signal arrives. An error in a run is printed, and
/// the watch goes on. `outputs` are the paths that a run writes, which must not start another.
pub fn watch(
    workspace: &Workspace,
    outputs: &[PathBuf],
    console: &Console,
    mut run: impl FnMut() -> Result<Exit>,
) -> Result<Exit> {
    let should_stop = || console.signal().is_some();
    let mut on_change = |changed: &[PathBuf]| {
        announce_changes(changed, workspace, console);
        if let Err(error) = run() {
            if matches!(error.downcast_ref(), Some(Error::Interrupted)) {
                return;
            }
            Exit::after_error(&error, console);
        }
        console.status("Watching", "for changes; Ctrl-C ends");
    };
    covsnap::watch_and_warn(
        workspace,
        outputs,
        &console.run_is_stale,
        &should_stop,
        &mut on_change,
        Some(console),
    )?;
    Ok(Exit::Success)
}

fn announce_changes(changed: &[PathBuf], workspace: &Workspace, console: &Console) {
    let [first, others @ ..] = changed else {
        return;
    };
    let first = first.strip_prefix(workspace.repository()).unwrap_or(first);
    let mut text = first.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    if !others.is_empty() {
        text += &format!(" and {} more", others.len());
    }
    console.eprint("\n");
    console.status("Changed", &text);
}
