//! Running a command again each time a file of the project is saved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::system::Result;
use crate::system::process::TICK;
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
    let mut detector = ChangeDetector::start(workspace, outputs.iter().cloned().collect())?;
    let inbox = Inbox {
        changed: Mutex::default(),
        stale,
    };
    thread::scope(|scope| {
        let detecting = scope.spawn(|| {
            while !is_over() {
                inbox.add(detector.next_change()?);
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
        inbox.stale.store(false, Ordering::Relaxed);
        run(&changed);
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
    changed: Mutex<BTreeSet<PathBuf>>,
    stale: &'a AtomicBool,
}

impl Inbox<'_> {
    fn add(&self, paths: Vec<PathBuf>) {
        let mut changed = self.lock();
        if paths.iter().any(|path| is_source(path)) {
            self.stale.store(true, Ordering::Relaxed);
        }
        changed.extend(paths);
    }

    fn take(&self) -> Vec<PathBuf> {
        Vec::from_iter(std::mem::take(&mut *self.lock()))
    }

    fn lock(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.changed.lock().unwrap_or_else(PoisonError::into_inner)
    }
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
