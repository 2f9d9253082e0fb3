//! Comparing an earlier run with the checkout that it is reported in.

use std::collections::HashSet;

use crate::coverage::{
    FileFilter, Report, ReportOptions, Run, Settings, StaleFiles, Staleness, name_stale_files,
};
use crate::profiles::Sources;
use crate::system::{Host, InputError, Result, files, paths};
use crate::workspace::{Changes, Workspace};

#[derive(Debug, thiserror::Error)]
#[error("cannot judge the changes since `{base}` by a run that has not seen them: {files}")]
struct StaleDiff {
    base: String,
    files: String,
}

impl InputError for StaleDiff {
    fn help(&self) -> Option<String> {
        Some("run `cargo cov` again, or report in a checkout of what was measured".to_owned())
    }
}

impl Report<'_> {
    /// Warns of the source files that were edited, deleted or added since the run.
    ///
    /// It fails if the report is of changed lines, and one of those files is part of the change.
    pub fn compare_with_checkout(
        &mut self,
        workspace: &Workspace,
        settings: &Settings,
        options: &ReportOptions,
        host: &dyn Host,
    ) -> Result<()> {
        let filter = FileFilter::new(&workspace.repository, settings, options)?;
        self.stale = stale_files(self.run, workspace);
        self.stale
            .retain(|path, _| filter.rule_for_path(path).is_none());
        let Some(caveat) = self.stale_caveat() else {
            return Ok(());
        };
        host.warn(&caveat);

        let Some(base) = self.diff_base.clone() else {
            return Ok(());
        };
        let changes = Changes::since(&workspace.repository, &base)?;
        let mut changed = self.stale.clone();
        changed.retain(|path, _| changes.includes(path));
        if changed.is_empty() {
            return Ok(());
        }
        let files = name_stale_files(&changed);
        Err(StaleDiff { base, files }.into())
    }
}

fn stale_files(run: &Run, workspace: &Workspace) -> StaleFiles {
    let mut stale = StaleFiles::new();
    let mut known = HashSet::new();
    for (key, file) in &run.files {
        known.insert(key);
        if let Some(source) = &file.source
            && let Some(staleness) = staleness(key, |text| text == source, run, workspace)
        {
            stale.insert(key.clone(), staleness);
        }
    }
    let seen = &run.provenance.seen;
    for file in &seen.files {
        known.insert(&file.path);
        if let Some(staleness) = staleness(&file.path, |text| file.had(text), run, workspace) {
            stale.insert(file.path.clone(), staleness);
        }
    }

    // The checkout of another project has nothing to add to the run.
    let mut packages = workspace.packages.iter();
    if !packages.any(|package| seen.packages.contains(&package.name)) {
        return stale;
    }
    for file in Sources::read(workspace).files() {
        let key = workspace.relative(file.path);
        if seen.would_know_files_of(&file.package.name) && !known.contains(&key) {
            stale.insert(key, Staleness::New);
        }
    }
    stale
}

/// What has happened to a file of the run. `is_same` tells whether a text is the one that it saw.
fn staleness(
    key: &str,
    is_same: impl Fn(&str) -> bool,
    run: &Run,
    workspace: &Workspace,
) -> Option<Staleness> {
    let path = paths::normalize(&workspace.repository.join(key));
    let is_in_measured_package = workspace
        .package_at(&path)
        .is_some_and(|package| run.packages.contains(&package.name));
    if !path.is_file() {
        // Where shards are merged with no checkout, there is no package and nothing was deleted.
        return is_in_measured_package.then_some(Staleness::Deleted);
    }
    if !is_in_measured_package && !path.starts_with(&workspace.repository) {
        return None;
    }
    match files::read_source(&path) {
        Ok(text) if is_same(&text) => None,
        Ok(_) | Err(_) => Some(Staleness::Edited),
    }
}
