//! How a user names some of the pending snapshots.

use std::path::{Path, PathBuf};

use super::Snapshot;
use crate::system::paths::{self, file_name};

/// A path, `path:line`, a folder, a name or a glob.
pub struct Pattern<'a> {
    text: &'a str,
    path: &'a str,
    line: Option<u32>,
    /// The path, taken from where the user is.
    absolute: PathBuf,
    glob: Option<globset::GlobMatcher>,
}

impl<'a> Pattern<'a> {
    pub fn new(text: &'a str, here: &Path) -> Self {
        let (path, line) = match text
            .rsplit_once(':')
            .map(|(path, line)| (path, line.parse().ok()))
        {
            Some((path, Some(line))) => (path, Some(line)),
            _ => (text, None),
        };
        let glob = globset::Glob::new(text)
            .ok()
            .filter(|_| text.contains(['*', '?', '[', '{']));
        Self {
            text,
            path,
            line,
            absolute: paths::normalize(&here.join(path)),
            glob: glob.map(|glob| glob.compile_matcher()),
        }
    }

    pub fn matches(&self, snapshot: &Snapshot) -> bool {
        let is_it = |file: &Path| {
            !self.path.is_empty() && (file.starts_with(&self.absolute) || file.ends_with(self.path))
        };
        let by_path = match (self.line, &snapshot.assertion) {
            (Some(line), Some((source, at))) => {
                is_it(source) && (line == *at || Some(line) == snapshot.literal_line)
            }
            (Some(_), None) => false,
            (None, _) => is_it(&snapshot.target) || is_it(&snapshot.id.pending),
        };
        let names = [
            &*snapshot.name,
            snapshot.name.rsplit("__").next().unwrap_or_default(),
        ];
        let path = snapshot
            .label
            .rsplit_once(':')
            .filter(|_| snapshot.is_inline)
            .map_or(&*snapshot.label, |(path, _)| path);
        let texts = [
            names[0],
            names[1],
            &snapshot.label,
            path,
            file_name(&snapshot.target),
        ];
        let by_glob = |glob: &globset::GlobMatcher| {
            glob.is_match(&snapshot.target) || texts.iter().any(|text| glob.is_match(text))
        };
        by_path || names.contains(&self.text) || self.glob.as_ref().is_some_and(by_glob)
    }
}
