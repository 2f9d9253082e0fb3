//! Noticing that a file of the project was saved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::system::files::FileStamp;
use crate::system::process::TICK;
use crate::system::{Error, Result};
use crate::workspace::{ProjectFiles, Workspace};

/// How long the files must be left alone before a save is taken to be over.
const QUIET: Duration = Duration::from_millis(120);

/// Calls `run` at once and after each save, until `is_over`. `run` gets the files that changed.
///
/// `stale` is set while a run is to be given up, because source has changed under it.
pub fn watch(
    workspace: &Workspace,
    outputs: &[PathBuf],
    stale: &AtomicBool,
    is_over: &(dyn Fn() -> bool + Sync),
    run: &mut dyn FnMut(&[PathBuf]),
) -> Result<()> {
    let mut eyes = ChangeDetector::open(workspace, outputs.iter().cloned().collect())?;
    let changed = Mutex::new(BTreeSet::<PathBuf>::new());
    let take = || std::mem::take(&mut *changed.lock().unwrap_or_else(PoisonError::into_inner));
    std::thread::scope(|scope| {
        let looking = scope.spawn(|| {
            while !is_over() {
                let paths = eyes.next_change()?;
                let mut changed = changed.lock().unwrap_or_else(PoisonError::into_inner);
                stale.fetch_or(paths.iter().any(is_source), Ordering::Relaxed);
                changed.extend(paths);
            }
            Ok(())
        });
        let mut cause = BTreeSet::new();
        let mut was_echo = false;
        while !is_over() && !looking.is_finished() {
            stale.store(false, Ordering::Relaxed);
            run(&Vec::from_iter(cause));
            std::thread::sleep(if stale.load(Ordering::Relaxed) {
                Duration::ZERO
            } else {
                2 * QUIET
            });
            cause = take();
            // Other files that change during a run may be the tests' own doing, which must not start run after run.
            let is_echo = !cause.is_empty() && !cause.iter().any(is_source);
            if is_echo && was_echo {
                cause.clear();
            }
            was_echo = is_echo && !was_echo;
            while cause.is_empty() && !is_over() && !looking.is_finished() {
                std::thread::sleep(TICK);
                cause = take();
            }
        }
        looking
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn is_source(path: impl AsRef<std::path::Path>) -> bool {
    path.as_ref()
        .extension()
        .is_some_and(|extension| extension == "rs" || extension == "toml")
}

/// An event only says that it is time to look. What changed is decided by comparing the project's files.
struct ChangeDetector<'a> {
    workspace: &'a Workspace,
    outputs: BTreeSet<PathBuf>,
    watcher: RecommendedWatcher,
    events: Receiver<()>,
    folders: BTreeSet<PathBuf>,
    stamps: BTreeMap<PathBuf, Option<FileStamp>>,
}

impl<'a> ChangeDetector<'a> {
    fn open(workspace: &'a Workspace, outputs: BTreeSet<PathBuf>) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                _ = sender.send(());
            }
        });
        let watcher =
            watcher.map_err(|error| Error::input(format!("cannot watch files: {error}")))?;
        let mut eyes = Self {
            workspace,
            outputs,
            watcher,
            events,
            folders: BTreeSet::new(),
            stamps: BTreeMap::new(),
        };
        eyes.look()?;
        Ok(eyes)
    }

    /// Empty if nothing changes within a tick.
    fn next_change(&mut self) -> Result<Vec<PathBuf>> {
        if self.events.recv_timeout(TICK).is_err() {
            return Ok(Vec::new());
        }
        // Bounded in time, since an ignored log beside the sources may never be quiet.
        let began = std::time::Instant::now();
        while self.events.recv_timeout(QUIET).is_ok() && began.elapsed() < 8 * QUIET {}
        self.look()
    }

    fn look(&mut self) -> Result<Vec<PathBuf>> {
        let found = ProjectFiles::find(self.workspace, &self.outputs);
        // One by one, so that ignored folders, with their thousands of files, are not watched at all.
        for folder in found.folders.difference(&self.folders) {
            match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if folder.exists() => {
                    return Err(Error::input(format!(
                        "cannot watch {}: {error}",
                        folder.display()
                    )));
                }
                _ => {}
            }
        }
        self.folders = found.folders;
        let now: BTreeMap<_, _> = found
            .files
            .into_iter()
            .map(|path| (FileStamp::of(&path), path))
            .map(|(stamp, path)| (path, stamp))
            .collect();
        let paths: BTreeSet<_> = now
            .keys()
            .chain(self.stamps.keys())
            .filter(|&path| now.get(path) != self.stamps.get(path))
            .cloned()
            .collect();
        self.stamps = now;
        Ok(Vec::from_iter(paths))
    }
}
