//! A copy of the pending files from before a run. It tells this run's files from earlier ones, and
//! lets `--check` put them back.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::config::Update;
use super::context::RunContext;
use super::observed::Observed;
use crate::snapshot::{Change, Copies, Records, Step, read_with_data};
use crate::system::{Result, files};

/// The clock that stamps files can be this far behind the one that times the run.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(20);

/// The files as they were before the run. Under [`Update::Check`], dropping it puts them back.
pub(super) struct Backup<'a> {
    context: &'a RunContext<'a>,
    before: Copies,
    /// Pending files that the run may have written, and that a walk may miss.
    watched: BTreeSet<PathBuf>,
    is_restored: bool,
}

impl<'a> Backup<'a> {
    /// Reads the pending files, and under [`Update::Force`] the accepted snapshots too. Insta will
    /// write those in place, so they go into the journal first.
    pub(super) fn take(context: &'a RunContext<'a>) -> Result<Self> {
        let mut paths = context.finder.all_pending_files();
        paths.extend(context.reachable_pending_files(&Observed::default()));
        if context.options.update == Update::Force {
            paths.extend(context.finder.insta_files());
        }
        let before = read_with_data(paths)?;
        if context.options.update == Update::Force {
            context.journal().begin_forced_update(&before)?;
        }
        Ok(Self {
            context,
            before,
            watched: BTreeSet::new(),
            is_restored: false,
        })
    }

    /// What a file held before the run, or `None` if it did not exist.
    pub(super) fn before(&self, path: &Path) -> Option<&[u8]> {
        self.before.get(path).map(Vec::as_slice)
    }

    /// The run ids that a file of inline records held before the run.
    pub(super) fn run_ids_in(&self, path: &Path) -> HashSet<String> {
        let records = Records::parse(self.before(path).unwrap_or_default()).records;
        records.into_iter().map(|record| record.run_id).collect()
    }

    /// Makes [`restore`](Self::restore) look at these files too.
    pub(super) fn watch(&mut self, paths: BTreeSet<PathBuf>) {
        self.watched.extend(paths);
    }

    /// The changes that insta made to snapshots in place under [`Update::Force`], for the journal.
    pub(super) fn forced_rewrites(&self, observed: &Observed) -> Result<Vec<Step>> {
        if self.context.options.update != Update::Force {
            return Ok(Vec::new());
        }
        // Insta may have reached a snapshot through a link, which the walk does not follow.
        let referenced: HashSet<PathBuf> = observed
            .references()
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        let mut rewritten = self.context.finder.insta_files();
        rewritten.retain(|path| {
            path.canonicalize()
                .is_ok_and(|real| referenced.contains(&real))
        });

        let mut steps = Vec::new();
        for (path, after) in read_with_data(rewritten)? {
            steps.push(Step::new(vec![Change {
                before: self.before.get(&path).cloned(),
                after: Some(after),
                path,
            }]));
        }
        Ok(steps)
    }

    /// Under [`Update::Check`], puts every pending file back as it was.
    pub(super) fn restore(&mut self) -> Result<()> {
        if self.context.options.update != Update::Check || self.is_restored {
            return Ok(());
        }
        self.is_restored = true;

        let mut paths = self.context.finder.walked_pending_files();
        paths.append(&mut self.watched);
        let now = read_with_data(paths)?;
        let run_began = self.context.session.began - FILE_CLOCK_LAG;
        for path in now.keys() {
            // The backup misses a file in an ignored folder until a test refers to it.
            let is_older = creation_time(path).is_some_and(|created| created < run_began);
            if !self.before.contains_key(path) && !is_older {
                files::remove(path)?;
                remove_new_folders(path, run_began);
            }
        }
        for (path, bytes) in &self.before {
            if now.get(path) != Some(bytes) {
                files::write_file(path, bytes)?;
            }
        }
        Ok(())
    }
}

impl Drop for Backup<'_> {
    /// Restores the files after an error or Ctrl-C too.
    fn drop(&mut self) {
        _ = self.restore();
    }
}

/// Removes the empty folders above a file that are no older than the run, as insta made those.
fn remove_new_folders(file: &Path, run_began: SystemTime) {
    for folder in file.ancestors().skip(1) {
        if creation_time(folder).is_none_or(|created| created < run_began) {
            break;
        }
        // This fails for a folder that is not empty, which should stay.
        _ = fs::remove_dir(folder);
    }
}

/// Some file systems do not record it.
fn creation_time(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.created().ok()
}
