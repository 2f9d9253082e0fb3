//! Works out which snapshot files the source could make, whatever its `cfg`. Code that cannot be
//! seen through could make any snapshot of its module.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::assertions::{base_name, without_suffix};
use super::calls::{Call, Name};
use super::gates::Built;
use super::kind::SnapshotKind;
use super::macros::Macros;
use super::outline::{Lines, Outline, note};
use crate::system::{files, paths};

/// A snapshot file that no test referred to.
pub(super) struct Candidate {
    pub(super) path: PathBuf,
    /// The file that its header names as its source. That may be out of date.
    pub(super) source: PathBuf,
    /// For a snapshot of effects, the name of its test.
    pub(super) test: Option<String>,
}

/// A place in the source that keeps a snapshot from being proven unused.
pub(super) struct Doubt<'a> {
    path: &'a Path,
    line: u32,
    cause: Cause<'a>,
}

enum Cause<'a> {
    Assertion,
    /// A call of the macro with this name, which cannot be seen through.
    Hidden(&'a str),
    /// Code under a `cfg` has the snapshot's name.
    Gated,
    Unreadable,
}

impl Doubt<'_> {
    pub(super) fn describe(&self, root: &Path) -> String {
        let path = paths::relative(self.path, root);
        let place = format!("{path}:{} could make it", self.line);
        match self.cause {
            Cause::Assertion => place,
            Cause::Hidden(name) if name.starts_with('#') => {
                format!("{place}, as `{name}` cannot be seen through")
            }
            Cause::Hidden(name) => format!("{place}, as `{name}!` cannot be seen through"),
            Cause::Gated => format!("{place}, as code under a `cfg` has its name"),
            Cause::Unreadable => format!("{path} cannot be read"),
        }
    }
}

/// The snapshots that the calls of one file could make. Calls are given by their indices.
#[derive(Default)]
struct Makes {
    /// The line of the first assertion that gives each name.
    known: Lines,
    /// The line of the first assertion whose name could be any.
    computed: Option<u32>,
    /// For each name, a hidden macro that has run, and that may give it on another occasion.
    hidden_by_name: HashMap<String, usize>,
    /// For each inline module and for the rest of the file, a hidden macro that may not have run.
    hidden_by_module: HashMap<Option<String>, usize>,
}

struct File {
    outline: Outline,
    makes: Makes,
}

/// The places in the source that could make snapshot files.
pub(super) struct SnapshotProducers {
    files: Vec<File>,
    by_path: HashMap<PathBuf, usize>,
    by_folder: HashMap<PathBuf, Vec<usize>>,
    unreadable: BTreeSet<PathBuf>,
    /// Whether any file [moves snapshots](Outline::moves_snapshots).
    may_be_anywhere: bool,
}

impl SnapshotProducers {
    /// Reads those of the source files that exist, and all that they include, in parallel.
    /// `compiled` are the files that the build of the tests read.
    pub(super) fn read(mut unread: BTreeSet<PathBuf>, compiled: &BTreeSet<PathBuf>) -> Self {
        let mut seen = HashSet::new();
        let mut outlines = Vec::new();
        let mut unreadable = BTreeSet::new();
        while !unread.is_empty() {
            seen.extend(unread.iter().cloned());
            let read: BTreeMap<_, _> = std::mem::take(&mut unread)
                .into_par_iter()
                .filter(|path| path.is_file())
                .map(|path| {
                    let text = files::read_source(&path).ok();
                    let built = if compiled.contains(&path) {
                        Built::Yes
                    } else {
                        Built::No
                    };
                    (
                        path.clone(),
                        text.map(|text| Outline::parse(&text, path, built)),
                    )
                })
                .collect();
            for (path, outline) in read {
                let Some(outline) = outline else {
                    unreadable.insert(path);
                    continue;
                };
                unread.extend(
                    outline
                        .includes
                        .iter()
                        .filter(|it| !seen.contains(*it))
                        .cloned(),
                );
                outlines.push(outline);
            }
        }
        Self {
            unreadable,
            ..Self::new(outlines)
        }
    }

