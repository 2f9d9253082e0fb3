//! Works out which snapshot files the source could make, whatever its `cfg`. Code that cannot be
//! seen through could make any snapshot of its module.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::assertions::base_name;
use super::doubt::{Cause, Doubt};
use super::kind::SnapshotKind;
use super::macros::Macros;
use super::makes::{File, Makes, Wanted, file_stem, possible_names};
use super::outline::{Outline, read_outlines};
use super::reach::Reach;

/// A name with one of these words in it may come from the system, however the test learns of that.
const PLATFORMS: &str = "32 32bit 64 64bit aarch64 android apple arm arm64 beta darwin debug \
    freebsd gnu i686 ios linux mac macos msvc musl netbsd nightly openbsd release riscv64 stable \
    unix wasi wasm wasm32 win win32 windows x86";

/// A snapshot file that no test referred to.
pub(super) struct Candidate {
    pub(super) path: PathBuf,
    /// The file that its header names as its source. That may be out of date.
    pub(super) source: PathBuf,
    /// For a snapshot of effects, the name of its test.
    pub(super) test: Option<String>,
}

/// The places in the source that could make snapshot files.
pub(super) struct SnapshotProducers {
    files: Vec<File>,
    by_path: HashMap<PathBuf, usize>,
    by_folder: HashMap<PathBuf, Vec<usize>>,
    unreadable: BTreeSet<PathBuf>,
    /// Whether any file [moves snapshots](Outline::moves_snapshots).
    may_be_anywhere: bool,
    /// The indices of the file and the call of each settled assertion that made a snapshot.
    productive: HashSet<(usize, usize)>,
}

impl SnapshotProducers {
    /// Reads the source files and all that they include.
    /// `compiled` are the files that the build of the tests read, `passed` are the test functions
    /// that passed, and `referenced` are the snapshots that they used.
    pub(super) fn read(
        sources: BTreeSet<PathBuf>,
        compiled: &BTreeSet<PathBuf>,
        passed: &BTreeSet<String>,
        referenced: &BTreeSet<PathBuf>,
    ) -> Self {
        let (outlines, unreadable) = read_outlines(sources, compiled);
        Self {
            unreadable,
            ..Self::new(outlines, passed, referenced)
        }
    }

    fn new(
        outlines: Vec<Outline>,
        passed: &BTreeSet<String>,
        referenced: &BTreeSet<PathBuf>,
    ) -> Self {
        let macros = Macros::of(&outlines);
        let reach = Reach::of(&outlines, passed);
        let makes: Vec<_> = outlines
            .par_iter()
            .enumerate()
            .map(|(file, it)| Makes::of(&it.calls, &macros, |call| reach.of_call(file, call)))
            .collect();
        let mut producers = Self {
            files: Vec::new(),
            by_path: HashMap::new(),
            by_folder: HashMap::new(),
            unreadable: BTreeSet::new(),
            productive: HashSet::new(),
            may_be_anywhere: outlines.iter().any(|outline| outline.moves_snapshots),
        };
        for (outline, makes) in outlines.into_iter().zip(makes) {
            let index = producers.files.len();
            let folder = outline.path.parent().unwrap_or(&outline.path);
            producers
                .by_folder
                .entry(folder.to_owned())
                .or_default()
                .push(index);
            producers.by_path.insert(outline.path.clone(), index);
            producers.files.push(File { outline, makes });
        }
        producers.productive = referenced
            .par_iter()
            .flat_map_iter(|path| producers.settled_calls(path, &producers.wanted(path, None)))
            .collect();
        producers
    }

