//! The changed lines that each pending snapshot's test ran, kept from the run for the diff and the review.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Snapshot, Snapshots};
use crate::system::{Result, Stored};

#[derive(Default, Serialize, Deserialize)]
struct Causes(HashMap<(PathBuf, u64), Vec<String>>);

impl Stored for Causes {
    const KIND: &str = "list of causes";
    const VERSION: u32 = 1;
}

impl Snapshot {
    /// What to tell the user of the cause, in at most so many lines. Nothing, unless the run looked for it.
    pub fn why(&self, most: usize) -> Vec<String> {
        match self.changed_lines.as_deref() {
            None => Vec::new(),
            Some([]) => vec![
                "its test ran no changed line: suspect a flaky value, or a changed constant, file or dependency"
                    .to_owned(),
            ],
            Some(lines) => {
                let shown = if lines.len() > most { most.saturating_sub(1) } else { most };
                let more = (lines.len() > shown).then(|| format!("and {} more", lines.len() - shown));
                lines.iter().take(shown).map(|line| format!("ran changed {line}")).chain(more).collect()
            }
        }
    }
}

impl Snapshots<'_> {
    fn causes_path(&self) -> PathBuf {
        self.state.join("causes")
    }

    /// Replaces what an earlier run found, which may no longer be true.
    pub(super) fn keep_causes(&self, snapshots: &[Snapshot]) -> Result<()> {
        let known = snapshots.iter().filter_map(|snapshot| {
            Some((
                (snapshot.id.pending.clone(), snapshot.id.key),
                snapshot.changed_lines.clone()?,
            ))
        });
        match Causes(known.collect()) {
            causes if causes.0.is_empty() => crate::system::files::remove(&self.causes_path()),
            causes => causes.store(&self.causes_path()),
        }
    }

    pub(super) fn recall_causes(&self, snapshots: &mut [Snapshot]) {
        let Ok(Some(mut causes)) = Causes::restore(&self.causes_path()) else {
            return;
        };
        snapshots.iter_mut().for_each(|snapshot| {
            snapshot.changed_lines = causes
                .0
                .remove(&(snapshot.id.pending.clone(), snapshot.id.key))
        });
    }
}
