//! The core's imports point down its layers, and no files import each other in a ring.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// From the top down. A layer may import only from those after it.
const LAYERS: [&str; 14] = [
    "fuzz",
    "run",
    "emit",
    "affected",
    "guard",
    "profiles",
    "coverage",
    "snapshot",
    "harness",
    "build",
    "workspace",
    "llvm",
    "source",
    "system",
];

/// These layers take values and return values.
const PURE_LAYERS: [&str; 4] = ["emit", "coverage", "llvm", "source"];

/// What a pure layer must not name.
const IMPURE_PATHS: [&str; 5] = [
    "std::fs",
    "std::process",
    "crate::system::files",
    "crate::system::process",
    "crate::workspace",
];

/// A path such as `crate::build::Suite`, as its segments.
type ItemPath = Vec<String>;

/// The files of one crate by their module paths, each with the paths that it names.
struct Crate {
    files: BTreeMap<ItemPath, BTreeSet<ItemPath>>,
}

impl Crate {
    /// Reads the crate in a folder of the repository, without its files of tests.
    fn read(folder: &str) -> Self {
        let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let source = top.join(folder).join("src");
        let mut texts = Vec::new();
        for entry in walkdir::WalkDir::new(&source) {
            let path = entry.unwrap().into_path();
            if path.extension().is_some_and(|end| end == "rs") && !path.ends_with("tests.rs") {
                let text = std::fs::read_to_string(&path).unwrap();
                texts.push((path.strip_prefix(&source).unwrap().to_owned(), text));
            }
        }
        assert!(!texts.is_empty(), "{folder} has no source");
        Self::parse(texts)
    }

    fn parse(texts: Vec<(PathBuf, String)>) -> Self {
        let mut files = BTreeMap::new();
        for (file, text) in texts {
            let module = module_of(&file);
            let mut written = Vec::new();
            collect_paths(text.parse().unwrap(), &mut written);
            let paths = written.iter().map(|path| absolute(path, &module)).collect();
            files.insert(module, paths);
        }
        Self { files }
    }

    /// The file that defines an item, looking through re-exports.
    fn file_of(&self, path: &[String]) -> Option<&ItemPath> {
        let (file, imports) = (1..=path.len())
            .rev()
            .find_map(|length| self.files.get_key_value(&path[..length]))?;
        let Some(item) = path.get(file.len()) else {
            return Some(file);
        };
        for import in imports {
            let is_from_a_child = import.starts_with(file) && import.len() > file.len() + 1;
            if is_from_a_child
                && import.last() == Some(item)
                && self.files.contains_key(&import[..=file.len()])
            {
                return self.file_of(import);
            }
        }
        Some(file)
    }

    /// Each import of a higher layer, or of the crate's root, as a sentence.
    fn upward_imports(&self) -> Vec<String> {
        let mut found = Vec::new();
        for (file, imports) in &self.files {
            let Some(layer) = file.get(1) else { continue };
            let Some(own) = LAYERS.iter().position(|name| name == layer) else {
                found.push(format!("{} is in no layer", file.join("::")));
                continue;
            };
            for import in imports.iter().filter(|import| import[0] == "crate") {
                if !LAYERS[own..].contains(&import[1].as_str()) {
                    found.push(format!("{} imports {}", file.join("::"), import.join("::")));
                }
            }
        }
        found
    }

    /// The files that are part of a ring, found by removing all that cannot be.
    fn files_in_rings(&self) -> Vec<String> {
        let mut edges = BTreeSet::new();
        for (file, imports) in &self.files {
            for imported in imports.iter().filter_map(|import| self.file_of(import)) {
                if imported != file {
                    edges.insert((file, imported));
                }
            }
        }
        loop {
            let importers: BTreeSet<_> = edges.iter().map(|&(from, _)| from).collect();
            let imported: BTreeSet<_> = edges.iter().map(|&(_, to)| to).collect();
            let before = edges.len();
            edges.retain(|(from, to)| imported.contains(from) && importers.contains(to));
            if edges.len() == before {
                let describe = |(from, to): (&ItemPath, &ItemPath)| {
                    format!("{} imports {}", from.join("::"), to.join("::"))
                };
                return edges.into_iter().map(describe).collect();
            }
        }
    }
}

