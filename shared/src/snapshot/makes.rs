//! Works out which snapshot files the calls of one source file could make.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::mem;
use std::path::Path;

use super::assertions::{base_name, without_suffix};
use super::calls::{Call, Name};
use super::doubt::{Cause, Doubt};
use super::macros::Macros;
use super::outline::{Lines, Outline};
use super::reach::Reached;
use crate::system::paths;

/// For each inline module, and under `None` for the rest of the file, the index of a call.
type ByModule = HashMap<Option<String>, usize>;

/// The names that some assertions could give, each with the index of the first such call.
#[derive(Default)]
pub(super) struct Assertions {
    known: HashMap<String, usize>,
    /// The assertions whose name could be any.
    computed: ByModule,
}

impl Assertions {
    fn add(&mut self, name: &Name, call: &Call, index: usize) {
        match name {
            Name::Known(name) => self.known.entry(name.clone()).or_insert(index),
            _ => self.computed.entry(call.module.clone()).or_insert(index),
        };
    }
}

/// The snapshots that the calls of one file could make. Calls are given by their indices.
#[derive(Default)]
pub(super) struct Makes {
    /// The assertions that code which did not run could reach.
    pub(super) open: Assertions,
    /// The assertions that only code which ran can reach.
    pub(super) settled: Assertions,
    /// Those of them that may run more often in another build.
    pub(super) uncounted: Assertions,
    /// For an open assertion, the function from which it could be reached.
    reached_from: HashMap<usize, String>,
    /// For each name, a hidden macro that has run, and that may give it on another occasion.
    hidden_by_name: HashMap<String, usize>,
    /// The hidden macros that may not have run.
    hidden_by_module: ByModule,
}

impl Makes {
    pub(super) fn of(
        calls: &[Call],
        macros: &Macros<'_>,
        reach: impl Fn(&Call) -> Reached,
    ) -> Self {
        let mut makes = Self::default();
        // The known names of a wrapper are the same at each call, so they are added only once.
        let mut added_wrappers = HashSet::new();
        let mut varying: HashMap<&str, Vec<&Name>> = HashMap::new();
        let mut reached_by_place = HashMap::new();
        for (index, call) in calls.iter().enumerate() {
            let macro_name = call.macro_name.as_str();
            let own = macros.own_names(call);
            let wrapped = || macros.wrapped_names(macro_name);
            if call.defining_macro.is_some() || (own.is_empty() && wrapped().next().is_none()) {
                continue;
            }
            let reached = &*reached_by_place
                .entry((call.place, macro_name))
                .or_insert_with(|| reach(call));
            if let Reached::Otherwise(Some(function)) = reached {
                makes.reached_from.insert(index, function.clone());
            }

            let is_known = |name: &&Name| matches!(name, Name::Known(_));
            let mut names = own;
            let others = || wrapped().filter(|name| !is_known(name)).collect();
            names.extend(
                varying
                    .entry(macro_name)
                    .or_insert_with(others)
                    .iter()
                    .copied()
                    .cloned(),
            );
            if added_wrappers.insert((macro_name, mem::discriminant(reached))) {
                names.extend(wrapped().filter(is_known).cloned());
            }
            for name in &names {
                makes.add(name, call, index, reached);
            }
        }
        makes
    }

    fn add(&mut self, name: &Name, call: &Call, index: usize, reached: &Reached) {
        let name = if *name == Name::Automatic {
            &call.automatic
        } else {
            name
        };
        let module = call.module.clone();
        match (name, &call.automatic) {
            (Name::Known(_) | Name::Automatic | Name::Computed, _) => match reached {
                Reached::OnlyByWhatRan => self.settled.add(name, call, index),
                Reached::AnyNumberOfTimes => {
                    self.settled.add(name, call, index);
                    self.uncounted.add(name, call, index);
                }
                Reached::Otherwise(_) => self.open.add(name, call, index),
            },
            (Name::Hidden, Name::Known(function)) if call.surely_runs => {
                for name in call.first_string().into_iter().chain([function.clone()]) {
                    self.hidden_by_name.entry(name).or_insert(index);
                }
            }
            (Name::Hidden, _) => _ = self.hidden_by_module.entry(module).or_insert(index),
        }
    }
}

/// What is asked about a snapshot file.
pub(super) struct Wanted<'a> {
    pub(super) stem: &'a str,
    /// Its [`possible_names`].
    pub(super) names: Vec<&'a str>,
    /// The file that its header names, if that is known.
    pub(super) source: Option<&'a Path>,
    /// Whether a setting may have dropped the modules from its name, or changed them.
    pub(super) may_be_anywhere: bool,
}

/// A source file, and what it could make.
pub(super) struct File {
    pub(super) outline: Outline,
    pub(super) makes: Makes,
}

