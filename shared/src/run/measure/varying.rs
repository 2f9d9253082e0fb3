//! Keeps the lines that the last audit saw to vary, for comparisons with a baseline.

use std::path::PathBuf;

use super::audit_findings::Audit;
use crate::coverage::{Report, VaryingLines};
use crate::system::{Result, Stored};
use crate::workspace::{Tool, Workspace};

fn path(workspace: &Workspace) -> PathBuf {
    workspace.state_dir(Tool::Cov).join("varying")
}

/// A file that cannot be read marks no line, which can only make a gate stricter.
pub(crate) fn known_varying_lines(workspace: &Workspace) -> VaryingLines {
    let stored = VaryingLines::restore(&path(workspace));
    stored.ok().flatten().unwrap_or_default()
}

/// Stores an audit's findings, with the `earlier` ones that it has no say on.
pub(super) fn remember_varying_lines(
    audit: &Audit,
    report: &Report<'_>,
    earlier: VaryingLines,
    workspace: &Workspace,
) -> Result<()> {
    let mut varying = earlier;
    for (path, ranges) in &audit.varying_lines {
        if let Some(file) = report.files.iter().find(|file| file.path == *path) {
            varying.add_file(file, |line| ranges.iter().any(|it| it.contains(&line)));
        }
    }
    varying.store(&path(workspace))
}
