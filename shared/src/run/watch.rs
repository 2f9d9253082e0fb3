//! Running a command again each time a file of the project is saved.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, SystemTime};

use super::rewrites::Rewrites;
use crate::system::files::{self, FileStamp};
use crate::system::process::TICK;
use crate::system::{Digest, Host, Result};
use crate::workspace::{ChangeDetector, QUIET_PERIOD, Workspace};

/// Calls `run` at once and after each save, until `is_over`. `run` gets the files that changed.
///
/// Changes to `outputs` are ignored. `stale` is set while a run should be given up, because source
/// code has changed under it.
pub fn watch(
    workspace: &Workspace,
    outputs: &[PathBuf],
    stale: &AtomicBool,
    is_over: &(dyn Fn() -> bool + Sync),
    run: &mut dyn FnMut(&[PathBuf]),
) -> Result<()> {
    watch_and_warn(workspace, outputs, stale, is_over, run, None)
}

/// Like [`watch`], and tells `host` of each source file that starts no run because the tests seem to
/// write it.
pub fn watch_and_warn(
    workspace: &Workspace,
    outputs: &[PathBuf],
    stale: &AtomicBool,
    is_over: &(dyn Fn() -> bool + Sync),
    run: &mut dyn FnMut(&[PathBuf]),
    host: Option<&dyn Host>,
) -> Result<()> {
    let mut detector = ChangeDetector::start(workspace, outputs.iter().cloned().collect())?;
    let inbox = Inbox {
        state: Mutex::new(State::new(detector.files())),
        stale,
    };
    thread::scope(|scope| {
        let detecting = scope.spawn(|| {
            while !is_over() {
                for path in inbox.add(detector.next_change()?) {
                    if let Some(host) = host {
                        host.warn(&format!(
                            "the tests seem to write {}, so this change starts no run; if it was yours, save again after the run",
                            workspace.relative(&path)
                        ));
                    }
                }
            }
            Ok(())
        });
        run_on_each_change(&inbox, &|| is_over() || detecting.is_finished(), run);
        detecting
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn run_on_each_change(
    inbox: &Inbox<'_>,
    must_stop: &dyn Fn() -> bool,
    run: &mut dyn FnMut(&[PathBuf]),
) {
    let mut changed = Vec::new();
    let mut echoes = EchoFilter::default();
    while !must_stop() {
        inbox.begin_run();
        run(&changed);
        inbox.lock().run_ended = Some(SystemTime::now());
        if !inbox.stale.load(Ordering::Relaxed) {
            // Let the detector report what the run itself wrote.
            thread::sleep(2 * QUIET_PERIOD);
        }
        changed = echoes.filter(inbox.take());
        while changed.is_empty() && !must_stop() {
            thread::sleep(TICK);
            changed = inbox.take();
        }
    }
}

/// The changes that no run has dealt with yet.
struct Inbox<'a> {
    state: Mutex<State>,
    stale: &'a AtomicBool,
}

impl Inbox<'_> {
    fn begin_run(&self) {
        let mut state = self.lock();
        state.run_began = SystemTime::now();
        state.run_ended = None;
        state.rewrites.begin_run();
        self.stale.store(false, Ordering::Relaxed);
    }

    /// Returns the source files that are passed over as the tests' own.
    fn add(&self, paths: Vec<PathBuf>) -> Vec<PathBuf> {
        let mut state = self.lock();
        let mut passed_over = Vec::new();
        for path in paths {
            if !is_source(&path) {
                state.changed.insert(path);
                continue;
            }
            match state.judge(&path) {
                SourceChange::SameText => {}
                SourceChange::ByTests => passed_over.push(path),
                SourceChange::Saved => {
                    self.stale.store(true, Ordering::Relaxed);
                    state.changed.insert(path);
                }
            }
        }
        passed_over
    }

    fn take(&self) -> Vec<PathBuf> {
        Vec::from_iter(std::mem::take(&mut self.lock().changed))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What a write to a source file was.
enum SourceChange {
    Saved,
    /// It came during a run, and left the file as it was.
    SameText,
    ByTests,
}

struct State {
    changed: BTreeSet<PathBuf>,
    /// The source files that were there at the start, or that the user has saved between runs.
    users_files: BTreeSet<PathBuf>,
    texts: HashMap<PathBuf, Option<Digest>>,
    rewrites: Rewrites,
    run_began: SystemTime,
    run_ended: Option<SystemTime>,
}

impl State {
    fn new<'a>(files: impl Iterator<Item = &'a PathBuf>) -> Self {
        let mut texts = HashMap::new();
        for path in files.filter(|path| is_source(path)) {
            texts.insert(path.clone(), digest_of_file(path));
        }
        Self {
            changed: BTreeSet::new(),
            users_files: texts.keys().cloned().collect(),
            texts,
            rewrites: Rewrites::default(),
            run_began: SystemTime::now(),
            run_ended: None,
        }
    }

    fn judge(&mut self, path: &Path) -> SourceChange {
        let text = digest_of_file(path);
        let earlier_text = self.texts.insert(path.to_owned(), text);
        let Some(point) = self.point_in_run(path) else {
            self.users_files.insert(path.to_owned());
            self.rewrites.forget(path);
            return SourceChange::Saved;
        };
        if earlier_text == Some(text) {
            return SourceChange::SameText;
        }
        // A test may choose a new name each time, so new files are known by their folder.
        let known_as = match path.parent() {
            Some(folder) if !self.users_files.contains(path) => folder,
            _ => path,
        };
        if self.rewrites.is_by_tests(known_as, point) {
            SourceChange::ByTests
        } else {
            SourceChange::Saved
        }
    }

    /// How long after the start of the last run a file changed, if that was within the run.
    fn point_in_run(&self, path: &Path) -> Option<Duration> {
        let changed = match FileStamp::of(path) {
            Some(stamp) => stamp.modified,
            // A removal has no stamp, and is reported a little late.
            None => SystemTime::now() - 2 * QUIET_PERIOD,
        };
        if self.run_ended.is_some_and(|ended| changed > ended) {
            return None;
        }
        changed.duration_since(self.run_began).ok()
    }
}

fn digest_of_file(path: &Path) -> Option<Digest> {
    files::read(path).ok().map(|bytes| Digest::of(&bytes))
}

/// Keeps tests that write files from starting run after run.
///
/// A data file that changed during a run may be the tests' own doing, an echo. It starts one more
/// run, but not two in a row.
#[derive(Default)]
struct EchoFilter {
    last_run_was_for_echo: bool,
}

impl EchoFilter {
    /// Of the files that changed during a run, returns those that should start another.
    fn filter(&mut self, changed: Vec<PathBuf>) -> Vec<PathBuf> {
        let is_echo = !changed.is_empty() && !changed.iter().any(|path| is_source(path));
        if is_echo && self.last_run_was_for_echo {
            self.last_run_was_for_echo = false;
            return Vec::new();
        }
        self.last_run_was_for_echo = is_echo;
        changed
    }
}

fn is_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "rs" || extension == "toml")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each name is of the file that changed during one run.
    fn check(changed: &[&str], starts_a_run: &[bool]) {
        let mut echoes = EchoFilter::default();
        let found: Vec<bool> = changed
            .iter()
            .map(|name| !echoes.filter(vec![name.into()]).is_empty())
            .collect();
        assert_eq!(found, starts_a_run);
    }

    #[test]
    fn a_file_that_every_run_writes_starts_only_one_more() {
        check(&["log.txt", "log.txt"], &[true, false]);
    }

    #[test]
    fn source_saved_during_a_run_always_starts_another() {
        check(&["lib.rs", "lib.rs"], &[true, true]);
    }
}
