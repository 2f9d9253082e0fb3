//! Works out which snapshot files the assertions in the source could make, whatever their `cfg`.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::assertions::{automatic_name, base_name, without_suffix};
use super::kind::SnapshotKind;
use super::snap_file::SnapFile;
use crate::source::{Functions, Kind, MacroCall, Source};
use crate::system::files;

/// The name that an assertion gives its snapshot.
#[derive(Clone, Debug, PartialEq)]
enum Name {
    /// The snapshot is named after the function that the call is in.
    Automatic,
    Known(String),
    /// The name cannot be read from the source, so it may be anything.
    Computed,
}

/// A macro call that may assert on a snapshot file.
struct Call {
    line: u32,
    macro_name: String,
    /// This is `None` if the macro does not look like one of insta's, or its snapshot is inline.
    name: Option<Name>,
    /// What an automatic name comes to at this call. It stays automatic in the definition of a
    /// macro, where the function depends on the macro's caller.
    automatic: Name,
    /// The macro whose definition holds the call.
    defining_macro: Option<String>,
}

/// A piece of a source file.
struct Excerpt {
    text: String,
    line: u32,
}

/// What one source file says about snapshot names.
struct File {
    path: PathBuf,
    calls: Vec<Call>,
    /// The name of each function, and each word that a macro could make a function's name.
    functions: Vec<Excerpt>,
    /// The doc comments, if the file has an assertion that could be in a doctest.
    doc_comments: Vec<Excerpt>,
    /// Whether settings or a `#[path]` here may put snapshots anywhere, under any prefix.
    moves_snapshots: bool,
}

/// The places in the source that could make snapshot files.
pub(crate) struct SnapshotProducers {
    files: Vec<File>,
    /// The names that each of the user's own macros gives to snapshots.
    wrappers: HashMap<String, Vec<Name>>,
    /// Whether any file [moves snapshots](File::moves_snapshots).
    may_be_anywhere: bool,
}

impl SnapshotProducers {
    /// Reads source files in parallel, and skips those that cannot be read.
    pub(crate) fn read(paths: Vec<PathBuf>) -> Self {
        let files = paths
            .into_par_iter()
            .filter_map(|path| {
                let text = files::read_source(&path).ok()?;
                Some(File::parse(&text, path))
            })
            .collect();
        Self::new(files)
    }

    fn new(files: Vec<File>) -> Self {
        let mut producers = Self {
            may_be_anywhere: files.iter().any(|file| file.moves_snapshots),
            files,
            wrappers: HashMap::new(),
        };
        // A wrapper may call a wrapper, so go on until nothing more is learnt.
        while let Some((wrapper, name)) = producers.next_wrapper_name() {
            producers.wrappers.entry(wrapper).or_default().push(name);
        }
        producers
    }

    /// Finds a macro of the user's, and a name that it gives which `wrappers` still lacks.
    fn next_wrapper_name(&self) -> Option<(String, Name)> {
        for call in self.files.iter().flat_map(|file| &file.calls) {
            let Some(wrapper) = &call.defining_macro else {
                continue;
            };
            let known = self.wrapper_names(wrapper);
            if let Some(name) = self.names(call).find(|name| !known.contains(name)) {
                return Some((wrapper.clone(), name.clone()));
            }
        }
        None
    }

    fn wrapper_names(&self, macro_name: &str) -> &[Name] {
        self.wrappers.get(macro_name).map_or(&[], Vec::as_slice)
    }

    /// Lists the names that a call may give, directly or through a macro of the user's.
    fn names<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Name> {
        self.wrapper_names(&call.macro_name)
            .iter()
            .chain(&call.name)
            .map(|name| match name {
                Name::Automatic => &call.automatic,
                _ => name,
            })
    }

    /// Returns the file and the line of a place in the source that could make a snapshot.
    pub(crate) fn could_make(
        &self,
        snapshot: &Path,
        header: &SnapFile<'_>,
    ) -> Option<(&Path, u32)> {
        let is_effects = SnapshotKind::of_file(snapshot) == SnapshotKind::Effects;
        let test = header.field("test").unwrap_or_default();
        self.files.iter().find_map(|file| {
            let line = if is_effects {
                file.line_of_test(&test)?
            } else {
                self.line_of_assertion(file, snapshot)?
            };
            Some((file.path.as_path(), line))
        })
    }

    /// Finds a call or a doctest in one file that could make a snapshot of insta's.
    fn line_of_assertion(&self, file: &File, snapshot: &Path) -> Option<u32> {
        // Insta puts a snapshot in a folder beside the file that asserts, and puts that file's
        // module in its name.
        let is_beside = snapshot.parent().and_then(Path::parent) == file.path.parent();
        if !is_beside && !self.may_be_anywhere {
            return None;
        }
        let stem = file_stem(snapshot).unwrap_or_default();
        let module_fits = self.may_be_anywhere || file.module_fits(stem);
        let fits = |name: &Name| match name {
            Name::Known(name) => has_name(stem, name),
            Name::Automatic | Name::Computed => module_fits,
        };
        for call in &file.calls {
            if call.defining_macro.is_none() && self.names(call).any(fits) {
                return Some(call.line);
            }
        }
        file.line_of_doctest(stem)
    }
}

impl File {
    fn parse(text: &str, path: PathBuf) -> Self {
        let source = Source::parse(text);
        let functions = Functions::of(&source);
        Self {
            path,
            calls: source
                .macro_calls()
                .map(|call| Call::new(&source, &functions, call))
                .collect(),
            functions: function_names(&source, &functions),
            doc_comments: doc_comments(&source),
            moves_snapshots: (0..source.len()).any(|token| moves_snapshots(&source, token)),
        }
    }

