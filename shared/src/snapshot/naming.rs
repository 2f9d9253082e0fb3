//! Which names the assertions in the source could give to snapshot files, whatever their `cfg`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Snapshots;
use super::assertions::{automatic_name, base_name};
use super::find::EFFECTS_SUFFIX;
use super::snap_file::SnapFile;
use crate::source::{Functions, Kind, MacroCall, Source};
use crate::system::files;
use crate::system::paths::file_name;

#[derive(Clone, PartialEq)]
enum Name {
    /// That of the function that the call is in.
    Automatic,
    Known(String),
    Computed,
}

/// A macro call that may assert on a file.
struct Call {
    line: u32,
    macro_name: String,
    /// `None` unless it is one of insta's, or looks like one.
    name: Option<Name>,
    function: Option<String>,
    /// The macro whose definition it is in.
    within: Option<String>,
}

struct File {
    path: PathBuf,
    calls: Vec<Call>,
    /// Each function's name and line, and each word that a macro could make a function's name.
    functions: Vec<(String, u32)>,
    /// Each doc comment that has an assertion, with its line.
    examples: Vec<(String, u32)>,
    /// Settings or `#[path]` here may put snapshots anywhere, under any prefix.
    strays: bool,
}

pub(super) struct SnapshotProducers {
    files: Vec<File>,
    /// What the user's own macros name their snapshots.
    wrappers: HashMap<String, Vec<Name>>,
}

impl SnapshotProducers {
    pub(super) fn read(snapshots: &Snapshots<'_>) -> Self {
        let paths = Vec::from_iter(snapshots.walk(|name| name.ends_with(".rs")));
        let files: Vec<_> = paths
            .into_par_iter()
            .filter_map(|path| Some(File::read(&files::read_source(&path).ok()?, path)))
            .collect();
        let mut namers = Self {
            files,
            wrappers: HashMap::new(),
        };
        // A wrapper may call a wrapper, so go on until nothing more is learnt.
        loop {
            let calls = namers.files.iter().flat_map(|file| &file.calls);
            let mut found = calls.flat_map(|call| {
                call.within.iter().flat_map(|wrapper| {
                    namers
                        .names(call)
                        .into_iter()
                        .map(move |name| (wrapper, name))
                })
            });
            let Some((wrapper, name)) = found.find(|(wrapper, name)| {
                namers
                    .wrappers
                    .get(*wrapper)
                    .is_none_or(|known| !known.contains(name))
            }) else {
                return namers;
            };
            let wrapper = wrapper.clone();
            namers.wrappers.entry(wrapper).or_default().push(name);
        }
    }

    fn names(&self, call: &Call) -> Vec<Name> {
        let names = self
            .wrappers
            .get(&call.macro_name)
            .into_iter()
            .flatten()
            .chain(&call.name)
            .cloned();
        names
            .map(|name| match (name, &call.function) {
                (Name::Automatic, Some(function)) if function.is_empty() => Name::Computed,
                (Name::Automatic, Some(function)) => Name::Known(function.clone()),
                (Name::Automatic, None) if call.within.is_none() => Name::Computed,
                (name, _) => name,
            })
            .collect()
    }

