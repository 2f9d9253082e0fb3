//! The runs that are kept on disk for `cargo cov report`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::error::MeasureError;
use crate::coverage::{Run, RunVersion1};
use crate::system::{Result, Stored, files};
use crate::workspace::{Tool, Workspace};

/// What the last command left to be reported. `R` is the version of the run.
#[derive(Serialize, Deserialize)]
pub(super) enum LastRun<R = Run> {
    /// A run whose counts are complete.
    Counted(R),
    /// A shell under `show-env`, whose counts are not gathered yet.
    Shell {
        /// The folder that the shell builds in.
        folder: PathBuf,
        packages: Vec<String>,
        branches: bool,
    },
}

impl Stored for LastRun {
    const KIND: &str = "last run";
    const VERSION: u32 = Run::VERSION;
    const OLDEST_VERSION: u32 = 1;

    fn migrate(_version: u32, value: &[u8]) -> Option<Self> {
        let old: LastRun<RunVersion1> = postcard::from_bytes(value).ok()?;
        Some(match old {
            LastRun::Counted(run) => Self::Counted(run.into()),
            LastRun::Shell {
                folder,
                packages,
                branches,
            } => Self::Shell {
                folder,
                packages,
                branches,
            },
        })
    }
}

/// The files in which a workspace's runs are kept.
pub(super) struct SavedRuns {
    last: PathBuf,
    /// The sum of the runs that have not been reported yet.
    unreported: PathBuf,
}

impl SavedRuns {
    pub(super) fn of(workspace: &Workspace) -> Self {
        let folder = workspace.state_dir(Tool::Cov);
        Self {
            last: folder.join("last-run"),
            unreported: folder.join("unreported"),
        }
    }

    pub(super) fn load_last(&self) -> Result<LastRun> {
        LastRun::restore(&self.last)?.ok_or_else(|| MeasureError::NothingToReport.into())
    }

    pub(super) fn store_last(&self, last: &LastRun) -> Result<()> {
        last.store(&self.last)
    }

    pub(super) fn forget_last(&self) -> Result<()> {
        files::remove(&self.last)
    }

    /// Adds the unreported runs to `run`, and keeps that sum for the next run to add to.
    pub(super) fn accumulate(&self, run: &mut Run) -> Result<()> {
        if let Some(earlier) = Run::restore(&self.unreported)? {
            run.add(earlier)
                .map_err(|file| MeasureError::SourceChangedBetweenRuns { file })?;
        }
        run.store(&self.unreported)
    }

    pub(super) fn forget_unreported(&self) -> Result<()> {
        files::remove(&self.unreported)
    }
}
