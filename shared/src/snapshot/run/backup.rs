//! What the pending files were before a run: to tell this run's from earlier ones, and for `--check` to put back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use super::TestRun;
use super::insta_check::Seen;
use crate::snapshot::Update;
use crate::snapshot::find::is_pending;
use crate::snapshot::journal::{Change, Step, put};
use crate::snapshot::pending::data_path;
use crate::snapshot::snap_file::SnapFile;
use crate::system::{Result, files};

pub(super) struct Backup<'a> {
    run: &'a TestRun<'a>,
    update: Update,
    pub(super) before: BTreeMap<PathBuf, Vec<u8>>,
    /// Where the run may have written that no walk looks.
    watched: BTreeSet<PathBuf>,
    restored: bool,
}

impl<'a> Backup<'a> {
    pub(super) fn take(run: &'a TestRun<'a>, update: Update) -> Result<Self> {
        let mut paths = run.snapshots.pending_files();
        paths.extend(run.candidates(&Seen::default()));
        if update == Update::Force {
            paths.extend(run.snapshots.walk(|name| name.ends_with(".snap")));
        }
        Ok(Self {
            run,
            update,
            before: read_with_data(paths)?,
            watched: BTreeSet::new(),
            restored: false,
        })
    }

    pub(super) fn watch(&mut self, paths: BTreeSet<PathBuf>) {
        self.watched.extend(paths);
    }

    /// Under `Force`, insta writes snapshots in place. These are those changes, for the journal.
    pub(super) fn rewritten(&self, seen: &Seen) -> Result<Vec<Step>> {
        if self.update != Update::Force {
            return Ok(Vec::new());
        }
        let references = seen
            .processes
            .iter()
            .flat_map(|process| &process.references);
        let known = self.run.snapshots.walk(|name| name.ends_with(".snap"));
        let now = read_with_data(
            references
                .filter(|&path| known.contains(path))
                .cloned()
                .collect(),
        )?;
        let changes = now.into_iter().map(|(path, after)| Change {
            before: self.before.get(&path).cloned(),
            after: Some(after),
            path,
        });
        Ok(changes.map(|change| Step::new(vec![change])).collect())
    }

    /// Under `Check`, puts every pending file back as it was.
    pub(super) fn restore(&mut self) -> Result<()> {
        if self.update != Update::Check || std::mem::replace(&mut self.restored, true) {
            return Ok(());
        }
        let mut paths = self.run.snapshots.walk(is_pending);
        paths.append(&mut self.watched);
        let now = read_with_data(paths)?;
        for path in now.keys().filter(|path| !self.before.contains_key(*path)) {
            files::remove(path)?;
            // Insta also made the folder, if the folder is no older than the run.
            let began = self.run.session.began - std::time::Duration::from_millis(20);
            let is_new = |folder: &&std::path::Path| {
                folder
                    .metadata()
                    .and_then(|found| found.created())
                    .is_ok_and(|time: SystemTime| time >= began)
            };
            path.ancestors()
                .skip(1)
                .take_while(is_new)
                .for_each(|folder| _ = std::fs::remove_dir(folder));
        }
        self.before
            .iter()
            .filter(|&(path, bytes)| now.get(path) != Some(bytes))
            .try_for_each(|(path, bytes)| put(path, Some(bytes)))
    }
}

/// After an error or Ctrl-C too.
impl Drop for Backup<'_> {
    fn drop(&mut self) {
        _ = self.restore();
    }
}

/// Those of the files that exist, and the data files of the binary snapshots among them.
fn read_with_data(paths: BTreeSet<PathBuf>) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut found = BTreeMap::new();
    for path in paths {
        // One that cannot be read is named when the pending snapshots are.
        let Ok(Some(bytes)) = files::read_if_present(&path) else {
            continue;
        };
        if let Some(data) = data_path(&SnapFile::parse(&String::from_utf8_lossy(&bytes)), &path) {
            found.extend(files::read_if_present(&data)?.map(|bytes| (data, bytes)));
        }
        found.insert(path, bytes);
    }
    Ok(found)
}
