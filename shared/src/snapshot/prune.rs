//! Proves that snapshots are unused, and deletes them. In any doubt, a snapshot is kept and the
//! doubt is named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::data_file::data_path_in;
use super::find::Finder;
use super::journal::Journal;
use super::naming::{Candidate, SnapshotProducers};
use super::snap_file::SnapFile;
use super::step::{Change, Step};
use crate::build::{Suite, selector};
use crate::system::paths::{self, file_name};
use crate::system::{Result, files, limits, text};
use crate::workspace::{Package, Workspace};

/// What a run of the tests showed about the use of snapshots.
pub(crate) struct Evidence<'a> {
    /// Whether a filter or an early stop left some tests out.
    pub(crate) is_partial: bool,
    /// The suites in which every test ran and passed.
    pub(crate) complete_suites: Vec<&'a Suite>,
    /// The snapshot files that a test referred to.
    pub(crate) referenced: BTreeSet<PathBuf>,
    /// The files that rustc read.
    pub(crate) compiled: &'a BTreeSet<PathBuf>,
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
    let root = &finder.workspace.root;
    let mut unused = Unused::default();
    let mut candidates = Vec::new();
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
        let source = paths::normalize(&root.join(file.field("source").unwrap_or_default()));
        let doubt = gap_in_evidence(evidence, package, &path)
            .or_else(|| unseen_source(finder.workspace, &source));
        match doubt {
            Some(doubt) => unused.kept.push((path, doubt)),
            None => candidates.push(Candidate {
                path,
                source,
                test: file.field("test"),
            }),
        }
    }
    if candidates.is_empty() {
        return unused;
    }

    // A header may name a source that has any name, and that nothing else leads to.
    let mut sources = finder.source_files();
    sources.extend(candidates.iter().map(|candidate| candidate.source.clone()));
    let producers = SnapshotProducers::read(sources, evidence.compiled);
    for candidate in candidates {
        match producers.could_make(&candidate) {
            Some(doubt) => unused.kept.push((candidate.path, doubt.describe(root))),
            None => unused.proven.push(candidate.path),
        }
    }
    unused.kept.sort();
    unused
}

/// The reason why the source that a header names cannot be judged, if there is one.
fn unseen_source(workspace: &Workspace, source: &Path) -> Option<String> {
    let shown = paths::relative(source, &workspace.root);
    let is_generated = source.starts_with(&workspace.target_dir)
        || source.starts_with(&workspace.build_dir)
        || is_in_an_out_dir(source);
    if is_generated {
        return Some(format!("it comes from generated code, {shown}"));
    }
    if !source.starts_with(&workspace.root) && workspace.package_at(source).is_none() {
        return Some(format!("it comes from code outside the workspace, {shown}"));
    }
    None
}

/// Whether a path has the form `build/PACKAGE-HASH/out/FILE` of a build script's output. The build
/// folder may have been elsewhere when the snapshot was made.
fn is_in_an_out_dir(path: &Path) -> bool {
    let parts: Vec<_> = path.components().map(Component::as_os_str).collect();
    parts
        .windows(3)
        .any(|parts| parts[0] == "build" && parts[2] == "out")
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
