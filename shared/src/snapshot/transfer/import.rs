//! Makes saved mismatches pending, as one entry of the journal.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::super::data_file::{data_path, data_path_in};
use super::super::expected_file::ExpectedFile;
use super::super::find::Finder;
use super::super::inline::{Fate, InlineFile};
use super::super::journal::Journal;
use super::super::kind::{is_snapshot, pending_path_of, records_of};
use super::super::pending::parse_pending;
use super::super::records::{Record, Records, run_id};
use super::super::step::{Change, Step};
use super::destination::{Refusal, check_links, destination};
use super::known_files::KnownFiles;
use super::saved::{SavedMismatches, SavedTarget, source_digest, value_digest};
use crate::system::{Digest, Error, InputError, Result, Stored, files, paths, text};

/// What came of importing a file of mismatches. Snapshots are named by their labels.
#[derive(Default)]
#[non_exhaustive]
pub struct Imported {
    /// The snapshots that are now pending.
    pub pending: Vec<String>,
    /// Those of them for which the run had another old value or assertion than this checkout.
    pub outdated: Vec<String>,
    /// The number of snapshots that have the run's value here already.
    pub current: usize,
    /// The mismatches for which the run had no value to save, each as its place and the reason.
    pub left_out: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot import {}: {cause}", file.display())]
struct RefusedFile {
    file: PathBuf,
    cause: String,
}

impl InputError for RefusedFile {}

/// Why one saved target cannot be imported.
enum Failure {
    Refused(Refusal),
    Other(Error),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// Imports a file of mismatches. If any part of it is refused, nothing is written.
pub(crate) fn import(finder: Finder<'_>, journal: &Journal<'_>, file: &Path) -> Result<Imported> {
    let refused = |cause: String| RefusedFile {
        file: file.to_owned(),
        cause,
    };
    let saved = SavedMismatches::decode(&files::read(file)?).map_err(refused)?;
    journal.finish_interrupted()?;

    let mut plan = Plan {
        finder,
        known_files: KnownFiles::new(finder),
        imported: Imported::default(),
        steps: Vec::new(),
        targets: HashSet::new(),
        pending_files: Vec::new(),
    };
    for target in &saved.targets {
        match plan.add(target) {
            Ok(()) => {}
            Err(Failure::Other(error)) => return Err(error),
            Err(Failure::Refused(refusal)) => {
                let path = text::one_line(&target.path);
                return Err(refused(format!("`{path}` {refusal}")).into());
            }
        }
    }

    let count = text::counted(plan.imported.pending.len(), "snapshot");
    let applied = journal.apply(format!("import of {count}"), plan.steps)?;
    let walked = finder.walked_pending_files();
    let written = plan.pending_files.into_iter();
    finder.remember(written.filter(|path| !walked.contains(path)))?;
    for result in applied.results {
        result?;
    }
    plan.imported.left_out.extend(saved.left_out);
    Ok(plan.imported)
}

/// The changes that an import will make.
struct Plan<'a> {
    finder: Finder<'a>,
    known_files: KnownFiles<'a>,
    imported: Imported,
    steps: Vec<Step>,
    targets: HashSet<PathBuf>,
    pending_files: Vec<PathBuf>,
}

impl Plan<'_> {
    fn add(&mut self, saved: &SavedTarget) -> Result<(), Failure> {
        let target = destination(self.finder.workspace, &saved.path)?;
        let name = paths::file_name(&target);
        let expected_file =
            ExpectedFile::parse(&ExpectedFile::pending_path(&target), &saved.pending);
        if !self.targets.insert(target.clone()) {
            // Two steps would write the same files at once.
            Err(Refusal::NoSnapshot.into())
        } else if let Some(file) = expected_file {
            self.add_expected_file(saved, &file, &target)
        } else if is_snapshot(name) {
            self.add_file(saved, &target)
        } else if name.ends_with(".rs") {
            self.add_inline(saved, &target)
        } else {
            Err(Refusal::NoSnapshot.into())
        }
    }

