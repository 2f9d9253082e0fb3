//! Proves that snapshots are unused, and deletes them. In any doubt, a snapshot is kept and the
//! doubt is named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::assertions::{automatic_name, base_name};
use super::data_file::data_path_in;
use super::find::Finder;
use super::journal::Journal;
use super::kind::snapshot_name;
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
    /// The tests that keep their suites from being complete, those that failed first.
    pub(crate) unfinished_tests: Vec<UnfinishedTest<'a>>,
    /// The names of the test functions that passed.
    pub(crate) passed_functions: BTreeSet<String>,
    /// The snapshot files that a test referred to.
    pub(crate) referenced: BTreeSet<PathBuf>,
    /// The files that rustc read.
    pub(crate) compiled: &'a BTreeSet<PathBuf>,
}

/// A test that was ignored or did not pass.
pub(crate) struct UnfinishedTest<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) name: String,
    pub(crate) is_ignored: bool,
}

/// The snapshots of the selected packages that no test referred to.
#[derive(Default)]
#[non_exhaustive]
pub struct Unused {
    /// The snapshots that no test can use, and that are safe to delete.
    pub proven: Vec<PathBuf>,
    /// The snapshots that may still be in use, each with the reason.
    pub kept: Vec<(PathBuf, String)>,
    /// Those of `kept` for which the run was sound, so that only code which did not run is a doubt.
    unproven: BTreeSet<PathBuf>,
}

impl Unused {
    /// Forgets the snapshots that are not wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&Path) -> bool) {
        self.proven.retain(|path| is_wanted(path));
        self.kept.retain(|(path, _)| is_wanted(path));
    }

    /// Overrules the doubt about these snapshots, and counts them as proven. A snapshot stays kept
    /// if a filter or a failure cut its tests short, as the run then says nothing about it.
    pub fn overrule(&mut self, is_chosen: impl Fn(&Path) -> bool) {
        let is_overruled =
            |(path, _): &mut (PathBuf, String)| self.unproven.contains(path) && is_chosen(path);
        let overruled = self.kept.extract_if(.., is_overruled);
        self.proven.extend(overruled.map(|(path, _)| path));
        self.proven.sort();
    }

    /// Counts the kept snapshots whose doubt can be [overruled](Self::overrule).
    pub fn count_unproven(&self) -> usize {
        let kept = self.kept.iter();
        kept.filter(|(path, _)| self.unproven.contains(path))
            .count()
    }

    fn keep_unproven(&mut self, path: PathBuf, doubt: String) {
        self.unproven.insert(path.clone());
        self.kept.push((path, doubt));
    }
}

/// Why the run may have missed a test that uses a snapshot.
enum Gap {
    CutShort(String),
    IgnoredTest(String),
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
    let series_in_use: BTreeSet<_> = referenced.iter().filter_map(|it| series_of(it)).collect();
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
        if !package.selected {
            continue;
        }
        let source = paths::normalize(&root.join(file.field("source").unwrap_or_default()));
        let has_lost_its_input = || {
            let series = series_of(&resolve_links(&path));
            series.is_some_and(|series| series_in_use.contains(&series))
                && file
                    .field("input_file")
                    .is_some_and(|input| is_deleted(&root.join(input)))
        };
        match gap_in_evidence(evidence, package, &path) {
            Some(Gap::CutShort(doubt)) => unused.kept.push((path, doubt)),
            _ if has_lost_its_input() => unused.proven.push(path),
            Some(Gap::IgnoredTest(doubt)) => unused.keep_unproven(path, doubt),
            None => match unseen_source(finder.workspace, &source) {
                Some(doubt) => unused.keep_unproven(path, doubt),
                None => candidates.push(Candidate {
                    path,
                    source,
                    test: file.field("test"),
                }),
            },
        }
    }
    if candidates.is_empty() {
        return unused;
    }

    // A header may name a source that has any name, and that nothing else leads to.
    let mut sources = finder.source_files();
    sources.extend(candidates.iter().map(|candidate| candidate.source.clone()));
    let producers = SnapshotProducers::read(
        sources,
        evidence.compiled,
        &evidence.passed_functions,
        &evidence.referenced,
    );
    for candidate in candidates {
        match producers.could_make(&candidate) {
            Some(doubt) => unused.keep_unproven(candidate.path, doubt.describe(root)),
            None => unused.proven.push(candidate.path),
        }
    }
    unused.kept.sort();
    unused.proven.sort();
    unused
}

/// What the snapshots of one `glob!` share: their path without a suffix and a counter. It is `None`
/// for a snapshot with no suffix.
fn series_of(snapshot: &Path) -> Option<PathBuf> {
    let name = file_name(snapshot);
    name.contains('@')
        .then(|| snapshot.with_file_name(base_name(name)))
}

/// Whether a file is gone from a folder that is still there. If the folder is gone too, the header
/// may only be out of date.
fn is_deleted(input: &Path) -> bool {
    matches!(input.try_exists(), Ok(false)) && input.parent().is_some_and(Path::is_dir)
}

/// The reason why the source that a header names cannot be judged, if there is one.
pub(super) fn unseen_source(workspace: &Workspace, source: &Path) -> Option<String> {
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
fn gap_in_evidence(evidence: &Evidence<'_>, package: &Package, snapshot: &Path) -> Option<Gap> {
    if evidence.is_partial {
        return Some(Gap::CutShort("not all tests were run".to_owned()));
    }
    let mut gap = None;
    for selector in possible_owners(package, file_name(snapshot)) {
        let is_owner = |suite: &Suite| suite.package == package.name && suite.selector == selector;
        if evidence.complete_suites.iter().any(|suite| is_owner(suite)) {
            continue;
        }
        let doubt = format!("not every test of `{}` ran and passed", selector.join(" "));
        match evidence
            .unfinished_tests
            .iter()
            .find(|it| is_owner(it.suite))
        {
            Some(test) if test.is_ignored => {
                let test = likeliest_owner(evidence, test, snapshot);
                gap.get_or_insert(Gap::IgnoredTest(format!("{doubt}: `{test}` is ignored")));
            }
            Some(test) => return Some(Gap::CutShort(format!("{doubt}: `{}` failed", test.name))),
            None => return Some(Gap::CutShort(doubt)),
        }
    }
    gap
}

/// Of the unfinished tests in the suite of `first`, names the one that a snapshot is named after.
fn likeliest_owner<'a>(
    evidence: &'a Evidence<'_>,
    first: &'a UnfinishedTest<'_>,
    snapshot: &Path,
) -> &'a str {
    let name = base_name(snapshot_name(snapshot));
    let named = evidence.unfinished_tests.iter().find(|test| {
        let function = test.name.rsplit("::").next().unwrap_or_default();
        test.suite.id == first.suite.id && name.ends_with(automatic_name(function))
    });
    &named.unwrap_or(first).name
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
