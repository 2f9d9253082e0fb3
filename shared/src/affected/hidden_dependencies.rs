//! Finds signs in the source that a test reads source files or starts cargo.
//!
//! This stands in for observing, on the systems that cannot do that.

use rayon::prelude::*;

use super::index::Index;
use super::indexed_file::IndexedFile;
use crate::source::{Kind, Source, Span};

/// Tokens that suggest that a function compiles code.
const BUILD_TOOLS: [&str; 6] = [
    "\"cargo\"",
    "\"CARGO\"",
    "\"rustc\"",
    "trybuild",
    "escargot",
    "compiletest_rs",
];

/// Code for Windows may spell a path with either.
const SEPARATORS: [char; 2] = ['/', '\\'];

/// A string literal of this many bytes or more is not taken for a path.
const PATH_LITERAL_LIMIT: usize = 300;

/// Functions in one file, whose tests must run again.
pub(super) struct SuspectFunctions<'a> {
    pub(super) file: &'a IndexedFile,
    pub(super) spans: Vec<Span>,
    /// Why the tests must run.
    pub(super) reason: &'static str,
}

/// Searches the indexed files in parallel. `changed` are the source files that changed.
pub(super) fn suspects<'a>(index: &'a Index, changed: &[&str]) -> Vec<SuspectFunctions<'a>> {
    // If nothing changed, only the files that name a build tool need to be parsed.
    let names_build_tool = |text: &str| BUILD_TOOLS.iter().any(|tool| text.contains(tool));
    let files = index.files.par_iter().map(|(_, file)| file);
    files
        .filter(|file| !changed.is_empty() || names_build_tool(&file.source))
        .flat_map_iter(|file| suspects_in(file, changed))
        .collect()
}

fn suspects_in<'a>(file: &'a IndexedFile, changed: &[&str]) -> Vec<SuspectFunctions<'a>> {
    let source = Source::parse(&file.source);
    let mut found = vec![SuspectFunctions {
        file,
        spans: source.functions_where(|token| BUILD_TOOLS.contains(&source.at(token))),
        reason: "may start cargo or rustc",
    }];
    if !changed.is_empty() {
        found.push(SuspectFunctions {
            file,
            spans: source.functions_where(|token| may_name_source(&source, token, changed)),
            reason: "may read a source file that changed",
        });
    }
    found
}

/// Whether a token could be how a test finds one of the changed files, to read it as text.
fn may_name_source(source: &Source<'_>, token: usize, changed: &[&str]) -> bool {
    if source.at(token) == "file" {
        return source.macro_call(token).is_some();
    }
    if source.kind(token) != Some(Kind::Text)
        || source.at(token).len() >= PATH_LITERAL_LIMIT
        || names_module(source, token)
    {
        return false;
    }
    let Some(text) = source.string(token) else {
        return false;
    };
    let name = last_component(text.trim_end_matches(SEPARATORS));
    matches!(name, "src" | "rs" | ".rs" | "*.rs")
        || changed.iter().any(|key| last_component(key) == name)
}

/// Whether a string is the argument of `#[path = ..]` or `include!`, which compile the file.
fn names_module(source: &Source<'_>, token: usize) -> bool {
    let is_path_attribute = source.before(token, 2) == "path" && source.before(token, 1) == "=";
    is_path_attribute || source.before(token, 3) == "include"
}

fn last_component(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether this code may read `src/parser.rs`.
    fn may_read(code: &str) -> bool {
        let source = Source::parse(code);
        (0..source.len()).any(|token| may_name_source(&source, token, &["src/parser.rs"]))
    }

    #[test]
    fn a_string_that_ends_in_the_name_of_a_changed_file_may_read_it() {
        assert!(may_read(r#"read("parser.rs")"#));
        assert!(may_read(r#"read("../src/parser.rs")"#));
        assert!(may_read(r#"read(r"src\parser.rs")"#));
        assert!(!may_read(r#"read("src/lexer.rs")"#));
    }

    #[test]
    fn a_search_for_source_files_may_read_any_of_them() {
        assert!(may_read(r#"read_dir("crate/src/")"#));
        assert!(may_read(r#"glob("**/*.rs")"#));
        assert!(may_read(r#"extension == "rs""#));
    }

    #[test]
    fn the_file_macro_may_read_source_but_a_variable_of_that_name_does_not() {
        assert!(may_read("read(file!())"));
        assert!(!may_read("read(file)"));
    }

    #[test]
    fn making_a_file_a_module_is_not_reading_it() {
        assert!(!may_read(r#"#[path = "parser.rs"] mod parser;"#));
        assert!(!may_read(r#"include!("parser.rs");"#));
    }

    #[test]
    fn a_very_long_string_is_not_a_path() {
        let folders = "a/".repeat(PATH_LITERAL_LIMIT);
        assert!(!may_read(&format!(r#"read("{folders}parser.rs")"#)));
    }
}
