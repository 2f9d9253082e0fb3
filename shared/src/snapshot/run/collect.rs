//! Sorting out the pending files after a run.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::TestRun;
use super::backup::Backup;
use super::insta_check::{Process, Seen};
use crate::Result;
use crate::build::Inputs;
use crate::files::{self, with_suffix};
use crate::snapshot::find::{is_pending, records_of, target_of};
use crate::snapshot::inline::{Fate, InlineFile};
use crate::snapshot::journal::put;
use crate::snapshot::pending::data_path;
use crate::snapshot::records::{Record, Records, run_id};
use crate::snapshot::snap_file::SnapFile;
use crate::snapshot::{Id, Pending};

impl TestRun<'_> {
    /// The pending files that the tests could have written, wherever those are: beside a file that rustc read, or
    /// beside a snapshot that was referred to.
    pub(super) fn candidates(&self, seen: &Seen) -> BTreeSet<PathBuf> {
        let sources =
            self.sources.get_or_init(|| Inputs::of(&self.build.artifacts, &self.snapshots.workspace.root).files);
        let referenced = pending_of(seen.processes.iter().chain(&seen.discarded));
        sources.iter().map(|source| records_of(source)).chain(referenced).filter(|path| path.exists()).collect()
    }

    /// Gives this run's snapshots, and how many others are pending.
    pub(super) fn collect(&self, seen: &Seen, backup: &Backup<'_>) -> Result<(Pending, usize)> {
        let referenced = pending_of(&seen.processes);
        pending_of(&seen.discarded).difference(&referenced).try_for_each(|path| remove_pending(path))?;
        let walked = self.snapshots.walk(is_pending);
        let mut all = self.candidates(seen);
        self.snapshots.remember(all.difference(&walked).cloned())?;
        all.extend(walked);

        let (mut ours, mut fresh) = (Vec::new(), HashSet::new());
        let discarded: HashSet<_> = seen.discarded.iter().map(|process| process.run_id.as_str()).collect();
        for path in &all {
            let before = backup.before.get(path);
            let is_ours = match target_of(path) {
                (_, true) => self.tidy_records(path, before.map_or(&[], Vec::as_slice), &discarded, &mut fresh)?,
                // A program that a test started with an empty environment refers to nothing.
                (_, false) => {
                    referenced.contains(path) || files::read_if_present(path).ok().flatten().as_ref() != before
                }
            };
            ours.extend(is_ours.then(|| path.clone()));
        }
        let mut pending = self.snapshots.read_pending(&Vec::from_iter(all));
        let total = pending.snapshots.len();
        let ours: HashSet<_> = ours.iter().collect();
        pending.snapshots.retain(|snapshot| {
            if snapshot.is_inline { fresh.contains(&snapshot.id) } else { ours.contains(&snapshot.id.pending) }
        });
        let earlier = total - pending.snapshots.len();
        Ok((pending, earlier))
    }

    /// Gives this run's records one id, anchors them, and drops what it has replaced. Gives whether it wrote any.
    fn tidy_records(
        &self,
        path: &Path,
        before: &[u8],
        discarded: &HashSet<&str>,
        fresh: &mut HashSet<Id>,
    ) -> Result<bool> {
        // One that cannot be read is named when the pending snapshots are.
        let Ok(mut file) = InlineFile::read(path) else { return Ok(true) };
        let earlier: HashSet<_> = Records::parse(before).records.into_iter().map(|record| record.run_id).collect();
        let id = run_id(self.session.began);
        file.records.records.retain(|record| !discarded.contains(record.run_id.as_str()));
        let mut wrote = false;
        for record in file.records.records.iter_mut().filter(|record| !earlier.contains(&record.run_id)) {
            record.run_id.clone_from(&id);
            wrote = true;
        }
        let is_fresh = |record: &Record| record.run_id == id;
        let (_, records) = file.settle(|entry| {
            fresh.extend(is_fresh(entry.record).then(|| Id { pending: path.to_owned(), key: entry.record.id() }));
            if entry.is_dead && !is_fresh(entry.record) { Fate::Drop } else { Fate::Keep }
        });
        put(path, records.as_deref())?;
        Ok(wrote)
    }
}

pub(super) fn pending_of<'a>(processes: impl IntoIterator<Item = &'a Process>) -> BTreeSet<PathBuf> {
    processes.into_iter().flat_map(|process| &process.references).map(|path| with_suffix(path, ".new")).collect()
}

fn remove_pending(path: &Path) -> Result<()> {
    let Some(bytes) = files::read_if_present(path)? else { return Ok(()) };
    data_path(&SnapFile::parse(&String::from_utf8_lossy(&bytes)), path).map(|data| files::remove(&data)).transpose()?;
    files::remove(path)
}