    fn add_file(&mut self, saved: &SavedTarget, target: &Path) -> Result<(), Failure> {
        let beside = pending_path_of(target);
        let new = parse_pending(&beside, &saved.pending).map_err(|_| Refusal::NoSnapshot)?;
        if new.binary_extension().is_some() != saved.data.is_some() {
            return Err(Refusal::NoSnapshot.into());
        }
        let data_paths = [data_path(&new, &beside), data_path(&new, target)];
        for path in data_paths.iter().flatten().chain([&beside]) {
            check_links(self.finder.workspace, path)?;
        }

        let here = value_digest(target)?;
        if here != saved.compared_with {
            let new_value = match &saved.data {
                Some(data) => Digest::of(data),
                None => Digest::of(new.body()),
            };
            if here == Some(new_value) {
                self.imported.current += 1;
                return Ok(());
            }
            self.imported.outdated.push(saved.path.clone());
        }

        let pending = self.finder.pending_folder.place(&beside);
        let header = Change::to(pending.clone(), Some(saved.pending.clone()))?;
        let new_data_path = data_path(&new, &pending);
        let old_header = header.before.as_deref();
        let old_data_path = old_header.and_then(|old| data_path_in(old, &pending));

        // In this order, the header never names data that is not there.
        let mut changes = Vec::new();
        if let Some(path) = &new_data_path {
            changes.push(Change::to(path.clone(), saved.data.clone())?);
        }
        changes.push(header);
        if old_data_path != new_data_path
            && let Some(path) = old_data_path
        {
            changes.push(Change::removal(path)?);
        }
        self.steps.push(Step::new(changes));
        self.pending_files.push(pending);
        self.imported.pending.push(saved.path.clone());
        Ok(())
    }

    fn add_expected_file(
        &mut self,
        saved: &SavedTarget,
        file: &ExpectedFile<'_>,
        target: &Path,
    ) -> Result<(), Failure> {
        let here = files::read_if_present(target)?;
        if file.is_in(here.as_deref()) {
            self.imported.current += 1;
            return Ok(());
        }
        if !self.known_files.allows(target, here.as_deref(), file.value) {
            self.imported.left_out.push(format!(
                "{}: this checkout does not show it to be a snapshot, or more than results would change",
                saved.path
            ));
            return Ok(());
        }
        if file.would_undo_edit(here.as_deref()) {
            self.imported.outdated.push(saved.path.clone());
        }
        let pending = self
            .finder
            .pending_folder
            .place(&ExpectedFile::pending_path(target));
        let change = Change::to(pending.clone(), Some(saved.pending.clone()))?;
        self.steps.push(Step::new(vec![change]));
        self.pending_files.push(pending);
        self.imported.pending.push(saved.path.clone());
        Ok(())
    }

    fn add_inline(&mut self, saved: &SavedTarget, source: &Path) -> Result<(), Failure> {
        let Records {
            mut records,
            broken,
        } = Records::parse(&saved.pending);
        if !broken.is_empty() || !records.iter().any(Record::is_mismatch) {
            return Err(Refusal::NoSnapshot.into());
        }
        let beside = records_of(source);
        check_links(self.finder.workspace, &beside)?;
        if !source.is_file() {
            let reason = format!("{}: this checkout has no such file", saved.path);
            self.imported.left_out.push(reason);
            return Ok(());
        }

        let is_same_source = source_digest(source) == saved.compared_with;
        let run = if is_same_source {
            run_id(SystemTime::now())
        } else {
            run_id(before_any_source())
        };
        for record in &mut records {
            record.run_id = run.clone();
        }
        let mismatches = records.iter().filter(|record| record.is_mismatch());
        let mut lines: HashSet<_> = mismatches.map(|record| record.line).collect();

        let pending = self.finder.pending_folder.place(&beside);
        let mut file = InlineFile::read(&pending, source.to_owned())?;
        file.records.records.extend(records);
        let settled = file.settle(|entry| {
            if entry.record.run_id == run {
                lines.remove(&entry.record.line);
                let label = format!("{}:{}", saved.path, entry.line);
                if entry.is_dead {
                    self.imported.outdated.push(label.clone());
                }
                self.imported.pending.push(label);
            }
            Fate::Keep
        });
        // A record whose new value is in the source makes no entry.
        self.imported.current += lines.len();

        let change = Change::to(pending.clone(), settled.records)?;
        self.steps.push(Step::new(vec![change]));
        self.pending_files.push(pending);
        Ok(())
    }
}

/// A time for a run that saw another source, so that its assertions are found by their content and
/// not by their lines. Its fraction tells this import from earlier ones.
fn before_any_source() -> SystemTime {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    SystemTime::UNIX_EPOCH + Duration::new(0, now.subsec_nanos())
}