fn module_of(file: &Path) -> ItemPath {
    let mut module = vec!["crate".to_owned()];
    for part in &file.with_extension("") {
        module.push(part.to_str().unwrap().to_owned());
    }
    module.pop_if(|last| ["mod", "lib", "main"].contains(&last.as_str()));
    module
}

/// Resolves `super` and `self`. A path that starts with any other name is taken as a child's.
fn absolute(written: &[String], module: &[String]) -> ItemPath {
    if written[0] == "crate" || written[0] == "std" {
        return written.to_vec();
    }
    let mut path = module.to_vec();
    for segment in written {
        if segment == "super" {
            path.pop();
        } else if segment != "self" {
            path.push(segment.clone());
        }
    }
    path
}

/// Finds every path of two or more segments, outside `mod tests`.
fn collect_paths(tokens: TokenStream, found: &mut Vec<ItemPath>) {
    collect_paths_after(&[], tokens, found);
}

/// `prefix` is what came before the braces of a `use`, if the tokens are inside those.
fn collect_paths_after(prefix: &[String], tokens: TokenStream, found: &mut Vec<ItemPath>) {
    let mut path = prefix.to_vec();
    let mut colons = 0;
    for token in tokens {
        let continues = colons == 2;
        if matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':') {
            colons += 1;
            continue;
        }
        colons = 0;
        let ended = if continues {
            Vec::new()
        } else {
            std::mem::replace(&mut path, prefix.to_vec())
        };
        // `pub(in crate::a)` names a module, but imports nothing from it.
        let is_skipped = ended == ["tests"] || ended == ["pub"];
        if ended.len() > prefix.len().max(1) {
            found.push(ended);
        }
        match token {
            TokenTree::Ident(name) => path.push(name.to_string()),
            TokenTree::Group(group) if continues && group.delimiter() == Delimiter::Brace => {
                collect_paths_after(&path, group.stream(), found);
                path = prefix.to_vec();
            }
            TokenTree::Group(group) if !is_skipped => collect_paths(group.stream(), found),
            _ => {}
        }
    }
    if path.len() > prefix.len().max(1) {
        found.push(path);
    }
}

fn sample(files: &[(&str, &str)]) -> Crate {
    let texts = files.iter().map(|&(path, text)| (path.into(), text.into()));
    Crate::parse(texts.collect())
}

#[test]
fn no_layer_of_the_core_imports_a_higher_one() {
    let upward = Crate::read("shared").upward_imports();
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn no_files_import_each_other_in_a_ring() {
    for folder in ["shared", "cli", "cargo-cov", "cargo-snap"] {
        let ring = Crate::read(folder).files_in_rings();
        assert!(ring.is_empty(), "{folder}: {ring:#?}");
    }
}

#[test]
fn the_pure_layers_touch_no_file_and_start_no_process() {
    let mut found = Vec::new();
    for (file, imports) in Crate::read("shared").files {
        if !file
            .get(1)
            .is_some_and(|layer| PURE_LAYERS.contains(&layer.as_str()))
        {
            continue;
        }
        for import in imports {
            let import = import.join("::");
            if IMPURE_PATHS.iter().any(|impure| import.starts_with(impure)) {
                found.push(format!("{} imports {import}", file.join("::")));
            }
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn an_import_of_a_higher_layer_is_found_inside_braces() {
    let core = sample(&[(
        "build/seed.rs",
        "use crate::{system::files, run::{Verdict}};",
    )]);
    let expected = ["crate::build::seed imports crate::run::Verdict"];
    assert_eq!(core.upward_imports(), expected);
}

#[test]
fn a_ring_is_found_through_a_reexport() {
    let core = sample(&[
        ("llvm/mod.rs", "mod a; mod b; pub use a::A;"),
        ("llvm/a.rs", "fn f() { super::b::g() }"),
        ("llvm/b.rs", "use crate::llvm::A;"),
    ]);
    let expected = [
        "crate::llvm::a imports crate::llvm::b",
        "crate::llvm::b imports crate::llvm::a",
    ];
    assert_eq!(core.files_in_rings(), expected);
}
