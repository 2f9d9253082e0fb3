//! What the steps of one run of snapshot tests share.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::observed::{Observed, Process};
use super::options::RunOptions;
use crate::build::{Build, Inputs};
use crate::run::options::TestOptions;
use crate::run::session::Session;
use crate::snapshot::{Finder, Journal, pending_path_of, records_of};

/// Insta 1.46 is the first that knows `INSTA_PENDING_DIR`.
const FIRST_MINOR_WITH_PENDING_DIR: u32 = 46;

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
    /// The files that rustc read.
    pub(super) fn sources(&self) -> &BTreeSet<PathBuf> {
        self.sources
            .get_or_init(|| Inputs::of(&self.build.artifacts, &self.session.workspace.root).files)
    }

    /// The pending files that the tests could have written, even where no walk looks. Those are
    /// beside a file that rustc read, or beside a snapshot that a test referred to.
    pub(super) fn reachable_pending_files(&self, observed: &Observed) -> BTreeSet<PathBuf> {
        let sources = self.sources();
        let mut paths = self.places_of(sources.iter().map(|source| records_of(source)));
        paths.extend(self.pending_paths_of(&observed.processes));
        paths.extend(self.pending_paths_of(&observed.discarded));
        paths.retain(|path| path.exists());
        paths
    }

    /// The pending file of each snapshot that these processes referred to, whether or not it exists.
    pub(super) fn pending_paths_of(&self, processes: &[Process]) -> BTreeSet<PathBuf> {
        let references = processes.iter().flat_map(|process| &process.references);
        self.places_of(references.map(|path| pending_path_of(path)))
    }

    /// Where the tests write the pending files that by default have these paths.
    fn places_of(&self, defaults: impl Iterator<Item = PathBuf>) -> BTreeSet<PathBuf> {
        let all_use_folder = self.insta_is_at_least(FIRST_MINOR_WITH_PENDING_DIR);
        let mut places = BTreeSet::new();
        for path in defaults {
            places.insert(self.finder.pending_folder.place(&path));
            if !all_use_folder {
                places.insert(path);
            }
        }
        places
    }

    /// Whether every version of insta in the build is `1.minor` or later.
    pub(super) fn insta_is_at_least(&self, minor: u32) -> bool {
        self.is_at_least("insta", minor)
    }

    /// Whether the build has a library of this name.
    pub(super) fn builds(&self, library: &str) -> bool {
        let artifacts = &self.build.artifacts;
        artifacts.iter().any(|it| it.target.name == library)
    }

    /// Whether every version of a library in the build is `1.minor` or later.
    pub(super) fn is_at_least(&self, library: &str, minor: u32) -> bool {
        self.build
            .artifacts
            .iter()
            .filter(|artifact| artifact.target.name == library)
            .filter_map(|artifact| minor_version(&artifact.package_id.repr))
            .all(|found| found >= minor)
    }

    pub(super) fn journal(&self) -> Journal<'_> {
        Journal::new(self.session.workspace, self.session.host)
    }
}

/// The 49 of a package id that ends in `insta@1.49.0`.
fn minor_version(package_id: &str) -> Option<u32> {
    let version = package_id.rsplit(['@', '#']).next()?;
    version.split('.').nth(1)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_minor_version_is_read_from_either_form_of_package_id() {
        assert_eq!(minor_version("registry+index#insta@1.49.0"), Some(49));
        assert_eq!(minor_version("path+file:///insta#1.40.2"), Some(40));
    }
}
