//! What was counted, with the source that it was counted in. This is the format of a saved run.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::as_json;
use super::body::Body;
use super::counts::Imported;
use super::provenance::Provenance;
use super::selection::Selection;
use crate::source::{LINE_LIMIT, Source};
use crate::system::{Stored, limits};

/// The counts of one or more runs of tests, before any exclusion.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The key is the file's path in the repository.
    pub(crate) files: BTreeMap<String, FileRun>,
    /// The packages that were selected.
    pub(crate) packages: BTreeSet<String>,
    /// Whether branches were measured.
    pub(crate) branches: bool,
    /// Whether a filter or a partition left tests out.
    pub(crate) partial: bool,
    /// Anything new that a run must keep goes in here, since the other fields cannot change.
    #[serde(with = "as_json")]
    pub(crate) provenance: Provenance,
}

impl Stored for Run {
    const KIND: &str = "run";
    const VERSION: u32 = 2;
    const OLDEST_VERSION: u32 = 1;

    fn migrate(_version: u32, value: &[u8]) -> Option<Self> {
        let old: RunVersion1 = postcard::from_bytes(value).ok()?;
        Some(old.into())
    }
}

/// A run as version 1 stored it, with no provenance.
#[derive(Deserialize)]
pub(crate) struct RunVersion1 {
    files: BTreeMap<String, FileRun>,
    packages: BTreeSet<String>,
    branches: bool,
    partial: bool,
}

impl From<RunVersion1> for Run {
    fn from(old: RunVersion1) -> Self {
        Self {
            files: old.files,
            packages: old.packages,
            branches: old.branches,
            partial: old.partial,
            provenance: Provenance::unknown(),
        }
    }
}

/// The counts of one source file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileRun {
    /// The text as rustc saw it. It is missing if an lcov file names a file that is not here.
    pub(crate) source: Option<String>,
    pub(crate) package: Option<String>,
    /// Whether the file is reached only through test targets, or through modules that are test
    /// code or are marked as left out.
    pub(crate) excluded: bool,
    /// The bodies are ordered by their shapes, and no two have the same shape.
    pub(crate) bodies: Vec<Body>,
    pub(crate) imported: Imported,
}

impl Run {
    /// The bytes of a saved run.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encode()
    }

    /// Reads a saved run. The error says what is wrong with the bytes.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let run = Self::decode(bytes)?;
        if !run.files.values().all(FileRun::is_valid) {
            return Err("it holds a region that no source can have".to_owned());
        }
        Ok(run)
    }

    /// Whether the run measured build scripts.
    pub fn has_build_scripts(&self) -> bool {
        self.provenance.has_build_scripts
    }

    /// Whether the package of this name was one of those that the run reports.
    pub fn has_package(&self, name: &str) -> bool {
        let wanted = name.replace('-', "_");
        let mut names = self.packages.iter();
        names.any(|name| name.replace('-', "_") == wanted)
    }

    /// Whether two runs counted the same, whatever was noted beside the counts afterwards.
    pub(crate) fn has_counts_of(&self, other: &Self) -> bool {
        self.files == other.files
            && self.packages == other.packages
            && self.provenance.selection == other.provenance.selection
            && self.provenance.seen == other.provenance.seen
    }

    /// Records which tests were chosen. With `None`, all were.
    pub(crate) fn set_selection(&mut self, selection: Option<Selection>) {
        self.partial = selection.is_some();
        self.provenance.selection = selection;
    }

    /// Adds the counts of another run.
    ///
    /// If the runs have different text for a file, nothing is added and the error is that path.
    pub(crate) fn add(&mut self, other: Self) -> Result<(), String> {
        for (path, theirs) in &other.files {
            if let Some(ours) = self.files.get(path)
                && ours.has_other_text_than(theirs)
            {
                return Err(path.clone());
            }
        }
        self.packages.extend(other.packages);
        self.branches |= other.branches;
        self.partial &= other.partial;
        self.provenance.add(other.provenance);
        for (path, file) in other.files {
            self.add_file(path, file);
        }
        Ok(())
    }

    /// Adds one section of an lcov file. That has no source text, so it cannot conflict.
    pub(crate) fn add_imported(&mut self, path: String, package: Option<String>, counts: Imported) {
        if let Some(package) = &package {
            self.packages.insert(package.clone());
        }
        self.provenance.has_gaps = true;
        self.branches |= !counts.branches.is_empty();
        let file = FileRun {
            package,
            imported: counts,
            ..FileRun::default()
        };
        self.add_file(path, file);
    }

    fn add_file(&mut self, path: String, file: FileRun) {
        match self.files.entry(path) {
            Entry::Occupied(ours) => ours.into_mut().add(file),
            Entry::Vacant(place) => {
                place.insert(file);
            }
        }
    }
}