    /// Finds a place in the source that could make a snapshot.
    pub(super) fn could_make(&self, snapshot: &Candidate) -> Option<Doubt<'_>> {
        if let Some(path) = self.unreadable.get(&snapshot.source) {
            return Some(Doubt {
                path,
                line: 1,
                cause: Cause::Unreadable,
                function: None,
            });
        }
        if SnapshotKind::of_file(&snapshot.path) == SnapshotKind::Effects {
            let test = snapshot.test.as_deref().unwrap_or_default();
            return self.files.iter().find_map(|file| file.test_named(test));
        }
        let path = &snapshot.path;
        let wanted = self.wanted(path, Some(&snapshot.source));
        let files = |indices: Vec<usize>| indices.into_iter().map(|index| &self.files[index]);
        let hidden = || {
            let mut fitting = files(self.files_near(path, &wanted)).filter(|it| it.fits(&wanted));
            fitting.find_map(|file| file.hidden_assertion(&wanted))
        };
        files(self.files_that_could_make(path, &wanted))
            .find_map(|file| file.open_assertion(&wanted))
            .or_else(hidden)
            .or_else(|| self.doubt_of_settled(path, &wanted))
            .or_else(|| self.doubt_of_count(path, &wanted))
    }

    /// A snapshot with a number or a suffix is one of a series, which may be longer elsewhere.
    fn doubt_of_count(&self, snapshot: &Path, wanted: &Wanted<'_>) -> Option<Doubt<'_>> {
        let has_number = wanted.stem.ends_with(|c: char| c.is_ascii_digit());
        if !has_number && base_name(wanted.stem) == wanted.stem {
            return None;
        }
        for index in self.files_that_could_make(snapshot, wanted) {
            let file = &self.files[index];
            if let Some(call) = file.call_among(&file.makes.uncounted, wanted) {
                return Some(file.doubt_at(call, Cause::Uncounted));
            }
        }
        None
    }

    /// An assertion that only passed tests reach has made all its snapshots. That is in doubt only
    /// if it made none, or if the part of the name that it computes points elsewhere.
    fn doubt_of_settled(&self, snapshot: &Path, wanted: &Wanted<'_>) -> Option<Doubt<'_>> {
        for (index, call) in self.settled_calls(snapshot, wanted) {
            let file = &self.files[index];
            if !self.productive.contains(&(index, call)) {
                return Some(file.doubt_at(call, Cause::Assertion));
            }
            let computed = if file.has_known_name(call) {
                wanted.stem.split_once('@').map(|(_, suffix)| suffix)
            } else {
                wanted.stem.rsplit("__").next()
            };
            if computed.is_some_and(|text| self.points_elsewhere(text)) {
                return Some(file.doubt_at(call, Cause::Elsewhere));
            }
        }
        None
    }

    /// Whether a name or a word of it is a platform, or a string that depends on a condition.
    fn points_elsewhere(&self, name: &str) -> bool {
        let words = name.split(['@', '_', '-', '.']).filter(|it| !it.is_empty());
        words.chain(name.split('@')).any(|word| {
            let has_word = |file: &File| {
                file.outline.flow.varying_strings.contains(word)
                    || file.outline.gated_words.contains_key(word)
            };
            let mut platforms = PLATFORMS.split_whitespace();
            platforms.any(|it| it.eq_ignore_ascii_case(word)) || self.files.iter().any(has_word)
        })
    }

    /// Lists the settled assertions that fit a snapshot, each by the indices of its file and call.
    fn settled_calls(&self, snapshot: &Path, wanted: &Wanted<'_>) -> Vec<(usize, usize)> {
        let mut calls = Vec::new();
        for index in self.files_that_could_make(snapshot, wanted) {
            let file = &self.files[index];
            calls.extend(
                file.call_among(&file.makes.settled, wanted)
                    .map(|call| (index, call)),
            );
        }
        calls
    }

    fn wanted<'a>(&self, snapshot: &'a Path, source: Option<&'a Path>) -> Wanted<'a> {
        let stem = file_stem(snapshot).unwrap_or_default();
        Wanted {
            stem,
            names: possible_names(stem),
            source,
            may_be_anywhere: self.may_be_anywhere,
        }
    }

    fn files_that_could_make(&self, snapshot: &Path, wanted: &Wanted<'_>) -> Vec<usize> {
        if self.may_be_anywhere {
            (0..self.files.len()).collect()
        } else {
            self.files_near(snapshot, wanted)
        }
    }

    /// The file that a snapshot's header names, and those that by default put snapshots there.
    fn files_near(&self, snapshot: &Path, wanted: &Wanted<'_>) -> Vec<usize> {
        let folder = snapshot.parent().and_then(Path::parent);
        let beside = folder.and_then(|folder| self.by_folder.get(folder));
        let source = wanted.source.and_then(|source| self.by_path.get(source));
        let indices = source.into_iter().chain(beside.into_iter().flatten());
        indices.copied().collect()
    }
}

#[cfg(test)]
mod tests;
