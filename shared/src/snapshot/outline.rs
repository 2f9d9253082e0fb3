//! Reads from one source file all that bears on the names and places of snapshots.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::assertions::automatic_name;
use super::calls::{Call, CallReader, as_in_file_name};
use super::flow::Flow;
use super::gates::{Built, Gates};
use crate::source::{Functions, Kind, Source, declared_files};
use crate::system::{files, paths};

/// No file's name is longer than this, so no longer string is a snapshot's name.
const NAME_LIMIT: usize = 255;

/// The first line on which each of some names is found.
pub(super) type Lines = HashMap<String, u32>;

/// A piece of a source file.
pub(super) struct Excerpt {
    pub(super) text: String,
    pub(super) line: u32,
}

/// `use ORIGINAL as ALIAS`.
pub(super) struct Rename {
    pub(super) original: String,
    pub(super) alias: String,
}

/// What one source file says about snapshots.
#[derive(Default)]
pub(super) struct Outline {
    pub(super) path: PathBuf,
    pub(super) calls: Vec<Call>,
    pub(super) renames: Vec<Rename>,
    /// The names of its `macro_rules!`.
    pub(super) macros: Vec<String>,
    /// The names of the modules that it declares.
    pub(super) modules: HashSet<String>,
    /// Those of the modules whose code is in this file.
    pub(super) inline_modules: HashSet<String>,
    pub(super) flow: Flow,
    /// The files that it may bring in with `include!` or `mod`.
    pub(super) includes: Vec<PathBuf>,
    /// The name of each function, and each word that a macro could make a function's name.
    pub(super) functions: Lines,
    /// The functions and the strings that are under a `cfg`. A function of another crate could
    /// name a snapshot after any of them.
    pub(super) gated_words: Lines,
    /// The doc comments, and the files that are included as such.
    pub(super) docs: Vec<Excerpt>,
    /// Whether settings or a `#[path]` here may put snapshots anywhere, under any prefix.
    pub(super) moves_snapshots: bool,
}

impl Outline {
    pub(super) fn parse(text: &str, path: PathBuf, built: Built) -> Self {
        let source = Source::parse(text);
        let functions = Functions::of(&source);
        let gates = Gates::of(&source, &functions, built);
        let flow = Flow::of(&source, &functions, &gates);
        let reader = CallReader {
            source: &source,
            functions: &functions,
            gates: &gates,
            flow: &flow,
        };
        let folder = path.parent().unwrap_or(&path).to_owned();
        let mut outline = Self {
            path,
            ..Self::default()
        };
        outline.read_calls(&reader, &folder);
        outline.read_functions(&reader);
        for token in 0..source.len() {
            outline.read_token(&reader, token);
        }
        let stem = outline
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        // Only the crate knows whether this file's modules are beside it or in its own folder.
        for subfolder in ["", &stem] {
            for declared in declared_files(&source, subfolder) {
                let candidates = declared.candidates.iter();
                outline
                    .includes
                    .extend(candidates.map(|it| paths::normalize(&folder.join(it))));
            }
        }
        outline.flow = flow;
        outline
    }

    fn read_calls(&mut self, reader: &CallReader<'_>, folder: &Path) {
        let source = reader.source;
        for call in source.macro_calls() {
            let named_file = || Some(folder.join(source.string(call.open + 1)?));
            // A file that can be found is read in its own right.
            if call.name == "include" && named_file().is_some_and(|file| file.is_file()) {
                continue;
            }
            if source.before(call.first, 2) == "doc"
                && let Some(Ok(text)) = named_file().map(|file| files::read_source(&file))
            {
                self.docs.push(Excerpt {
                    text,
                    line: source.line(call.first),
                });
            }
            self.calls.push(reader.of_macro(call));
        }
        for attribute in reader
            .gates
            .attributes
            .iter()
            .filter(|it| it.may_generate())
        {
            self.calls.extend(reader.of_attribute(attribute));
        }
    }

    fn read_functions(&mut self, reader: &CallReader<'_>) {
        let source = reader.source;
        for function in &reader.functions.all {
            let Some(name) = function.name else {
                continue;
            };
            let line = source.line(function.keyword);
            note(&mut self.functions, name, line);
            if reader.gates.is_gated(function.keyword) {
                note(&mut self.gated_words, automatic_name(name), line);
            }
        }
        for call in source.macro_calls() {
            if reader.functions.around(call.open).is_some() {
                continue;
            }
            for token in source.siblings(call.open + 1) {
                if source.kind(token) == Some(Kind::Word) {
                    note(&mut self.functions, source.at(token), source.line(token));
                }
            }
        }
    }

    fn read_token(&mut self, reader: &CallReader<'_>, token: usize) {
        let source = reader.source;
        let text = source.at(token);
        match source.kind(token) {
            Some(Kind::Doc | Kind::InnerDoc) => {
                self.docs.push(Excerpt {
                    text: text.to_owned(),
                    line: source.line(token),
                });
            }
            Some(Kind::Text) if text.len() <= NAME_LIMIT && reader.gates.is_gated(token) => {
                let name = as_in_file_name(&source.string(token).unwrap_or_default());
                note(&mut self.gated_words, &name, source.line(token));
            }
            Some(Kind::Word) => {
                match text {
                    // A cast is taken for a rename too, but no macro has the name of a type.
                    "as" => self.renames.push(Rename {
                        original: source.before(token, 1).to_owned(),
                        alias: source.at(token + 1).to_owned(),
                    }),
                    "macro_rules" => self.macros.push(source.at(token + 2).to_owned()),
                    "mod" => {
                        let name = source.at(token + 1);
                        self.modules.insert(name.to_owned());
                        if source.at(token + 2) == "{" {
                            self.inline_modules.insert(name.to_owned());
                        }
                    }
                    _ => {}
                }
                self.moves_snapshots |= moves_snapshots(source, token);
            }
            _ => {}
        }
    }
}

/// Reads those of the source files that exist, and all that they include, in parallel. `compiled`
/// are the files that the build of the tests read. It also gives the files that cannot be read.
pub(super) fn read_outlines(
    mut unread: BTreeSet<PathBuf>,
    compiled: &BTreeSet<PathBuf>,
) -> (Vec<Outline>, BTreeSet<PathBuf>) {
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
    (outlines, unreadable)
}

/// Notes the line of a name, unless it has one already.
pub(super) fn note(lines: &mut Lines, name: &str, line: u32) {
    if !lines.contains_key(name) {
        lines.insert(name.to_owned(), line);
    }
}

/// Whether a token is a setting or a `#[path]` that changes a snapshot's folder or its prefix.
fn moves_snapshots(source: &Source<'_>, token: usize) -> bool {
    let word = source.at(token);
    let in_cfg_attr = || {
        source
            .parent(token)
            .is_some_and(|it| source.before(it, 1) == "cfg_attr")
    };
    word.ends_with("snapshot_path")
        || word.ends_with("prepend_module_to_snapshot")
        || (word == "path" && (source.before(token, 2) == "#" || in_cfg_attr()))
}
