//! The patterns by which a user picks some of the pending snapshots.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};

use super::kind::snapshot_name;
use super::model::Snapshot;
use crate::system::paths::{self, file_name};

/// A path, `path:line`, a folder, a name or a glob that picks snapshots.
pub struct Pattern<'a> {
    /// The whole pattern, as the user typed it.
    text: &'a str,
    /// The pattern without its `:line`.
    path: &'a str,
    line: Option<u32>,
    /// The path, resolved from the folder that the user is in.
    absolute: PathBuf,
    glob: Option<GlobMatcher>,
}

impl<'a> Pattern<'a> {
    /// Parses a pattern. A relative path in it starts from the folder `here`.
    pub fn new(text: &'a str, here: &Path) -> Self {
        let (path, line) = split_line(text);
        Self {
            text,
            path,
            line,
            absolute: paths::normalize(&here.join(path)),
            glob: compile_glob(text),
        }
    }

    /// Whether the pattern picks a snapshot, when read as a path, as a name or as a glob.
    pub fn matches(&self, snapshot: &Snapshot) -> bool {
        self.matches_place(snapshot)
            || self.matches_name(&snapshot.name)
            || self.matches_glob(snapshot)
    }

    /// Whether the pattern picks a snapshot file. `label` is its path within the workspace.
    pub fn matches_stored(&self, file: &Path, label: &str) -> bool {
        let name = snapshot_name(file);
        let texts = [name, without_modules(name), file_name(file), label];
        let glob_matches =
            |glob: &GlobMatcher| glob.is_match(file) || texts.iter().any(|it| glob.is_match(it));
        self.matches_file(file) || self.matches_name(name) || self.glob.iter().any(glob_matches)
    }

    /// Whether the pattern is the path of this very file, or the end of that path.
    pub fn is_path_of(&self, file: &Path) -> bool {
        file == self.absolute || (!self.path.is_empty() && file.ends_with(self.path))
    }

    /// With a line, the pattern names an assertion. Without one, it names a snapshot's files.
    fn matches_place(&self, snapshot: &Snapshot) -> bool {
        let Some(line) = self.line else {
            return self.matches_file(&snapshot.target) || self.matches_file(&snapshot.id.pending);
        };
        let Some((source, assertion_line)) = &snapshot.assertion else {
            return false;
        };
        let is_on_line = line == *assertion_line || Some(line) == snapshot.literal_line;
        is_on_line && self.matches_file(source)
    }

    /// Whether the pattern's path is a file, a folder above it, or the end of its path.
    fn matches_file(&self, file: &Path) -> bool {
        !self.path.is_empty() && (file.starts_with(&self.absolute) || file.ends_with(self.path))
    }

    fn matches_name(&self, name: &str) -> bool {
        self.text == name || self.text == without_modules(name)
    }

    fn matches_glob(&self, snapshot: &Snapshot) -> bool {
        let Some(glob) = &self.glob else {
            return false;
        };
        let label_without_line = match snapshot.label.rsplit_once(':') {
            Some((path, _)) if snapshot.is_inline => path,
            _ => &snapshot.label,
        };
        glob.is_match(&snapshot.target)
            || glob.is_match(&snapshot.name)
            || glob.is_match(without_modules(&snapshot.name))
            || glob.is_match(&snapshot.label)
            || glob.is_match(label_without_line)
            || glob.is_match(file_name(&snapshot.target))
    }
}

/// Splits `path:line` into its parts. Any other text is all path.
fn split_line(text: &str) -> (&str, Option<u32>) {
    if let Some((path, line)) = text.rsplit_once(':')
        && let Ok(line) = line.parse()
    {
        return (path, Some(line));
    }
    (text, None)
}

/// Returns `None` for a text that has no wildcard or is not a valid glob.
fn compile_glob(text: &str) -> Option<GlobMatcher> {
    if !text.contains(['*', '?', '[', '{']) {
        return None;
    }
    Some(Glob::new(text).ok()?.compile_matcher())
}

/// Returns the last part of a name such as `app__parse__empty`.
fn without_modules(name: &str) -> &str {
    name.rsplit("__").next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Pattern<'_> {
        Pattern::new(text, Path::new("/app/tests"))
    }

    fn picks_parse_rs(text: &str) -> bool {
        pattern(text).matches_file(Path::new("/app/src/parse.rs"))
    }

    #[test]
    fn only_a_number_after_the_last_colon_is_a_line() {
        assert_eq!(split_line("a.rs:12"), ("a.rs", Some(12)));
        assert_eq!(split_line(r"C:\a.rs:3"), (r"C:\a.rs", Some(3)));
        assert_eq!(split_line("parse::empty"), ("parse::empty", None));
    }

    #[test]
    fn a_path_or_a_folder_starts_from_where_the_user_is() {
        assert!(picks_parse_rs("../src/parse.rs"));
        assert!(picks_parse_rs("../src"));
        assert!(!picks_parse_rs("."));
    }

    #[test]
    fn the_end_of_a_path_matches_by_whole_parts() {
        assert!(picks_parse_rs("src/parse.rs"));
        assert!(!picks_parse_rs("arse.rs"));
        assert!(!picks_parse_rs(""));
    }

    #[test]
    fn a_name_matches_with_all_its_modules_or_with_none() {
        let name = "app__parse__empty";
        assert!(pattern(name).matches_name(name));
        assert!(pattern("empty").matches_name(name));
        assert!(!pattern("parse__empty").matches_name(name));
    }

    #[test]
    fn only_a_valid_text_with_a_wildcard_is_a_glob() {
        assert!(compile_glob("em*").unwrap().is_match("empty"));
        assert!(compile_glob("empty").is_none());
        assert!(compile_glob("em[").is_none());
    }
}
