//! Keeps what a run learnt of each pending snapshot's test, until the diff or the review shows it:
//! the changed lines that it ran, and whether it failed.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::model::{Id, Snapshot};
use crate::system::{Result, Stored, files};
use crate::workspace::{Tool, Workspace};

#[derive(Default, Serialize, Deserialize)]
struct Causes {
    changed_lines: HashMap<StoredId, Vec<String>>,
    failures: HashMap<StoredId, String>,
}

impl Stored for Causes {
    const KIND: &str = "list of causes";
    const VERSION: u32 = 2;
}

/// The stored form of an [`Id`], which keeps serde out of that public type.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
struct StoredId {
    pending: PathBuf,
    key: u64,
}

impl StoredId {
    fn of(id: &Id) -> Self {
        Self {
            pending: id.pending.clone(),
            key: id.key,
        }
    }
}

/// The file that holds the causes which the last run found.
pub(crate) struct CauseStore {
    path: PathBuf,
}

impl CauseStore {
    pub(crate) fn new(workspace: &Workspace) -> Self {
        Self {
            path: workspace.state_dir(Tool::Snap).join("causes"),
        }
    }

    /// Saves the causes of these snapshots in place of an earlier run's, which may no longer be true.
    /// A snapshot that an earlier run left pending stays marked if its test failed then.
    pub(crate) fn save(&self, snapshots: &[Snapshot]) -> Result<()> {
        let mut causes = Causes::default();
        if let Ok(Some(earlier)) = Causes::restore(&self.path) {
            causes.failures = earlier.failures;
            causes.failures.retain(|id, _| id.pending.exists());
        }
        for snapshot in snapshots {
            let id = StoredId::of(&snapshot.id);
            match &snapshot.context.failure {
                Some(failure) => causes.failures.insert(id, failure.clone()),
                None => causes.failures.remove(&id),
            };
            if let Some(lines) = &snapshot.changed_lines {
                let id = StoredId::of(&snapshot.id);
                causes.changed_lines.insert(id, lines.clone());
            }
        }
        if causes.changed_lines.is_empty() && causes.failures.is_empty() {
            files::remove(&self.path)
        } else {
            causes.store(&self.path)
        }
    }

    /// Gives each snapshot the causes that were saved for it.
    pub(super) fn fill_in(&self, snapshots: &mut [Snapshot]) {
        let Ok(Some(mut causes)) = Causes::restore(&self.path) else {
            return;
        };
        for snapshot in snapshots {
            let id = StoredId::of(&snapshot.id);
            snapshot.changed_lines = causes.changed_lines.remove(&id);
            snapshot.context.failure = causes.failures.remove(&id);
        }
    }
}