    /// A place in the source that could make a snapshot.
    pub(super) fn could_make(
        &self,
        snapshot: &Path,
        header: &SnapFile<'_>,
    ) -> Option<(&Path, u32)> {
        let stem = snapshot
            .file_stem()
            .and_then(|stem| stem.to_str())
            .unwrap_or_default();
        let is_named = |name: &str| {
            [
                stem,
                stem.split('@').next().unwrap_or(stem),
                base_name(stem),
            ]
            .iter()
            .any(|stem| *stem == name || stem.ends_with(&format!("__{name}")))
        };
        let anywhere = self.files.iter().any(|file| file.strays);
        self.files.iter().find_map(|file| {
            let line = if file_name(snapshot).ends_with(EFFECTS_SUFFIX) {
                let test = header.field("test").unwrap_or_default();
                file.functions
                    .iter()
                    .find(|(name, _)| test.split("::").any(|part| part == name))
                    .map(|&(_, line)| line)
            } else {
                // Insta puts a snapshot beside the file that asserts, with that file's module in its name.
                let module = file
                    .path
                    .file_stem()
                    .and_then(|stem| stem.to_str())
                    .filter(|module| !["lib", "main", "mod"].contains(module));
                let is_beside = snapshot.parent().and_then(Path::parent) == file.path.parent();
                let in_module =
                    module.is_none_or(|module| stem.contains(&module.replace('-', "_")));
                let could = |name: &Name| match name {
                    Name::Known(name) => is_named(name),
                    Name::Automatic | Name::Computed => anywhere || in_module,
                };
                let call = file
                    .calls
                    .iter()
                    .find(|call| call.within.is_none() && self.names(call).iter().any(could));
                let name = base_name(stem).rsplit("__").next().unwrap_or_default();
                let example = file
                    .examples
                    .iter()
                    .find(|(text, _)| stem.starts_with("doctest_") && text.contains(name));
                call.map(|call| call.line)
                    .or(example.map(|&(_, line)| line))
                    .filter(|_| anywhere || is_beside)
            };
            Some((file.path.as_path(), line?))
        })
    }
}

impl File {
    fn read(text: &str, path: PathBuf) -> Self {
        let source = Source::parse(text);
        let functions = Functions::of(&source);
        let calls = source.macro_calls().map(|call| Call {
            line: source.line(call.first),
            macro_name: call.name.to_owned(),
            name: call
                .name
                .contains("snapshot")
                .then(|| name_in(&source, call))
                .flatten(),
            function: functions.around(call.open).map(|function| {
                function
                    .name
                    .map(automatic_name)
                    .unwrap_or_default()
                    .to_owned()
            }),
            within: source.defining_macro(call.open).map(str::to_owned),
        });
        let docs = (0..source.len())
            .filter(|&token| matches!(source.kind(token), Some(Kind::Doc | Kind::InnerDoc)));
        let items = source
            .macro_calls()
            .filter(|call| functions.around(call.open).is_none());
        let given_to_macros = items
            .flat_map(|call| source.siblings(call.open + 1))
            .filter(|&token| source.kind(token) == Some(Kind::Word));
        let moves = |token: usize| {
            let word = source.at(token);
            word.ends_with("snapshot_path")
                || word.ends_with("prepend_module_to_snapshot")
                || word == "path" && source.before(token, 2) == "#"
        };
        Self {
            path,
            calls: calls.collect(),
            functions: functions
                .all
                .iter()
                .filter_map(|function| {
                    Some((function.name?.to_owned(), source.line(function.keyword)))
                })
                .chain(
                    given_to_macros.map(|token| (source.at(token).to_owned(), source.line(token))),
                )
                .collect(),
            examples: docs
                .filter(|_| text.contains("snapshot!"))
                .map(|token| (source.at(token).to_owned(), source.line(token)))
                .collect(),
            strays: (0..source.len()).any(moves),
        }
    }
}

/// `None` for an inline assertion.
fn name_in(source: &Source<'_>, call: MacroCall<'_>) -> Option<Name> {
    let arguments: Vec<_> = source.arguments(call.open).collect();
    if arguments.iter().any(|&first| source.at(first) == "@") {
        return None;
    }
    let literal = source
        .string(call.open + 1)
        .filter(|_| source.at(call.open + 2) == ",");
    Some(match (literal, &arguments[..]) {
        // A macro's `$($args)*` may be anything.
        _ if source.at(call.open + 1) == "$" && source.at(call.open + 2) == "(" => Name::Computed,
        (Some(name), _) if call.name.contains("binary") => match name.split('.').next() {
            None | Some("") => Name::Automatic,
            Some(name) => Name::Known(name.replace(['/', '\\'], "__")),
        },
        (Some(name), [_, _, ..]) => Name::Known(name.replace(['/', '\\'], "__")),
        (_, [] | [_]) => Name::Automatic,
        // These are redactions.
        (_, [_, second])
            if matches!(source.at(*second), "{" | "match")
                && !call.name.ends_with("assert_snapshot") =>
        {
            Name::Automatic
        }
        _ => Name::Computed,
    })
}