impl File {
    fn doubt<'a>(&'a self, line: u32, cause: Cause<'a>) -> Doubt<'a> {
        Doubt {
            path: &self.outline.path,
            line,
            cause,
            function: None,
        }
    }

    /// The doubt that the call with this index raises.
    pub(super) fn doubt_at<'a>(&'a self, call: usize, cause: Cause<'a>) -> Doubt<'a> {
        Doubt {
            function: self.makes.reached_from.get(&call).map(String::as_str),
            ..self.doubt(self.outline.calls[call].line, cause)
        }
    }

    /// Whether a snapshot could be one of this file's, going by its header or its modules.
    pub(super) fn fits(&self, wanted: &Wanted<'_>) -> bool {
        wanted.source == Some(&self.outline.path) || self.module_fits(wanted.stem)
    }

    /// Finds an assertion or a doctest that could make a snapshot in a way that this run did not.
    pub(super) fn open_assertion(&self, wanted: &Wanted<'_>) -> Option<Doubt<'_>> {
        match self.call_among(&self.makes.open, wanted) {
            Some(call) => Some(self.doubt_at(call, Cause::Assertion)),
            None => Some(self.doubt(self.line_of_doctest(wanted.stem)?, Cause::Assertion)),
        }
    }

    /// Finds the index of one of these assertions that could give a snapshot its name.
    pub(super) fn call_among(&self, assertions: &Assertions, wanted: &Wanted<'_>) -> Option<usize> {
        let known = wanted
            .names
            .iter()
            .filter_map(|&it| assertions.known.get(it));
        let computed = || match wanted.may_be_anywhere {
            true => assertions.computed.values().min(),
            false if self.fits(wanted) => self.in_module_of(&assertions.computed, wanted),
            false => None,
        };
        known.min().or_else(computed).copied()
    }

    /// Whether the call with this index gives a name that is written in the source.
    pub(super) fn has_known_name(&self, call: usize) -> bool {
        !self.makes.settled.computed.values().any(|&it| it == call)
    }

    /// Finds code that cannot be seen through, and could make a snapshot.
    pub(super) fn hidden_assertion(&self, wanted: &Wanted<'_>) -> Option<Doubt<'_>> {
        let mut names = wanted.names.iter().copied();
        let gated_line = first_line(&self.outline.gated_words, names.clone());
        let by_name = names.find_map(|name| self.makes.hidden_by_name.get(name));
        match by_name.or_else(|| self.in_module_of(&self.makes.hidden_by_module, wanted)) {
            Some(&call) => {
                Some(self.doubt_at(call, Cause::Hidden(&self.outline.calls[call].macro_name)))
            }
            None => Some(self.doubt(gated_line?, Cause::Gated)),
        }
    }

    /// Finds one of these calls in the module that a snapshot's name points to.
    fn in_module_of<'a>(&self, calls: &'a ByModule, wanted: &Wanted<'_>) -> Option<&'a usize> {
        // The first part is the crate, and the last is the name.
        let parts: Vec<_> = without_suffix(wanted.stem).split("__").collect();
        let Some(modules) = parts.get(1..parts.len() - 1) else {
            return calls.values().min();
        };
        let in_module = modules
            .iter()
            .find_map(|&module| calls.get(&Some(module.to_owned())));

        let path = &self.outline.path;
        let is_own = |module: &&str| {
            file_stem(path) == Some(module) || path.ends_with(Path::new(module).join("mod.rs"))
        };
        // A name with a slash looks like one in a module, so the header has a say.
        let children = if wanted.source == Some(path) {
            &self.outline.inline_modules
        } else {
            &self.outline.modules
        };
        let mut below_own = modules.iter().rev().take_while(|module| !is_own(module));
        let is_deeper = below_own.any(|&module| children.contains(module));
        in_module.or(calls.get(&None).filter(|_| !is_deeper))
    }

    /// Whether this file's module is in a snapshot's name, or cannot be told from the file's name.
    fn module_fits(&self, stem: &str) -> bool {
        match paths::file_name(&self.outline.path).strip_suffix(".rs") {
            None | Some("lib" | "main" | "mod") => true,
            Some(module) => stem.contains(&module.replace('-', "_")),
        }
    }

    /// Finds a function that is named like any part of a test's path.
    pub(super) fn test_named(&self, test: &str) -> Option<Doubt<'_>> {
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

pub(super) fn file_stem(path: &Path) -> Option<&str> {
    path.file_stem().and_then(OsStr::to_str)
}

/// Lists the names that a snapshot file's stem may end in, with or without its suffix and counter.
pub(super) fn possible_names(stem: &str) -> Vec<&str> {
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
