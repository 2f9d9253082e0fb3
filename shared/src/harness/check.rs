//! How a caller takes part in running a test.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use super::{Limit, Outcome, Overrun, Status, Test};
use crate::build::Suite;
use crate::system::Result;

pub(crate) trait Check: Sync {
    /// Prepares a process that is about to start.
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
        self.poll().map(|violation| Overrun {
            limit: Limit::Steps,
            reason: violation.reason,
        })
    }

    /// Reports that the test went past [`Limit::Steps`]. Prefer [`Self::check_limit`].
    fn poll(&mut self) -> Option<Violation> {
        None
    }

    /// Called for each test. For one that ran alone, its processes have ended.
    fn amend(&mut self, _outcome: &mut Outcome) {}

    /// Called when the process has ended and counts. A listing, or an attempt that is retried, is only dropped.
    fn keep(self: Box<Self>) {}
}

/// For a process that a check has no interest in.
impl Probe for () {}

#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) suite: &'a Suite,
    /// The test, if the process runs only that one.
    pub(crate) alone: Option<&'a Test>,
}

pub(crate) type Spawn = Box<dyn FnOnce(Command) -> io::Result<Child>>;

pub(crate) struct Launch {
    pub(crate) command: Command,
    /// Different for every process.
    pub(crate) number: usize,
    /// The test's own temporary folder.
    pub(crate) tmpdir: Option<PathBuf>,
    /// Files and folders that the process writes for us, and not as its own doing.
    pub(crate) ours: Vec<PathBuf>,
    pub(crate) spawn: Spawn,
}

impl Launch {
    /// Sets a variable that neither the user nor cargo has.
    pub(crate) fn suggest(&mut self, variable: &str, value: &Path) {
        if std::env::var_os(variable).is_none()
            && self.command.get_envs().all(|(name, _)| name != variable)
        {
            self.command.env(variable, value);
        }
    }

    /// Tells the process where to write something for us.
    pub(crate) fn direct(&mut self, variable: &str, value: &Path, written_below: &Path) {
        self.command.env(variable, value);
        self.ours.push(written_below.to_owned());
    }
}

pub(crate) struct Violation {
    pub(crate) status: Status,
    pub(crate) reason: String,
}

impl Violation {
    pub(crate) fn aborted(reason: String) -> Self {
        Self {
            status: Status::Aborted,
            reason,
        }
    }
}
