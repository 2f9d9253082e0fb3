//! Finds the snapshot files that may be the old files of renamed tests.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::find::Finder;
use super::homes::Homes;
use super::kind::snapshot_name;
use super::outline::read_outlines;
use super::prune::{Evidence, find_unused, unseen_source};
use super::snap_file::SnapFile;
use crate::system::{files, limits, paths};
use crate::workspace::Package;

/// Lists the snapshots that are proven unused, and those whose name no assertion has any more.
pub(crate) fn possible_origins(finder: Finder<'_>, evidence: &Evidence<'_>) -> Vec<PathBuf> {
    let unused = find_unused(finder, evidence);
    let mut origins = unused.proven;
    let doubted: Vec<_> = unused
        .kept
        .into_par_iter()
        .filter_map(|(path, _)| Doubted::read(finder, path))
        .collect();
    if doubted.is_empty() {
        return origins;
    }

    let mut sources = finder.source_files();
    sources.extend(doubted.iter().map(|it| it.source.clone()));
    let (outlines, unreadable) = read_outlines(sources, evidence.compiled);
    let homes = Homes::of(&outlines);
    let has_lost_its_name = |it: &Doubted| {
        !unreadable.contains(&it.source)
            && (it.has_lost_its_crate || !homes.could_make(&it.path, &it.source))
    };
    let nameless = doubted.into_par_iter().filter(has_lost_its_name);
    origins.par_extend(nameless.map(|it| it.path));
    origins
}

/// A snapshot that no test referred to, and that is not proven unused.
struct Doubted {
    path: PathBuf,
    /// The file that its header names.
    source: PathBuf,
    has_lost_its_crate: bool,
}

impl Doubted {
    /// Gives `None` for a snapshot of a doctest, or of code that cannot be read.
    fn read(finder: Finder<'_>, path: PathBuf) -> Option<Self> {
        let package = finder.package_of(&path)?;
        let saved = files::read_text(&path, limits::SIZE_LIMIT).ok()?;
        let source = SnapFile::with_header(&saved)?.field("source")?;
        let source = paths::normalize(&finder.workspace.root.join(source));
        let name = snapshot_name(&path);
        if name.starts_with("doctest_") || unseen_source(finder.workspace, &source).is_some() {
            return None;
        }
        Some(Self {
            has_lost_its_crate: is_of_a_lost_crate(name, &source, package),
            path,
            source,
        })
    }
}

/// Whether a snapshot's name starts with that of a file like `tests/NAME.rs`, which is gone.
fn is_of_a_lost_crate(name: &str, source: &Path, package: &Package) -> bool {
    let is_its_crate = |target: &str| name.starts_with(&format!("{}__", target.replace('-', "_")));
    let file = paths::file_name(source).trim_end_matches(".rs");
    is_its_crate(file)
        && matches!(source.try_exists(), Ok(false))
        && !package.targets.iter().any(|it| is_its_crate(&it.name))
}
