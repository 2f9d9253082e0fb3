//! What a comment for a reviewer needs to know besides the figures.

use std::collections::BTreeSet;

/// How the tests and the gates went.
#[derive(Default)]
pub(crate) struct Judgement {
    pub(crate) tests_failed: bool,
    pub(crate) failures: Vec<FailedGate>,
}

pub(crate) struct FailedGate {
    pub(crate) gate: String,
    pub(crate) figures: String,
}

/// Where the files can be read in a browser.
#[derive(Default)]
pub(crate) struct Links {
    /// The address that a path in the repository is added to. Without one, links are relative.
    pub(crate) base: Option<String>,
    /// The files whose text is not the one at that address.
    pub(crate) uncommitted: BTreeSet<String>,
}