    /// Whether this file's module is in a snapshot's name, or cannot be told from the file's name.
    fn module_fits(&self, stem: &str) -> bool {
        match file_stem(&self.path) {
            None | Some("lib" | "main" | "mod") => true,
            Some(module) => stem.contains(&module.replace('-', "_")),
        }
    }

    /// Finds a function that is named like any part of a test's path.
    fn line_of_test(&self, test: &str) -> Option<u32> {
        self.functions
            .iter()
            .find(|function| test.split("::").any(|part| part == function.text))
            .map(|function| function.line)
    }

    /// Finds a doc comment that mentions the name of a doctest's snapshot.
    fn line_of_doctest(&self, stem: &str) -> Option<u32> {
        if !stem.starts_with("doctest_") {
            return None;
        }
        let name = base_name(stem).rsplit("__").next().unwrap_or_default();
        self.doc_comments
            .iter()
            .find(|comment| comment.text.contains(name))
            .map(|comment| comment.line)
    }
}

impl Call {
    fn new(source: &Source<'_>, functions: &Functions<'_>, call: MacroCall<'_>) -> Self {
        let defining_macro = source.defining_macro(call.open);
        let automatic = match functions.around(call.open) {
            Some(function) => match function.name.map(automatic_name) {
                None | Some("") => Name::Computed,
                Some(name) => Name::Known(name.to_owned()),
            },
            None if defining_macro.is_some() => Name::Automatic,
            None => Name::Computed,
        };
        Self {
            line: source.line(call.first),
            macro_name: call.name.to_owned(),
            name: name_in(source, call),
            automatic,
            defining_macro: defining_macro.map(str::to_owned),
        }
    }
}

impl Excerpt {
    fn of_token(source: &Source<'_>, token: usize) -> Self {
        Self {
            text: source.at(token).to_owned(),
            line: source.line(token),
        }
    }
}

fn file_stem(path: &Path) -> Option<&str> {
    path.file_stem().and_then(OsStr::to_str)
}

/// Whether a snapshot file's stem ends in a name, with or without its suffix and its counter.
fn has_name(stem: &str, name: &str) -> bool {
    let after_module = format!("__{name}");
    [stem, without_suffix(stem), base_name(stem)]
        .into_iter()
        .any(|stem| stem == name || stem.ends_with(&after_module))
}

/// Lists the names of a file's functions, and then the words given to macros outside functions.
fn function_names(source: &Source<'_>, functions: &Functions<'_>) -> Vec<Excerpt> {
    let mut names = Vec::new();
    for function in &functions.all {
        if let Some(name) = function.name {
            names.push(Excerpt {
                text: name.to_owned(),
                line: source.line(function.keyword),
            });
        }
    }
    for call in source.macro_calls() {
        if functions.around(call.open).is_some() {
            continue;
        }
        for token in source.siblings(call.open + 1) {
            if source.kind(token) == Some(Kind::Word) {
                names.push(Excerpt::of_token(source, token));
            }
        }
    }
    names
}

/// Lists the doc comments of a file that has an assertion anywhere in its text.
fn doc_comments(source: &Source<'_>) -> Vec<Excerpt> {
    if !source.text.contains("snapshot!") {
        return Vec::new();
    }
    (0..source.len())
        .filter(|&token| matches!(source.kind(token), Some(Kind::Doc | Kind::InnerDoc)))
        .map(|token| Excerpt::of_token(source, token))
        .collect()
}

/// Whether a token is a setting or a `#[path]` that changes a snapshot's folder or its prefix.
fn moves_snapshots(source: &Source<'_>, token: usize) -> bool {
    let word = source.at(token);
    word.ends_with("snapshot_path")
        || word.ends_with("prepend_module_to_snapshot")
        || (word == "path" && source.before(token, 2) == "#")
}

/// Reads the snapshot's name from a call that looks like one of insta's assertions on a file.
fn name_in(source: &Source<'_>, call: MacroCall<'_>) -> Option<Name> {
    if !call.name.contains("snapshot") {
        return None;
    }
    let arguments: Vec<_> = source.arguments(call.open).collect();
    let is_inline = arguments.iter().any(|&start| source.at(start) == "@");
    if is_inline {
        return None;
    }
    let first = call.open + 1;
    // A macro's `$($args)*` may be anything.
    if source.at(first) == "$" && source.at(first + 1) == "(" {
        return Some(Name::Computed);
    }
    if source.at(first + 1) == ","
        && let Some(literal) = source.string(first)
    {
        if call.name.contains("binary") {
            // The name of a binary snapshot has an extension, and may have nothing else.
            return Some(match literal.split('.').next() {
                None | Some("") => Name::Automatic,
                Some(name) => known_name(name),
            });
        }
        if arguments.len() > 1 {
            return Some(known_name(&literal));
        }
    }
    let takes_redactions = !call.name.ends_with("assert_snapshot");
    Some(match arguments[..] {
        [] | [_] => Name::Automatic,
        [_, second] if takes_redactions && matches!(source.at(second), "{" | "match") => {
            Name::Automatic
        }
        _ => Name::Computed,
    })
}

/// Spells a given name as insta does in a file's name.
fn known_name(name: &str) -> Name {
    Name::Known(name.replace(['/', '\\'], "__"))
}

#[cfg(test)]
mod tests;