impl FileRun {
    /// The tokens of the file at `path`. An lcov file can bring in files of other languages.
    pub(super) fn tokens(&self, path: &str) -> Option<Source<'_>> {
        if self.is_native() {
            return self.source.as_deref().map(Source::parse_c);
        }
        let is_rust = path.ends_with(".rs") || !self.bodies.is_empty();
        self.source
            .as_deref()
            .filter(|_| is_rust)
            .map(Source::parse)
    }

    /// Whether clang compiled the file.
    pub(crate) fn is_native(&self) -> bool {
        let first = self.bodies.first();
        first.is_some_and(|body| body.details.is_native())
    }

    /// The last line that an lcov file counted, if the source is too short to have that line.
    pub(crate) fn imported_line_past_end(&self) -> Option<u32> {
        let source = self.source.as_ref()?;
        let (&last, _) = self.imported.lines.last_key_value()?;
        (last as usize > source.lines().count()).then_some(last)
    }

    fn is_valid(&self) -> bool {
        let source_size = self.source.as_ref().map_or(0, String::len);
        source_size as u64 <= limits::SOURCE_LIMIT
            && self.bodies.iter().all(Body::is_valid)
            && self.imported.lines.keys().all(|&line| line <= LINE_LIMIT)
    }

    fn has_other_text_than(&self, other: &Self) -> bool {
        match (&self.source, &other.source) {
            (Some(ours), Some(theirs)) => ours != theirs,
            _ => false,
        }
    }

    fn add(&mut self, other: Self) {
        if self.source.is_some() && other.source.is_some() {
            self.excluded &= other.excluded;
        } else {
            // One side is from an lcov file, which knows nothing of modules, so the other decides.
            self.excluded |= other.excluded;
        }
        if self.source.is_none() {
            self.source = other.source;
        }
        if self.package.is_none() {
            self.package = other.package;
        }
        self.add_bodies(other.bodies);
        self.imported.add(other.imported);
    }

    /// Bodies of the same shape become one, under the name that sorts first of those that
    /// were counted best.
    pub(crate) fn add_bodies(&mut self, bodies: Vec<Body>) {
        self.bodies.extend(bodies);
        self.bodies.sort_by(|a, b| {
            (a.shape(), a.counted(), &a.name).cmp(&(b.shape(), b.counted(), &b.name))
        });
        self.bodies.dedup_by(|next, kept| {
            let is_same = next.shape() == kept.shape();
            if is_same {
                kept.add(&next.counts);
            }
            is_same
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::FileRule;
    use crate::coverage::testing::{body, run_with_lines, span};
    use crate::system::testing::fixture;

    const PATH: &str = "a.rs";

    fn run(source: &str, bodies: &[Body]) -> Run {
        let file = FileRun {
            source: Some(source.to_owned()),
            bodies: bodies.to_vec(),
            ..FileRun::default()
        };
        Run {
            files: [(PATH.to_owned(), file)].into(),
            ..Run::default()
        }
    }

    fn excluded_run() -> Run {
        let mut run = run("", &[]);
        run.files.get_mut(PATH).unwrap().excluded = true;
        run
    }

    fn on_line(name: &str, line: u32, count: i64) -> Body {
        body(name, &[(span(line, 1, line, 9), count)])
    }

    fn sum(mut first: Run, second: Run) -> FileRun {
        first.add(second).unwrap();
        first.files.remove(PATH).unwrap()
    }

    #[test]
    fn bodies_of_one_shape_add_up_under_the_first_name() {
        let file = sum(
            run("", &[on_line("g", 1, 2)]),
            run("", &[on_line("f", 1, 3)]),
        );
        assert_eq!(file.bodies, [on_line("f", 1, 5)]);
    }

    #[test]
    fn bodies_of_different_shapes_stay_apart_in_order() {
        let file = sum(
            run("", &[on_line("f", 2, 1)]),
            run("", &[on_line("g", 1, 1)]),
        );
        assert_eq!(file.bodies, [on_line("g", 1, 1), on_line("f", 2, 1)]);
    }

    #[test]
    fn a_run_of_other_text_is_refused_and_adds_nothing() {
        let mut ours = run("old", &[on_line("f", 1, 1)]);
        let before = ours.clone();
        let added = ours.add(run("new", &[on_line("f", 1, 1)]));
        assert_eq!(added, Err(PATH.to_owned()));
        assert!(ours == before);
    }

    #[test]
    fn imported_lines_add_up() {
        let file = sum(
            run_with_lines(&[(PATH, &[1, 0])]),
            run_with_lines(&[(PATH, &[2, 0, 4])]),
        );
        assert_eq!(file.imported.lines, [(1, 3), (2, 0), (3, 4)].into());
    }

    #[test]
    fn a_file_stays_excluded_only_if_both_measured_runs_exclude_it() {
        assert!(sum(excluded_run(), excluded_run()).excluded);
        assert!(!sum(excluded_run(), run("", &[])).excluded);
    }

    #[test]
    fn imported_counts_do_not_bring_back_an_excluded_file() {
        assert!(sum(run_with_lines(&[(PATH, &[1])]), excluded_run()).excluded);
    }

    #[test]
    fn a_sum_is_complete_if_either_run_is() {
        let mut partial = Run {
            partial: true,
            ..Run::default()
        };
        partial.add(Run::default()).unwrap();
        assert!(!partial.partial);
    }

    #[test]
    fn a_saved_run_reads_back_the_same() {
        let run = run("fn f() {}", &[on_line("f", 1, -1)]);
        assert!(Run::from_bytes(&run.to_bytes()) == Ok(run));
    }

    #[test]
    fn a_saved_run_with_an_impossible_region_is_refused() {
        let run = run("", &[on_line("f", LINE_LIMIT + 1, 1)]);
        assert_eq!(
            Run::from_bytes(&run.to_bytes()).err().unwrap(),
            "it holds a region that no source can have"
        );
    }

    fn stored_run(name: &str) -> Run {
        Run::from_bytes(&std::fs::read(fixture("released").join(name)).unwrap()).unwrap()
    }

    #[test]
    fn a_run_of_version_1_loses_nothing_and_has_no_provenance() {
        let run = stored_run("1/shop.cov");
        let old_fields = (&run.files, &run.packages, run.branches, run.partial);
        let stored = std::fs::read(fixture("released/1/shop.cov")).unwrap();
        assert!(stored.ends_with(&postcard::to_stdvec(&old_fields).unwrap()));
        assert_eq!(run.provenance, Provenance::unknown());
    }

    #[test]
    fn a_run_of_version_2_has_its_provenance() {
        let provenance = stored_run("2/shop.cov").provenance;
        assert!(!provenance.has_gaps);
        assert_eq!(provenance.left_out["tests/till.rs"], FileRule::TestsFolder);
        assert_eq!(provenance.holders.of("src/basket.rs").len(), 2);
    }

    #[test]
    fn a_sum_has_the_provenance_of_both_runs() {
        let mut sum = Run::default();
        sum.add(stored_run("2/shop.cov")).unwrap();
        assert_eq!(sum.provenance, stored_run("2/shop.cov").provenance);
    }
}
