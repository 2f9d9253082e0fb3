//! The runs of revisions that are kept for next time.

use std::cmp::Reverse;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::coverage::Run;
use crate::system::files::{self, FileStamp};
use crate::system::{Digest, Result, Stored, paths};
use crate::workspace::{Tool, Workspace};

/// Beyond this many, the runs that were used longest ago are removed.
const KEPT_RUNS: usize = 8;

/// A folder of saved runs, each named by its commit and a digest of how it was measured.
pub(super) struct KeptRuns {
    folder: PathBuf,
}

impl KeptRuns {
    pub(super) fn of(workspace: &Workspace) -> Self {
        let folder = workspace.state_dir(Tool::Cov).join("baselines");
        Self { folder }
    }

    fn path(&self, commit: &str, options: Digest) -> PathBuf {
        self.folder.join(format!("{commit}-{options}.cov"))
    }

    /// One that cannot be read is as good as none, since it can be measured again.
    pub(super) fn load(&self, commit: &str, options: Digest) -> Option<Run> {
        let path = self.path(commit, options);
        let run = read(&path)?;
        if let Ok(file) = File::options().write(true).open(&path) {
            _ = file.set_modified(SystemTime::now());
        }
        Some(run)
    }

    /// The run of a commit that was used last, whatever its options.
    pub(super) fn latest(&self, commit: &str) -> Option<Run> {
        let mut paths = self.latest_first();
        paths.retain(|path| paths::file_name(path).starts_with(commit));
        paths.iter().find_map(|path| read(path))
    }

    pub(super) fn keep(&self, commit: &str, options: Digest, run: &Run) -> Result<()> {
        for path in self.latest_first().iter().skip(KEPT_RUNS - 1) {
            files::remove(path)?;
        }
        run.store(&self.path(commit, options))
    }

    fn latest_first(&self) -> Vec<PathBuf> {
        let mut paths = files::entries(&self.folder);
        paths.sort_by_cached_key(|path| Reverse(FileStamp::of(path).map(|it| it.modified)));
        paths
    }
}

fn read(path: &Path) -> Option<Run> {
    Run::from_bytes(&files::read(path).ok()?).ok()
}
