//! The options of a run of snapshot tests.

use std::path::PathBuf;

use super::config::Update;

/// How [`Snapshots::test`](crate::snapshot::Snapshots::test) runs the tests.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// What to do with a mismatch.
    pub update: Update,
    /// Whether a snapshot's header must match too, and not only its value.
    pub require_full_match: bool,
    /// Patterns that choose among the input files of insta's `glob!`. With none, all are used.
    pub glob_filter: Vec<String>,
    /// If this is set, nextest runs the tests, with these arguments first.
    pub nextest: Option<Vec<String>>,
    /// The program to start in place of `cargo nextest`.
    pub nextest_program: Option<PathBuf>,
    /// A file to write every mismatch to, for [`import`](crate::snapshot::Snapshots::import).
    pub save: Option<PathBuf>,
    /// Whether to leave the doctests out.
    pub no_doctests: bool,
    /// Whether to look for snapshots that no test uses.
    pub find_unused: bool,
    /// Whether a new snapshot may be taken for an unused one that was renamed.
    pub find_renames: bool,
    /// Whether the run settles merge conflicts in snapshots. It then accepts no other snapshot,
    /// and may leave out the tests that have no conflict.
    pub resolve: bool,
    /// If this is set, the run finds the lines, changed since this revision, that each snapshot's
    /// test ran. The tests must be isolated.
    pub why: Option<String>,
    /// Whether to run only the tests that a change since their last run can affect. The tests must
    /// be isolated.
    pub affected: bool,
    /// With `affected`, the absolute paths that reports go to.
    pub outputs: Vec<PathBuf>,
}
