//! The source files that a run saw and keeps no text of.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::system::Digest;

/// What is needed, besides the text of the counted files, to tell that a checkout has moved on.
///
/// It is empty for an lcov file, and for a run of an earlier release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SeenSources {
    /// Every member that the workspace had.
    pub(crate) members: BTreeSet<String>,
    /// The members whose files were all looked at.
    pub(crate) packages: BTreeSet<String>,
    /// Their tests, and their files with no counters. Merged runs may have two texts for one path.
    pub(crate) files: BTreeSet<SeenFile>,
}

/// One text of one file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SeenFile {
    pub(crate) path: String,
    digest: u64,
}

impl SeenFile {
    pub(crate) fn new(path: String, text: &str) -> Self {
        let digest = Digest::of(text).short();
        Self { path, digest }
    }

    pub(crate) fn had(&self, text: &str) -> bool {
        self.digest == Digest::of(text).short()
    }
}

impl SeenSources {
    /// Whether a file of this package would be in the run, had it existed then.
    pub(crate) fn would_know_files_of(&self, package: &str) -> bool {
        let is_new_member = !self.members.is_empty() && !self.members.contains(package);
        is_new_member || self.packages.contains(package)
    }

    pub(super) fn add(&mut self, other: Self) {
        self.members.extend(other.members);
        self.packages.extend(other.packages);
        self.files.extend(other.files);
    }
}
