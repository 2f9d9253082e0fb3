//! What a user should hear beside a report's figures.

use std::path::Path;

use ignore::WalkBuilder;

use crate::coverage::{Pattern, Report, Run, Settings};
use crate::system::Host;
use crate::system::paths::file_name;
use crate::system::text::one_line;
use crate::workspace::Workspace;

impl Report<'_> {
    /// Says if the run is partial, and warns of each `exclude` pattern that matches nothing.
    pub fn say_remarks(&self, workspace: &Workspace, settings: &Settings, host: &dyn Host) {
        for (manifest, pattern) in settings.exclude_patterns() {
            let folder = manifest.parent().unwrap_or(manifest);
            if !matches_in_run(pattern, folder, self.run, workspace)
                && !matches_on_disk(pattern, folder, workspace)
            {
                host.warn(&format!(
                    "`{}` in the `exclude` key of {} matches no file; a pattern starts at its manifest's folder",
                    one_line(&pattern.text),
                    workspace.relative(manifest)
                ));
            }
        }
        if let Some(caveat) = self.partial_caveat() {
            host.note(&caveat);
        }
    }
}

fn matches_in_run(pattern: &Pattern, folder: &Path, run: &Run, workspace: &Workspace) -> bool {
    let mut keys = run.files.keys().chain(run.provenance.left_out.keys());
    keys.any(|key| pattern.matches(folder, &workspace.repository.join(key)))
}

/// A pattern may be for files that this run did not compile, or that git ignores.
fn matches_on_disk(pattern: &Pattern, folder: &Path, workspace: &Workspace) -> bool {
    let build_folders = [workspace.target_dir.clone(), workspace.build_dir.clone()];
    WalkBuilder::new(folder.join(pattern.plain_start()))
        .standard_filters(false)
        .filter_entry(move |entry| {
            let path = entry.path();
            file_name(path) != ".git" && !build_folders.iter().any(|folder| folder == path)
        })
        .build()
        .flatten()
        .any(|entry| pattern.matches(folder, entry.path()))
}
