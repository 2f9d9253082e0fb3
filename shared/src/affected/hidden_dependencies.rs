//! Finds signs in the source that a test depends on code that it does not run.

use rayon::prelude::*;

use super::index::Index;
use super::indexed_file::IndexedFile;
use super::state::SourceTexts;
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

/// The ways in which the workspace's tests may depend on code without running it.
#[derive(Default)]
pub(super) struct HiddenDependencies<'a> {
    /// Some code looks at line numbers, so moving a function can change what a test sees.
    pub(super) observes_position: bool,
    pub(super) suspects: Vec<SuspectFunctions<'a>>,
}

/// Functions in one file, whose tests must run again.
pub(super) struct SuspectFunctions<'a> {
    pub(super) file: &'a IndexedFile,
    pub(super) spans: Vec<Span>,
    /// Why the tests must run, in words that follow "because".
    pub(super) reason: &'static str,
}

impl<'a> HiddenDependencies<'a> {
    /// Searches the indexed files in parallel. `changed` are the compiler's inputs that changed.
    pub(super) fn find(index: &'a Index, texts: &SourceTexts<'_>, changed: &[&str]) -> Self {
        // If nothing changed, only the files that name a build tool need to be parsed.
        let names_build_tool = |text: &str| BUILD_TOOLS.iter().any(|tool| text.contains(tool));
        let by_file: Vec<Self> = index
            .files
            .par_iter()
            .filter(|(_, file)| !changed.is_empty() || names_build_tool(&file.source))
            .map(|(key, file)| Self::in_file(file, texts.get(key).copied(), changed))
            .collect();

        let mut all = Self::default();
        for found in by_file {
            all.observes_position |= found.observes_position;
            all.suspects.extend(found.suspects);
        }
        all
    }

    fn in_file(file: &'a IndexedFile, text_now: Option<&str>, changed: &[&str]) -> Self {
        let source = Source::parse(&file.source);
        let mut found = Self::default();

        let building = source.functions_where(|token| BUILD_TOOLS.contains(&source.at(token)));
        found.add_suspects(file, building, "they start cargo");
        if !changed.is_empty() {
            let reading = source.functions_where(|token| may_name_source(&source, token, changed));
            found.add_suspects(file, reading, "they may read a source file that changed");
        }

        found.observes_position = observes_position(&source)
            || text_now
                .is_some_and(|text| text != file.source && observes_position(&Source::parse(text)));
        found
    }

    fn add_suspects(&mut self, file: &'a IndexedFile, spans: Vec<Span>, reason: &'static str) {
        if !spans.is_empty() {
            self.suspects.push(SuspectFunctions {
                file,
                spans,
                reason,
            });
        }
    }
}

fn observes_position(source: &Source<'_>) -> bool {
    (0..source.len()).any(|token| source.observes_position(token))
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
