//! How a caller takes part in running a test.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::limit::Overrun;
use super::listing::Test;
use super::outcome::Outcome;
use crate::build::Suite;
use crate::system::Result;
use crate::system::os::Observers;

/// A caller's hook into every process that the harness starts.
pub(crate) trait Check: Sync {
    /// Prepares a process that is about to start, and returns the probe that will follow it.
    fn prepare<'a>(
        &'a self,
        subject: Subject<'a>,
        launch: &mut Launch,
    ) -> Result<Box<dyn Probe + 'a>>;
}

/// A check's view of one process.
pub(crate) trait Probe {
    /// Called now and then while a test runs alone. An overrun ends the test.
    fn check_limit(&mut self) -> Option<Overrun> {
        None
    }

    /// Called with the outcome of each test. If the test ran alone, its processes have ended.
    fn amend(&mut self, _outcome: &mut Outcome) {}

    /// Called when the process has ended and its results count.
    ///
    /// The probe of a listing, or of an attempt that is retried, is dropped without this call.
    fn keep(self: Box<Self>) {}
}

/// The probe for a process that a check has no interest in.
impl Probe for () {}

/// What a process is about to run.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) suite: &'a Suite,
    /// The test, if the process runs only that one.
    pub(crate) alone: Option<&'a Test>,
}

/// A process that has not started yet, and that checks may still change.
pub(crate) struct Launch {
    pub(crate) command: Command,
    /// A number that no other process has, for naming files.
    pub(crate) number: usize,
    /// The test's own temporary folder.
    pub(crate) tmpdir: Option<PathBuf>,
    /// The files and folders that the process writes because we ask it to.
    pub(crate) our_paths: Vec<PathBuf>,
    /// Who is told of its system calls.
    pub(crate) observers: Observers,
}

impl Launch {
    /// Sets an environment variable, unless the user or cargo has already set it.
    pub(crate) fn set_default_env(&mut self, variable: &str, value: &Path) {
        let set_by_user = std::env::var_os(variable).is_some();
        let set_by_cargo = self.command.get_envs().any(|(name, _)| name == variable);
        if !set_by_user && !set_by_cargo {
            self.command.env(variable, value);
        }
    }

    /// Sets an environment variable that makes the process write for us under `written_below`.
    pub(crate) fn set_output_env(&mut self, variable: &str, value: &Path, written_below: &Path) {
        self.command.env(variable, value);
        self.our_paths.push(written_below.to_owned());
    }
}
