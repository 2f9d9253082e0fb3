//! Reading saved runs and lcov files, and adding them up.

use std::path::{Path, PathBuf};

use super::lcov_paths::{LcovPaths, source_in_checkout};
use crate::coverage::{LcovError, Run, Selection, parse_lcov};
use crate::system::{Host, InputError, Result, files};
use crate::workspace::Workspace;

/// Every file that covsnap stores starts with these bytes. Any other file is read as lcov.
const STORED_FILE_PREFIX: &[u8] = b"covsnap ";

#[derive(Debug, thiserror::Error)]
enum MergeError {
    #[error("cannot read {}: {cause}", path.display())]
    BadSavedRun { path: PathBuf, cause: String },
    #[error("{}:{cause}", path.display())]
    BadLcov { path: PathBuf, cause: LcovError },
    #[error("cannot merge {}: it was measured on different source text for {file}", path.display())]
    DifferentSource { path: PathBuf, file: String },
}

impl InputError for MergeError {
    fn help(&self) -> Option<String> {
        match self {
            Self::DifferentSource { .. } => Some("merge only runs of the same commit".to_owned()),
            Self::BadLcov {
                cause: LcovError::OnlySummary { .. },
                ..
            } => Some("totals cannot be merged; write the file without --summary-only".to_owned()),
            Self::BadSavedRun { .. } | Self::BadLcov { .. } => None,
        }
    }
}

impl Run {
    /// Reads saved runs and lcov files, and returns their sum.
    pub fn merge_files(paths: &[PathBuf], workspace: &Workspace, host: &dyn Host) -> Result<Self> {
        let Some((first, others)) = paths.split_first() else {
            return Ok(Self::default());
        };
        let mut sum = read_run(first, workspace, host)?;
        if sum.partial && sum.provenance.selection.is_none() {
            sum.provenance.selection = Some(Selection::Uncounted);
        }
        for path in others {
            if let Err(file) = sum.add(read_run(path, workspace, host)?) {
                let path = path.clone();
                return Err(MergeError::DifferentSource { path, file }.into());
            }
        }
        for (path, file) in &mut sum.files {
            // A file that only lcov files know gets its text from this checkout.
            if file.source.is_none() {
                file.source = source_in_checkout(path, workspace);
            }
            if let Some(line) = file.imported_line_past_end() {
                host.warn(&format!(
                    "an lcov file has counts for {path}:{line}, past its end, \
                     so it was measured on other text"
                ));
            }
        }
        // Each shard is partial, but shards are merged so that their sum can be gated. The
        // selection still tells a reader what the sum lacks.
        sum.partial = false;
        Ok(sum)
    }
}

/// Reads one saved run or lcov file. The files of an lcov file get no text.
pub(crate) fn read_run(path: &Path, workspace: &Workspace, host: &dyn Host) -> Result<Run> {
    let bytes = files::read(path)?;
    if bytes.starts_with(STORED_FILE_PREFIX) {
        let path = path.to_owned();
        let run = Run::from_bytes(&bytes).map_err(|cause| MergeError::BadSavedRun { path, cause });
        return Ok(run?);
    }
    let mut run = import_lcov(&bytes, workspace).map_err(|cause| MergeError::BadLcov {
        path: path.to_owned(),
        cause,
    })?;
    keep_stray_branches(&mut run, path, host);
    Ok(run)
}

/// A report has branches only on lines that count, so this adds the lines that an lcov file lacks.
fn keep_stray_branches(run: &mut Run, lcov: &Path, host: &dyn Host) {
    let mut places = Vec::new();
    for (path, file) in &mut run.files {
        for line in file.imported.count_lines_of_stray_branches() {
            places.push((path, line));
        }
    }
    if let Some((path, line)) = places.first() {
        host.warn(&format!(
            "{} has a branch (BRDA) with no line count (DA) at {path}:{line}; \
             such lines ({} in all) are counted from their branches",
            lcov.display(),
            places.len()
        ));
    }
}

fn import_lcov(bytes: &[u8], workspace: &Workspace) -> Result<Run, LcovError> {
    let sections = parse_lcov(&String::from_utf8_lossy(bytes))?;
    let names = sections.iter().map(|section| section.path.as_str());
    let paths = LcovPaths::new(names, workspace);
    let mut run = Run::default();
    for section in sections {
        let file = paths.resolve(&section.path);
        run.add_imported(file.path, file.package, section.counts);
    }
    Ok(run)
}
