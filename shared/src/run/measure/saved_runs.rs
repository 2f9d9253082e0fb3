//! The runs that are kept on disk for `cargo cov report`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::MeasureError;
use super::options::MeasureOptions;
use crate::coverage::{Run, RunVersion1};
use crate::system::{Host, IoContext, Result, Stored, files, os};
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

    /// Hides the last run from `report`, and the unreported sum unless the new run adds to it.
    pub(super) fn set_aside(&self, options: &MeasureOptions) -> Result<()> {
        // After a build that failed, the run to add to is the one that was set aside then.
        if !options.add_last_run || self.last.exists() {
            self.forget_set_aside()?;
        }
        move_if_there(&self.last, &aside(&self.last))?;
        if !options.accumulate {
            move_if_there(&self.unreported, &aside(&self.unreported))?;
        }
        Ok(())
    }

    /// Undoes [`set_aside`](Self::set_aside).
    pub(super) fn bring_back(&self) -> Result<()> {
        move_if_there(&aside(&self.last), &self.last)?;
        move_if_there(&aside(&self.unreported), &self.unreported)
    }

    pub(super) fn forget_set_aside(&self) -> Result<()> {
        files::remove(&aside(&self.last))?;
        files::remove(&aside(&self.unreported))
    }

    /// Adds the run that was set aside to `run`, or says why it cannot.
    pub(super) fn add_last(&self, run: &mut Run, host: &dyn Host) -> Result<()> {
        let obstacle = match LastRun::restore(&aside(&self.last))? {
            None => return Ok(()),
            Some(LastRun::Shell { .. }) => "they are those of a shell under `show-env`".to_owned(),
            Some(LastRun::Counted(earlier)) => match run.add(earlier) {
                Ok(()) => return Ok(()),
                Err(file) => format!("{file} has changed since"),
            },
        };
        host.warn(&format!(
            "--no-clean does not add the earlier counts: {obstacle}"
        ));
        Ok(())
    }

    /// The build folder of the last run, if that is a shell.
    pub(super) fn shell_folder(&self) -> Option<PathBuf> {
        match self.load_last() {
            Ok(LastRun::Shell { folder, .. }) => Some(folder),
            Ok(LastRun::Counted(_)) | Err(_) => None,
        }
    }

    /// Forgets every run but a shell, which goes on.
    pub(super) fn forget_counts(&self) -> Result<()> {
        if self.shell_folder().is_none() {
            files::remove(&self.last)?;
        }
        self.forget_set_aside()?;
        self.forget_unreported()
    }

    /// Whether a path is the file that holds the last run.
    pub(super) fn is_last(&self, path: &Path) -> bool {
        path == self.last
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

fn aside(path: &Path) -> PathBuf {
    path.with_extension("aside")
}

fn move_if_there(from: &Path, to: &Path) -> Result<()> {
    if from.exists() {
        os::rename(from, to).during("move", from)?;
    }
    Ok(())
}
