//! Finds the other files that a file brings into its crate, by `mod name;` or by `include!`.

use std::iter::repeat;
use std::path::PathBuf;

use super::attributes::{excluded_by_attributes, test_code};
use super::excluded::bytes_of;
use super::markers::Markers;
use super::ranges::Ranges;
use super::tokens::Source;

/// A file that another one declares.
pub(crate) struct Declared {
    /// The paths at which it may be, relative to the folder of the declaring file.
    pub(crate) candidates: Vec<PathBuf>,
    /// For each candidate, the byte at which it is named.
    pub(crate) offsets: Vec<usize>,
    /// Whether its own modules are beside it, as for `mod.rs`, whatever its name.
    pub(crate) owns_folder: bool,
    /// Whether the declaration is in test code.
    pub(crate) test_code: bool,
    /// Whether any attribute or marker excludes the declaration. Test code is excluded too.
    pub(crate) excluded: bool,
}

/// The part of [`Declared`] that says where the file is.
struct Location {
    candidates: Vec<PathBuf>,
    owns_folder: bool,
}

/// Lists the files that a source declares. `subfolder` is where its own modules are: it is empty
/// for `lib.rs` or `mod.rs`, and `a` for `a.rs`.
pub(crate) fn declared_files(source: &Source<'_>, subfolder: &str) -> Vec<Declared> {
    let declarations: Vec<_> = (0..source.len())
        .filter_map(|token| Some((token, declared_at(source, token, subfolder)?)))
        .collect();
    if declarations.is_empty() {
        return Vec::new();
    }
    let test_code = test_code(source);
    let mut excluded = excluded_by_attributes(source);
    // Unbalanced markers are reported when the file's coverage is.
    if let Ok(markers) = Markers::find(source) {
        excluded.extend(markers.nodes);
    }
    let excluded = Ranges::new(bytes_of(&excluded));

    let mut files = Vec::new();
    for (token, location) in declarations {
        let offset = source.range(token).start;
        let given = path_tokens(source, token).map(|path| source.range(path).start);
        files.push(Declared {
            offsets: given
                .chain(repeat(offset))
                .take(location.candidates.len())
                .collect(),
            candidates: location.candidates,
            owns_folder: location.owns_folder,
            test_code: test_code.contains(offset),
            excluded: excluded.contains(offset),
        });
    }
    files
}

/// Reads the `mod name;` or the `include!` that starts at a token.
fn declared_at(source: &Source<'_>, token: usize, subfolder: &str) -> Option<Location> {
    match source.at(token) {
        "mod" if source.at(token + 2) == ";" => Some(module_location(source, token, subfolder)),
        "include" => {
            let call = source.macro_call(token)?;
            let path = source.string(call.open + 1).map(PathBuf::from);
            Some(Location {
                candidates: Vec::from_iter(path),
                owns_folder: true,
            })
        }
        _ => None,
    }
}

fn module_location(source: &Source<'_>, keyword: usize, subfolder: &str) -> Location {
    let inline_folders = inline_module_folders(source, keyword);
    let mut folder = PathBuf::from(subfolder);
    folder.extend(&inline_folders);

    let given_paths = path_attributes(source, keyword);
    if given_paths.is_empty() {
        let name = source.identifier(keyword + 1);
        return Location {
            candidates: vec![
                folder.join(format!("{name}.rs")),
                folder.join(name).join("mod.rs"),
            ],
            owns_folder: false,
        };
    }
    // Outside inline modules, a `#[path]` starts from the folder of the declaring file.
    if inline_folders.is_empty() {
        folder = PathBuf::new();
    }
    Location {
        candidates: given_paths.iter().map(|path| folder.join(path)).collect(),
        owns_folder: true,
    }
}

/// Lists the folder of each `mod name { ... }` around a token, from the outside in.
fn inline_module_folders(source: &Source<'_>, token: usize) -> Vec<String> {
    let mut folders = Vec::new();
    for open in source.groups_around(token) {
        if source.before(open, 2) == "mod" {
            let keyword = open - 2;
            let given = path_attributes(source, keyword).pop();
            folders.push(given.unwrap_or_else(|| source.identifier(keyword + 1).to_owned()));
        }
    }
    folders.reverse();
    folders
}

/// Lists each `path = "..."` on a module, including those under any `cfg_attr`.
fn path_attributes(source: &Source<'_>, keyword: usize) -> Vec<String> {
    let tokens = path_tokens(source, keyword);
    tokens.filter_map(|token| source.string(token)).collect()
}

/// Lists the value of each `path` attribute on a module.
fn path_tokens(source: &Source<'_>, keyword: usize) -> impl Iterator<Item = usize> {
    // The attributes come before a visibility such as `pub(crate)`.
    let mut first = keyword;
    if source.before(first, 1) == ")" {
        first = source.partner(first - 1);
    }
    if source.before(first, 1) == "pub" {
        first -= 1;
    }
    (source.attributes_start(first)..first)
        .filter(|&token| source.at(token) == "path" && source.at(token + 1) == "=")
        .map(|token| token + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a text as the file `a.rs`.
    fn declared(text: &str) -> Vec<Declared> {
        declared_files(&Source::parse(text), "a")
    }

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let paths = declared(text).into_iter().flat_map(|file| file.candidates);
        let expected: Vec<_> = expected.iter().map(PathBuf::from).collect();
        assert_eq!(Vec::from_iter(paths), expected);
    }

    #[test]
    fn a_module_is_a_file_or_a_folder() {
        check("pub mod r#b;", &["a/b.rs", "a/b/mod.rs"]);
    }

    #[test]
    fn inline_modules_add_folders() {
        let text = r#"mod b { #[path = "x"] mod c { mod d; } }"#;
        check(text, &["a/b/x/d.rs", "a/b/x/d/mod.rs"]);
    }

    #[test]
    fn a_path_starts_beside_the_file_unless_it_is_in_an_inline_module() {
        check(r#"#[path = "x.rs"] pub(crate) mod b;"#, &["x.rs"]);
        check(r#"mod b { #[path = "x.rs"] mod c; }"#, &["a/b/x.rs"]);
    }

    #[test]
    fn every_conditional_path_is_a_candidate() {
        let text = r#"#[cfg_attr(unix, path = "u.rs")] #[cfg_attr(windows, path = "w.rs")] mod b;"#;
        check(text, &["u.rs", "w.rs"]);
    }

    #[test]
    fn only_a_literal_include_has_a_path() {
        check(r#"include!("x.rs"); include!(env!("Y"));"#, &["x.rs"]);
    }

    #[test]
    fn a_file_with_a_given_path_owns_its_folder() {
        let files = declared(r#"mod b; #[path = "x.rs"] mod c; include!("y.rs");"#);
        let owns: Vec<_> = files.iter().map(|file| file.owns_folder).collect();
        assert_eq!(owns, [false, true, true]);
    }

    #[test]
    fn an_exclusion_carries_over_to_the_file() {
        let files = declared("#[cfg(test)] mod b;\n// cov:ignore\nmod c;\nmod d;");
        let excluded: Vec<_> = files.iter().map(|file| file.excluded).collect();
        assert_eq!(excluded, [true, true, false]);
        let test_code: Vec<_> = files.iter().map(|file| file.test_code).collect();
        assert_eq!(test_code, [true, false, false]);
    }
}
