//! Tells whether the word after `--baseline` is a file or a revision.

use std::path::Path;

use super::error::BaselineError;
use crate::coverage::Run;
use crate::run::reporting::read_run;
use crate::system::{Host, Result};
use crate::workspace::{Workspace, git, history};

/// How many digits of a commit are shown.
const SHORT_COMMIT: usize = 7;

/// What a report is compared with: a saved run, an lcov file or a revision.
pub struct Baseline {
    /// What the user knows it as.
    pub(super) name: String,
    /// The merge base with the revision. A file has none.
    pub(super) commit: Option<String>,
    /// A revision has no run until it is measured.
    pub(super) run: Option<Run>,
}

impl Baseline {
    /// Reads the file of this name, or else finds the merge base with the revision of this name.
    pub fn find(name: &Path, workspace: &Workspace, host: &dyn Host) -> Result<Self> {
        let word = name.to_string_lossy().into_owned();
        if name.exists() && !name.is_dir() {
            return Ok(Self {
                name: word,
                commit: None,
                run: Some(read_run(name, workspace, host)?),
            });
        }
        let repository = &workspace.repository;
        let Ok(commit) = git::merge_base(repository, &word) else {
            let name = word;
            let is_shallow = history::is_shallow(repository);
            return Err(match history::commit_of(repository, &name) {
                Some(_) => BaselineError::Unrelated { name, is_shallow }.into(),
                None => BaselineError::Unknown { name, is_shallow }.into(),
            });
        };
        let short = commit.get(..SHORT_COMMIT).unwrap_or(&commit);
        let name = if word.starts_with(short) {
            short.to_owned()
        } else {
            format!("{word} ({short})")
        };
        Ok(Self {
            name,
            commit: Some(commit),
            run: None,
        })
    }

    /// Fails if this is a revision. It is for a command that cannot measure one.
    pub fn require_file(&self) -> Result<()> {
        if self.commit.is_some() {
            let name = self.name.clone();
            return Err(BaselineError::NotMeasured { name }.into());
        }
        Ok(())
    }
}
