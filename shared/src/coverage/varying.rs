//! The lines that an audit has seen to run only sometimes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::system::Stored;

/// Lines whose coverage varies, by their files' paths in the repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct VaryingLines {
    pub(super) by_file: BTreeMap<String, BTreeSet<Anchor>>,
}

impl Stored for VaryingLines {
    const KIND: &str = "varying lines";
    const VERSION: u32 = 1;
}

/// Names a line in a way that outlasts the edits around it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Anchor {
    pub(super) function: Option<String>,
    pub(super) text: String,
    /// How many lines of the function have the same text and come before it.
    pub(super) repeat: u32,
}

impl VaryingLines {
    pub(crate) fn add(&mut self, other: Self) {
        for (key, anchors) in other.by_file {
            self.by_file.entry(key).or_default().extend(anchors);
        }
    }
}
