//! What the steps of one run of snapshot tests share.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::observed::{Observed, pending_paths_of};
use super::options::RunOptions;
use crate::build::{Build, Inputs};
use crate::run::options::TestOptions;
use crate::run::session::Session;
use crate::snapshot::{Finder, records_of};

/// One run, once its tests are built.
pub(super) struct RunContext<'a> {
    pub(super) finder: Finder<'a>,
    pub(super) session: &'a Session<'a>,
    pub(super) build: &'a Build,
    pub(super) tests: &'a TestOptions,
    pub(super) options: &'a RunOptions,
    /// The files that rustc read. They are listed when they are first needed.
    pub(super) sources: OnceLock<BTreeSet<PathBuf>>,
}

impl RunContext<'_> {
    /// The pending files that the tests could have written, even where no walk looks. Those are
    /// beside a file that rustc read, or beside a snapshot that a test referred to.
    pub(super) fn reachable_pending_files(&self, observed: &Observed) -> BTreeSet<PathBuf> {
        let sources = self
            .sources
            .get_or_init(|| Inputs::of(&self.build.artifacts, &self.session.workspace.root).files);
        sources
            .iter()
            .map(|source| records_of(source))
            .chain(pending_paths_of(&observed.processes))
            .chain(pending_paths_of(&observed.discarded))
            .filter(|path| path.exists())
            .collect()
    }
}
