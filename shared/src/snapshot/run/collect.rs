//! Sorting out the pending files after a run.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::TestRun;
use super::backup::Backup;
use super::insta_check::{Process, Seen};
use crate::build::Inputs;
use crate::harness::TestId;
use crate::snapshot::find::{is_pending, records_of, target_of};
use crate::snapshot::inline::{Fate, InlineFile};
use crate::snapshot::journal::put;
use crate::snapshot::pending::data_path;
use crate::snapshot::records::{Records, run_id};
use crate::snapshot::snap_file::SnapFile;
use crate::snapshot::{Id, Pending, Snapshot, Update};
use crate::system::paths::with_suffix;
use crate::system::{Result, files};

impl TestRun<'_> {
    /// The pending files that the tests could have written, wherever those are: beside a file that rustc read, or
    /// beside a snapshot that was referred to.
    pub(super) fn candidates(&self, seen: &Seen) -> BTreeSet<PathBuf> {
        let sources = self.sources.get_or_init(|| {
            Inputs::of(&self.build.artifacts, &self.snapshots.workspace.root).files
        });
        let referenced = pending_of(seen.processes.iter().chain(&seen.discarded));
        sources
            .iter()
            .map(|source| records_of(source))
            .chain(referenced)
            .filter(|path| path.exists())
            .collect()
    }

    pub(super) fn collect(&self, seen: &Seen, backup: &Backup<'_>) -> Result<Found> {
        let referenced = pending_of(&seen.processes);
        pending_of(&seen.discarded)
            .difference(&referenced)
            .try_for_each(|path| remove_pending(path))?;
        let walked = self.snapshots.walk(is_pending);
        let mut all = self.candidates(seen);
        self.snapshots.remember(all.difference(&walked).cloned())?;
        all.extend(walked);

        let (mut files, mut inline) = (HashSet::new(), HashMap::new());
        let discarded: HashSet<_> = seen
            .discarded
            .iter()
            .map(|process| process.run_id.as_str())
            .collect();
        for path in &all {
            let before = backup.before.get(path);
            if target_of(path).1 {
                inline.extend(self.tidy_records(
                    path,
                    before.map_or(&[], Vec::as_slice),
                    &discarded,
                )?);
            // A program that a test started with an empty environment refers to nothing, but still writes.
            } else if referenced.contains(path)
                || files::read_if_present(path).ok().flatten().as_ref() != before
            {
                files.insert(path.clone());
            }
        }
        let mut pending = self.snapshots.read_pending(&Vec::from_iter(all));
        let total = pending.snapshots.len();
        pending.snapshots.retain(|snapshot| {
            inline.contains_key(&snapshot.id) || files.contains(&snapshot.id.pending)
        });

        let alone = || {
            seen.processes.iter().filter_map(|process| {
                Some((
                    process,
                    TestId {
                        binary: process.suite.clone()?,
                        name: process.test.clone()?,
                    },
                ))
            })
        };
        let by_run: HashMap<_, _> = alone()
            .map(|(process, test)| (&process.run_id, test))
            .collect();
        let by_file: HashMap<_, _> = alone()
            .flat_map(|(process, test)| {
                process
                    .references
                    .iter()
                    .map(move |path| (path, test.clone()))
            })
            .collect();
        let writer = |snapshot: &Snapshot| {
            inline
                .get(&snapshot.id)
                .map_or_else(|| by_file.get(&snapshot.target), |run| by_run.get(run))
                .cloned()
        };
        let writers = pending
            .snapshots
            .iter()
            .filter_map(|snapshot| Some((snapshot.id.clone(), writer(snapshot)?)))
            .collect();
        Ok(Found {
            earlier: total - pending.snapshots.len(),
            pending,
            writers,
        })
    }

    /// Gives this run's records one id, anchors them, and drops what they have replaced.
    ///
    /// Gives this run's snapshots, each with the id of the process that recorded it.
    fn tidy_records(
        &self,
        path: &Path,
        before: &[u8],
        discarded: &HashSet<&str>,
    ) -> Result<Vec<(Id, String)>> {
        // One that cannot be read is named when the pending snapshots are.
        let Ok(mut file) = InlineFile::read(path) else {
            return Ok(Vec::new());
        };
        let earlier: HashSet<_> = Records::parse(before)
            .records
            .into_iter()
            .map(|record| record.run_id)
            .collect();
        file.records
            .records
            .retain(|record| !discarded.contains(record.run_id.as_str()));
        if self.options.update == Update::Force {
            file.records.drop_passes_of_rewrites();
        }
        let mut processes = HashMap::new();
        for record in file
            .records
            .records
            .iter_mut()
            .filter(|record| !earlier.contains(&record.run_id))
        {
            let process = std::mem::replace(&mut record.run_id, run_id(self.session.began));
            processes.insert(record.id(), process);
        }
        let mut fresh = Vec::new();
        let (_, records) = file.settle(|entry| {
            let key = entry.record.id();
            fresh.extend(processes.get(&key).map(|process| {
                (
                    Id {
                        pending: path.to_owned(),
                        key,
                    },
                    process.clone(),
                )
            }));
            if entry.is_dead && !processes.contains_key(&key) {
                Fate::Drop
            } else {
                Fate::Keep
            }
        });
        put(path, records.as_deref())?;
        Ok(fresh)
    }
}

pub(super) struct Found {
    /// This run's.
    pub(super) pending: Pending,
    /// How many others are pending.
    pub(super) earlier: usize,
    /// The test that made each, where it ran alone.
    pub(super) writers: HashMap<Id, TestId>,
}

pub(super) fn pending_of<'a>(
    processes: impl IntoIterator<Item = &'a Process>,
) -> BTreeSet<PathBuf> {
    processes
        .into_iter()
        .flat_map(|process| &process.references)
        .map(|path| with_suffix(path, ".new"))
        .collect()
}

fn remove_pending(path: &Path) -> Result<()> {
    let Some(bytes) = files::read_if_present(path)? else {
        return Ok(());
    };
    data_path(&SnapFile::parse(&String::from_utf8_lossy(&bytes)), path)
        .map(|data| files::remove(&data))
        .transpose()?;
    files::remove(path)
}