    fn new(outlines: Vec<Outline>) -> Self {
        let macros = Macros::of(&outlines);
        let makes: Vec<_> = outlines
            .par_iter()
            .map(|it| Makes::of(&it.calls, &macros))
            .collect();
        let mut producers = Self {
            files: Vec::new(),
            by_path: HashMap::new(),
            by_folder: HashMap::new(),
            unreadable: BTreeSet::new(),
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
        producers
    }

    /// Finds a place in the source that could make a snapshot.
    pub(super) fn could_make(&self, snapshot: &Candidate) -> Option<Doubt<'_>> {
        if let Some(path) = self.unreadable.get(&snapshot.source) {
            return Some(Doubt {
                path,
                line: 1,
                cause: Cause::Unreadable,
            });
        }
        if SnapshotKind::of_file(&snapshot.path) == SnapshotKind::Effects {
            let test = snapshot.test.as_deref().unwrap_or_default();
            return self.files.iter().find_map(|file| file.test_named(test));
        }
        let stem = file_stem(&snapshot.path).unwrap_or_default();
        let names = possible_names(stem);
        let near = self.files_near(snapshot);
        let fits = |file: &File| file.outline.path == snapshot.source || file.module_fits(stem);

        let assertion = if self.may_be_anywhere {
            self.files
                .iter()
                .find_map(|file| file.assertion(stem, &names, || true))
        } else {
            near.iter()
                .find_map(|file| file.assertion(stem, &names, || fits(file)))
        };
        assertion.or_else(|| {
            let mut fitting = near.into_iter().filter(|file| fits(file));
            fitting.find_map(|file| file.hidden_assertion(stem, &names))
        })
    }

    /// The file that a snapshot's header names, and those that by default put snapshots there.
    fn files_near(&self, snapshot: &Candidate) -> Vec<&File> {
        let folder = snapshot.path.parent().and_then(Path::parent);
        let beside = folder.and_then(|folder| self.by_folder.get(folder));
        let source = self.by_path.get(&snapshot.source);
        let indices = source.into_iter().chain(beside.into_iter().flatten());
        indices.map(|&index| &self.files[index]).collect()
    }
}

impl Makes {
    fn of(calls: &[Call], macros: &Macros<'_>) -> Self {
        let mut makes = Self::default();
        // The known names of a wrapper are the same at each call, so they are added only once.
        let mut varying: HashMap<&str, Vec<&Name>> = HashMap::new();
        for (index, call) in calls.iter().enumerate() {
            if call.defining_macro.is_some() {
                continue;
            }
            let wrapped = varying
                .entry(&call.macro_name)
                .or_insert_with(|| macros.wrapped_names(&call.macro_name).collect());
            for name in macros.own_names(call).iter().chain(wrapped.iter().copied()) {
                makes.add(name, call, index);
            }
            wrapped.retain(|name| !matches!(name, Name::Known(_)));
        }
        makes
    }

    fn add(&mut self, name: &Name, call: &Call, index: usize) {
        let name = if *name == Name::Automatic {
            &call.automatic
        } else {
            name
        };
        match (name, &call.automatic) {
            (Name::Known(name), _) => note(&mut self.known, name, call.line),
            (Name::Automatic | Name::Computed, _) => _ = self.computed.get_or_insert(call.line),
            (Name::Hidden, Name::Known(function)) if call.surely_runs => {
                for name in call.first_string().into_iter().chain([function.clone()]) {
                    self.hidden_by_name.entry(name).or_insert(index);
                }
            }
            (Name::Hidden, _) => {
                _ = self
                    .hidden_by_module
                    .entry(call.module.clone())
                    .or_insert(index)
            }
        }
    }
}

impl File {
    fn doubt<'a>(&'a self, line: u32, cause: Cause<'a>) -> Doubt<'a> {
        Doubt {
            path: &self.outline.path,
            line,
            cause,
        }
    }

