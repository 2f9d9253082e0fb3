//! Noticing that a file of the project was saved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::metadata::Workspace;
use super::project_files::ProjectFiles;
use crate::system::files::FileStamp;
use crate::system::process::TICK;
use crate::system::{InputError, Result, os};

/// How long the files must be left alone before a save is taken to be over.
pub(crate) const QUIET_PERIOD: Duration = Duration::from_millis(120);

/// The longest wait for quiet. An ignored log beside the sources may never stop changing.
const LONGEST_WAIT: Duration = Duration::from_millis(960);

#[derive(Debug, thiserror::Error)]
enum WatchError {
    #[error("cannot watch files: {0}")]
    Start(notify::Error),
    #[error("cannot watch {}: {cause}", folder.display())]
    Folder {
        folder: PathBuf,
        cause: notify::Error,
    },
}

impl InputError for WatchError {}

/// Reports the project's files as they change.
///
/// An event from the system only says that it is time to look. What changed is decided by comparing
/// the files' stamps.
pub(crate) struct ChangeDetector<'a> {
    workspace: &'a Workspace,
    outputs: BTreeSet<PathBuf>,
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    /// The last scan may have missed something that no event will tell of.
    must_look_again: bool,
    watched_folders: BTreeSet<PathBuf>,
    /// Each file's stamp, and its owner's rights, whose change leaves the stamp alone.
    stamps: BTreeMap<PathBuf, (Option<FileStamp>, Option<u32>)>,
}

impl<'a> ChangeDetector<'a> {
    /// Starts watching. `outputs` are the files and folders that reports go to.
    pub(crate) fn start(workspace: &'a Workspace, outputs: BTreeSet<PathBuf>) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let on_event = move |event: notify::Result<Event>| {
            let is_only_a_read = event.as_ref().is_ok_and(|event| event.kind.is_access());
            if !is_only_a_read {
                _ = sender.send(event);
            }
        };
        let mut detector = Self {
            workspace,
            outputs,
            watcher: notify::recommended_watcher(on_event).map_err(WatchError::Start)?,
            events,
            must_look_again: false,
            watched_folders: BTreeSet::new(),
            stamps: BTreeMap::new(),
        };
        detector.scan()?;
        Ok(detector)
    }

    /// The project's files, as of the last scan.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.stamps.keys()
    }

    /// The files that changed since the last call. If nothing happens within a tick, there are none.
    pub(crate) fn next_change(&mut self) -> Result<Vec<PathBuf>> {
        if !self.receive_event(TICK) && !self.must_look_again {
            return Ok(Vec::new());
        }
        self.wait_for_quiet();
        self.scan()
    }

    fn wait_for_quiet(&mut self) {
        let began = Instant::now();
        while began.elapsed() < LONGEST_WAIT {
            if !self.receive_event(QUIET_PERIOD) {
                return;
            }
        }
    }

    /// Waits for one event, and returns whether it came.
    fn receive_event(&mut self, patience: Duration) -> bool {
        let Ok(event) = self.events.recv_timeout(patience) else {
            return false;
        };
        match event {
            Ok(event) if !event.need_rescan() => {
                if let EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) = event.kind {
                    for path in &event.paths {
                        self.forget_folder(path);
                    }
                }
            }
            // Events were lost, so any folder may have been replaced.
            _ => self.watched_folders.clear(),
        }
        true
    }

    /// A watch goes with its folder, so a new folder at the same path needs a new one.
    fn forget_folder(&mut self, path: &Path) {
        let gone: Vec<PathBuf> = self
            .watched_folders
            .range(path.to_owned()..)
            .take_while(|folder| folder.starts_with(path))
            .cloned()
            .collect();
        for folder in gone {
            _ = self.watcher.unwatch(&folder);
            self.watched_folders.remove(&folder);
        }
    }

    /// Returns the files that were added, changed or removed since the last scan.
    fn scan(&mut self) -> Result<Vec<PathBuf>> {
        let found = ProjectFiles::find(self.workspace, &self.outputs);
        self.watch_folders(found.folders)?;

        let mut stamps = BTreeMap::new();
        for path in found.files {
            let stamp = FileStamp::of(&path);
            let rights = path.metadata().ok().map(|it| os::owners_rights(&it));
            stamps.insert(path, (stamp, rights));
        }
        let mut changed = BTreeSet::new();
        for path in stamps.keys().chain(self.stamps.keys()) {
            if stamps.get(path) != self.stamps.get(path) {
                changed.insert(path.clone());
            }
        }
        self.stamps = stamps;
        Ok(Vec::from_iter(changed))
    }

    /// Folders are watched one by one, so that ignored ones, with their thousands of files, are not
    /// watched at all.
    fn watch_folders(&mut self, folders: BTreeSet<PathBuf>) -> Result<()> {
        // Nothing tells of a root that comes back, nor of a file made just before its folder's watch.
        self.must_look_again = !self.workspace.root.exists();
        for folder in folders.difference(&self.watched_folders) {
            self.must_look_again = true;
            if let Err(cause) = self.watcher.watch(folder, RecursiveMode::NonRecursive)
                && folder.exists()
            {
                let folder = folder.clone();
                return Err(WatchError::Folder { folder, cause }.into());
            }
        }
        self.watched_folders = folders;
        Ok(())
    }
}
