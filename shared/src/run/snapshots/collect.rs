//! Sorts out the pending files after a run: which snapshots are this run's, and who wrote each.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::backup::Backup;
use super::config::Update;
use super::context::RunContext;
use super::failures::Failures;
use super::observed::Observed;
use super::why::likeliest_first;
use super::writers::Writers;
use crate::harness::TestId;
use crate::profiles::ChangedLine;
use crate::snapshot::{
    ExpectedFile, Fate, Id, InlineFile, Pending, Snapshot, SnapshotKind, data_path_in,
    read_pending, run_id, write_or_remove,
};
use crate::system::{Result, files};

/// The pending snapshots after a run.
pub(super) struct Found {
    /// The snapshots that this run wrote.
    pub(super) pending: Pending,
    /// The number of other snapshots that are pending.
    pub(super) earlier: usize,
    /// The test that wrote each snapshot, if that test ran alone.
    writers: HashMap<Id, TestId>,
}

impl Found {
    /// The tests that wrote this run's snapshots, if the writer of each is known.
    pub(super) fn all_writers(&self) -> Option<BTreeSet<TestId>> {
        let snapshots = self.pending.snapshots.iter();
        let writers = snapshots.map(|snapshot| self.writers.get(&snapshot.id).cloned());
        writers.collect()
    }

    /// Gives each snapshot the changed lines that its test ran.
    pub(super) fn set_changed_lines(&mut self, by_test: &HashMap<TestId, Vec<ChangedLine>>) {
        for snapshot in &mut self.pending.snapshots {
            let writer = self.writers.get(&snapshot.id);
            let lines = writer.and_then(|test| by_test.get(test));
            snapshot.changed_lines =
                lines.map(|lines| likeliest_first(lines, snapshot.change().as_ref()));
        }
    }

    /// Marks the snapshots that came from a test that failed.
    pub(super) fn mark_failures(&mut self, failures: &mut Failures<'_>, observed: &Observed) {
        let mut suites = HashMap::new();
        for process in &observed.processes {
            for path in &process.references {
                suites.insert(path, process.suite.as_deref());
            }
        }
        for snapshot in &mut self.pending.snapshots {
            let writer = self.writers.get(&snapshot.id);
            let suite = suites.get(&snapshot.target).copied().flatten();
            snapshot.context.failure = failures.describe(snapshot, writer, suite);
        }
    }
}

/// This run's inline snapshots, each with the run id of the process that recorded it.
type InlineRunIds = HashMap<Id, String>;

/// Tidies the pending files that the run left, and reads them.
pub(super) fn collect_pending(
    context: &RunContext<'_>,
    observed: &Observed,
    backup: &Backup<'_>,
) -> Result<Found> {
    let referenced = context.pending_paths_of(&observed.processes);
    for path in context
        .pending_paths_of(&observed.discarded)
        .difference(&referenced)
    {
        remove_with_data(path)?;
    }
    let all = find_pending_files(context, observed)?;

    let writers = Writers::find(context, observed, backup);
    let mut new_inline = InlineRunIds::new();
    let mut new_files = HashSet::new();
    for path in &all {
        let before = backup.before(path);
        match SnapshotKind::of_pending(path) {
            SnapshotKind::Inline => {
                new_inline.extend(tidy_records(context, path, backup, &writers)?);
            }
            SnapshotKind::File | SnapshotKind::Effects => {
                // A program that a test started with an empty environment reports no references,
                // but it still writes pending files.
                if referenced.contains(path) || has_changed(path, before) {
                    new_files.insert(path.clone());
                }
            }
        }
    }

    let mut pending = read_pending(context.finder, &Vec::from_iter(all));
    let total = pending.snapshots.len();
    pending.snapshots.retain(|snapshot| {
        new_inline.contains_key(&snapshot.id) || new_files.contains(&snapshot.id.pending)
    });
    Ok(Found {
        earlier: total - pending.snapshots.len(),
        writers: find_writers(&pending.snapshots, &new_inline, &writers, observed),
        pending,
    })
}

/// Finds every pending file, and makes later commands find those that a walk misses.
fn find_pending_files(context: &RunContext<'_>, observed: &Observed) -> Result<BTreeSet<PathBuf>> {
    let walked = context.finder.walked_pending_files();
    let mut all = context.reachable_pending_files(observed);
    context.finder.remember(all.difference(&walked).cloned())?;
    all.extend(walked);
    Ok(all)
}

fn has_changed(path: &Path, before: Option<&[u8]>) -> bool {
    let now = files::read_if_present(path).ok().flatten();
    now.as_deref() != before
}

/// The test that wrote each snapshot, if that test ran alone.
fn find_writers(
    snapshots: &[Snapshot],
    inline: &InlineRunIds,
    of_records: &Writers<'_>,
    observed: &Observed,
) -> HashMap<Id, TestId> {
    let mut by_file = HashMap::new();
    for process in &observed.processes {
        let Some(test) = process.test_id() else {
            continue;
        };
        for path in &process.references {
            by_file.insert(path, test.clone());
        }
    }

    let mut writers = HashMap::new();
    for snapshot in snapshots {
        let writer = match inline.get(&snapshot.id) {
            Some(run_id) => {
                let known = observed.tests_by_run_id.get(run_id).cloned();
                known.or_else(|| of_records.test_of(run_id))
            }
            None => by_file
                .get(&snapshot.target)
                .or_else(|| by_file.get(&ExpectedFile::reference(&snapshot.target)))
                .cloned(),
        };
        if let Some(test) = writer {
            writers.insert(snapshot.id.clone(), test);
        }
    }
    writers
}

/// Rewrites a file of inline records. This run's records get one run id and their anchors, and
/// the records that they have replaced are dropped.
fn tidy_records(
    context: &RunContext<'_>,
    path: &Path,
    backup: &Backup<'_>,
    writers: &Writers<'_>,
) -> Result<InlineRunIds> {
    // A file that cannot be read is reported later, when the pending snapshots are read.
    let Ok(mut file) = InlineFile::read(path, context.finder.pending_folder.target_of(path)) else {
        return Ok(InlineRunIds::new());
    };
    let earlier_runs = backup.run_ids_in(path);
    file.records
        .records
        .retain(|record| !writers.is_discarded(&record.run_id));
    if context.options.update == Update::Force {
        file.records.drop_passes_of_rewrites();
    }

    let mut process_run_ids = HashMap::new();
    for record in &mut file.records.records {
        if !earlier_runs.contains(&record.run_id) {
            let of_process = std::mem::replace(&mut record.run_id, run_id(context.session.began));
            process_run_ids.insert(record.id(), of_process);
        }
    }

    let mut new_snapshots = InlineRunIds::new();
    let settled = file.settle(|entry| {
        let key = entry.record.id();
        match process_run_ids.get(&key) {
            Some(of_process) => {
                let pending = path.to_owned();
                new_snapshots.insert(Id { pending, key }, of_process.clone());
                Fate::Keep
            }
            None if entry.is_dead => Fate::Drop,
            None => Fate::Keep,
        }
    });
    write_or_remove(path, settled.records.as_deref())?;
    Ok(new_snapshots)
}

/// Removes a pending file, and its data file if it is that of a binary snapshot.
fn remove_with_data(path: &Path) -> Result<()> {
    let Some(bytes) = files::read_if_present(path)? else {
        return Ok(());
    };
    if let Some(data_path) = data_path_in(&bytes, path) {
        files::remove(&data_path)?;
    }
    files::remove(path)
}
