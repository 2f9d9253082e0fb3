//! Snapshots of the `insta` library: finding what is pending, deciding on it, and taking a decision back.

mod assertions;
mod config;
mod decide;
pub mod diff;
mod find;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod inline;
mod journal;
mod literal;
mod locate;
mod naming;
mod pattern;
mod pending;
mod prune;
mod records;
mod run;
mod snap_file;
mod why;

use std::path::PathBuf;

pub use config::{Config, Unreferenced, Update};
pub use decide::{Decided, Decision};
pub use journal::{EntryId, Undone};
pub use pattern::Pattern;
pub use pending::{Content, Id, Pending, Snapshot};
pub use prune::Unused;
pub use run::{Collected, RunOptions};

use crate::run::session;
use crate::system::files::Lock;
use crate::system::{Host, Result};
use crate::workspace::Tool;
use crate::workspace::Workspace;

/// The snapshots of a workspace.
pub struct Snapshots<'a> {
    workspace: &'a Workspace,
    host: &'a dyn Host,
    state: PathBuf,
    pub config: Config,
}

impl<'a> Snapshots<'a> {
    pub fn open(workspace: &'a Workspace, host: &'a dyn Host) -> Result<Self> {
        Ok(Self {
            workspace,
            host,
            state: workspace.state_dir(Tool::Snap),
            config: Config::load(&workspace.root)?,
        })
    }

    /// Held for one change or one run, and not for a whole review, so that tests can run beside one.
    fn lock(&self) -> Result<Lock> {
        session::lock(self.workspace, Tool::Snap, self.host)
    }

    /// A path as the user would type it in the workspace's root.
    pub fn shown(&self, path: &std::path::Path) -> String {
        crate::system::paths::relative(path, &self.workspace.root)
    }
}