    /// Finds an assertion or a doctest that could give a snapshot one of these names.
    fn assertion(
        &self,
        stem: &str,
        names: &[&str],
        module_fits: impl Fn() -> bool,
    ) -> Option<Doubt<'_>> {
        let line = first_line(&self.makes.known, names.iter().copied())
            .or_else(|| self.makes.computed.filter(|_| module_fits()))
            .or_else(|| self.line_of_doctest(stem))?;
        Some(self.doubt(line, Cause::Assertion))
    }

    /// Finds code that cannot be seen through, and could give a snapshot one of these names.
    fn hidden_assertion(&self, stem: &str, names: &[&str]) -> Option<Doubt<'_>> {
        let by_name = names
            .iter()
            .find_map(|&name| self.makes.hidden_by_name.get(name));
        if let Some(&index) = by_name.or_else(|| self.hidden_in_module_of(stem)) {
            let call = &self.outline.calls[index];
            return Some(self.doubt(call.line, Cause::Hidden(&call.macro_name)));
        }
        let line = first_line(&self.outline.gated_words, names.iter().copied())?;
        Some(self.doubt(line, Cause::Gated))
    }

    /// Finds a hidden macro in the module that a snapshot's name points to.
    fn hidden_in_module_of(&self, stem: &str) -> Option<&usize> {
        let hidden = &self.makes.hidden_by_module;
        // The first part is the crate, and the last is the name.
        let parts: Vec<_> = without_suffix(stem).split("__").collect();
        let Some(modules) = parts.get(1..parts.len() - 1) else {
            return hidden.values().min();
        };
        let in_module = modules
            .iter()
            .find_map(|&module| hidden.get(&Some(module.to_owned())));
        let is_own = |module: &str| {
            let path = &self.outline.path;
            file_stem(path) == Some(module) || path.ends_with(Path::new(module).join("mod.rs"))
        };
        let is_deeper = modules
            .last()
            .is_some_and(|&last| self.outline.modules.contains(last) && !is_own(last));
        let at_top = hidden.get(&None).filter(|_| !is_deeper);
        in_module.or(at_top)
    }

    /// Whether this file's module is in a snapshot's name, or cannot be told from the file's name.
    fn module_fits(&self, stem: &str) -> bool {
        match paths::file_name(&self.outline.path).strip_suffix(".rs") {
            None | Some("lib" | "main" | "mod") => true,
            Some(module) => stem.contains(&module.replace('-', "_")),
        }
    }

    /// Finds a function that is named like any part of a test's path.
    fn test_named(&self, test: &str) -> Option<Doubt<'_>> {
        let line = first_line(&self.outline.functions, test.split("::"))?;
        Some(self.doubt(line, Cause::Assertion))
    }

    /// Finds a doc comment that has the name of a doctest's snapshot in a string.
    fn line_of_doctest(&self, stem: &str) -> Option<u32> {
        if !stem.starts_with("doctest_") {
            return None;
        }
        let name = base_name(stem).rsplit("__").next().unwrap_or_default();
        let mut docs = self.outline.docs.iter();
        docs.find(|doc| doc.text.contains(name) && doc.text.contains('"'))
            .map(|doc| doc.line)
    }
}

fn first_line<'a>(lines: &Lines, names: impl Iterator<Item = &'a str>) -> Option<u32> {
    names.filter_map(|name| lines.get(name).copied()).min()
}

fn file_stem(path: &Path) -> Option<&str> {
    path.file_stem().and_then(OsStr::to_str)
}

/// Lists the names that a snapshot file's stem may end in, with or without its suffix and counter.
fn possible_names(stem: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for stem in [stem, without_suffix(stem), base_name(stem)] {
        names.push(stem);
        for (underscore, _) in stem.match_indices('_') {
            names.extend(stem[underscore..].strip_prefix("__"));
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

#[cfg(test)]
mod tests;
