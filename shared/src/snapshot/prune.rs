//! Proves that snapshots are unused, and deletes them. In any doubt, a snapshot is kept and the
//! doubt is named.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::data_file::data_path_in;
use super::find::Finder;
use super::journal::Journal;
use super::naming::SnapshotProducers;
use super::snap_file::SnapFile;
use super::step::{Change, Step};
use crate::build::{Suite, selector};
use crate::system::paths::{self, file_name};
use crate::system::{Result, files, limits, text};
use crate::workspace::Package;

/// What a run of the tests showed about the use of snapshots.
pub(crate) struct Evidence<'a> {
    /// Whether a filter or an early stop left some tests out.
    pub(crate) is_partial: bool,
    /// The suites in which every test ran and passed.
    pub(crate) complete_suites: Vec<&'a Suite>,
    /// The snapshot files that a test referred to.
    pub(crate) referenced: BTreeSet<PathBuf>,
}

/// The snapshots that no test referred to.
#[derive(Default)]
#[non_exhaustive]
pub struct Unused {
    /// The snapshots that no test can use, and that are safe to delete.
    pub proven: Vec<PathBuf>,
    /// The snapshots that may still be in use, each with the reason.
    pub kept: Vec<(PathBuf, String)>,
}

/// Finds the snapshots that no test referred to, and says of each whether it is proven unused.
pub(crate) fn find_unused(finder: Finder<'_>, evidence: &Evidence<'_>) -> Unused {
    let referenced: BTreeSet<_> = evidence
        .referenced
        .iter()
        .map(|path| resolve_links(path))
        .collect();
    // This parses every source file, so it waits until a snapshot needs it.
    let producers = LazyCell::new(|| {
        let sources = Vec::from_iter(finder.source_files());
        SnapshotProducers::read(sources)
    });

    let mut unused = Unused::default();
    for path in finder.snapshot_files() {
        if referenced.contains(&resolve_links(&path)) {
            continue;
        }
        let Ok(saved) = files::read_text(&path, limits::SIZE_LIMIT) else {
            continue;
        };
        let Some(file) = parse_snapshot(&saved) else {
            continue;
        };
        let Some(package) = finder.package_of(&path) else {
            unused.kept.push((path, "it is in no package".to_owned()));
            continue;
        };
        if let Some(doubt) = gap_in_evidence(evidence, package, &path) {
            unused.kept.push((path, doubt));
        } else if let Some((source, line)) = producers.could_make(&path, &file) {
            let source = paths::relative(source, &finder.workspace.root);
            let doubt = format!("{source}:{line} could make it");
            unused.kept.push((path, doubt));
        } else {
            unused.proven.push(path);
        }
    }
    unused
}

/// Deletes snapshots and their data files, as one entry of the journal.
pub(crate) fn prune(journal: &Journal<'_>, paths: &[PathBuf]) -> Result<()> {
    journal.finish_interrupted()?;
    let mut steps = Vec::new();
    for path in paths {
        let header = Change::removal(path.clone())?;
        let data_path = data_path_in(header.before.as_deref().unwrap_or_default(), path);
        let mut changes = vec![header];
        if let Some(data_path) = data_path {
            changes.push(Change::removal(data_path)?);
        }
        steps.push(Step::new(changes));
    }
    let what = format!("prune of {}", text::counted(paths.len(), "snapshot"));
    for result in journal.apply(what, steps)?.results {
        result?;
    }
    Ok(())
}

/// A test may refer to a snapshot through a link, so paths are compared without links.
fn resolve_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Gives `None` for the file of another tool that uses the same endings as snapshots do.
fn parse_snapshot(saved: &str) -> Option<SnapFile<'_>> {
    SnapFile::with_header(saved).filter(|file| file.field("source").is_some())
}

/// The reason why the run may have missed a test that uses a snapshot, if there is one.
fn gap_in_evidence(evidence: &Evidence<'_>, package: &Package, snapshot: &Path) -> Option<String> {
    if !package.selected {
        return Some(format!("its package, {}, was not selected", package.name));
    }
    if evidence.is_partial {
        return Some("not all tests were run".to_owned());
    }
    for selector in possible_owners(package, file_name(snapshot)) {
        let is_complete = evidence
            .complete_suites
            .iter()
            .any(|suite| suite.package == package.name && suite.selector == selector);
        if !is_complete {
            let suite = selector.join(" ");
            return Some(format!("not every test of `{suite}` ran and passed"));
        }
    }
    None
}

/// The suites that a snapshot file could belong to, in order, each as cargo's arguments for it.
///
/// A snapshot's name usually starts with that of its suite. If not, any suite could own it.
fn possible_owners(package: &Package, snapshot_name: &str) -> Vec<Vec<String>> {
    let mut prefixes = BTreeMap::new();
    for target in &package.targets {
        if target.is_custom_build() {
            continue;
        }
        let prefix = format!("{}__", target.name.replace('-', "_"));
        if target.test || snapshot_name.starts_with(&prefix) {
            prefixes.insert(selector(target), prefix);
        }
        if target.doctest {
            prefixes.insert(vec!["--doc".to_owned()], "doctest_".to_owned());
        }
    }
    let fits = |prefix: &String| snapshot_name.starts_with(prefix);
    if prefixes.values().any(fits) {
        prefixes.retain(|_, prefix| fits(prefix));
    }
    prefixes.into_keys().collect()
}
