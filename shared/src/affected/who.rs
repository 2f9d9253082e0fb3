//! Answers which tests ran a line, for `cargo cov who`.

use std::path::{Path, PathBuf};

use super::index::Index;
use super::indexed_file::{COMPILER, IndexedFile};
use crate::coverage::Body;
use crate::system::{InputError, Result, files, paths};
use crate::workspace::Workspace;

/// The tests that ran a line.
#[non_exhaustive]
pub struct Who<'a> {
    /// The file's path in the repository.
    pub file: &'a str,
    /// The binary and the name of each test, in order.
    pub tests: Vec<(&'a str, &'a str)>,
    /// Whether a proc macro ran the line while the workspace was compiled.
    pub ran_in_compiler: bool,
    /// Whether the file has changed since the run, so that the line may now be another.
    pub has_changed: bool,
}

#[derive(Debug, thiserror::Error)]
enum WhoError {
    #[error("{} is not among the files that were measured", path.display())]
    UnknownFile { path: PathBuf },
    #[error("{file}:{line} has no code that is measured")]
    NoCodeOnLine {
        file: String,
        line: u32,
        has_changed: bool,
        nearest_line: Option<u32>,
    },
}

impl InputError for WhoError {
    fn help(&self) -> Option<String> {
        Some(match self {
            Self::UnknownFile { .. } => {
                "give the path of a source file of the workspace; if it is new, run `cargo cov --per-test` again"
                    .to_owned()
            }
            Self::NoCodeOnLine { has_changed: true, .. } => {
                "the file has changed since the run; run `cargo cov --affected` and ask again"
                    .to_owned()
            }
            Self::NoCodeOnLine { file, nearest_line: Some(nearest), .. } => {
                format!("try a line inside a function; the nearest is {file}:{nearest}")
            }
            Self::NoCodeOnLine { .. } => "try a file that has functions".to_owned(),
        })
    }
}

impl Index {
    /// Finds the tests that ran a line.
    ///
    /// `path` may be relative to the current folder, the repository or the workspace. Failing
    /// those, it may be the end of exactly one file's path.
    pub fn who(&self, workspace: &Workspace, path: &Path, line: u32) -> Result<Who<'_>> {
        let Some((key, file)) = self.find_file(workspace, path) else {
            let path = path.to_owned();
            return Err(WhoError::UnknownFile { path }.into());
        };
        let text_now = files::read_source(&workspace.repository.join(key));
        let has_changed = !text_now.is_ok_and(|text| text == file.source);
        if !file.bodies.iter().any(|body| has_line(body, line)) {
            return Err(WhoError::NoCodeOnLine {
                file: key.clone(),
                line,
                has_changed,
                nearest_line: nearest_measured_line(file, line),
            }
            .into());
        }

        let mut by_test = file.lines_by_test(|body| has_line(body, line));
        by_test.retain(|_, lines| lines.contains(&line));
        let mut tests: Vec<_> = by_test
            .keys()
            .filter_map(|&number| self.tests.get(number as usize))
            .map(|test| (test.id.binary.as_str(), test.id.name.as_str()))
            .collect();
        tests.sort_unstable();
        Ok(Who {
            file: key,
            tests,
            ran_in_compiler: by_test.contains_key(&COMPILER),
            has_changed,
        })
    }

    fn find_file(&self, workspace: &Workspace, path: &Path) -> Option<(&String, &IndexedFile)> {
        let current_folder = std::env::current_dir().unwrap_or_default();
        for base in [&current_folder, &workspace.repository, &workspace.root] {
            let key = workspace.relative(&paths::normalize(&base.join(path)));
            if let Some(found) = self.files.get_key_value(&key) {
                return Some(found);
            }
        }
        let files = self.files.iter();
        let mut ending = files.filter(|(key, _)| Path::new(key).ends_with(path));
        match (ending.next(), ending.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }
}

fn has_line(body: &Body, line: u32) -> bool {
    body.regions.iter().any(|span| span.lines().contains(&line))
}

fn nearest_measured_line(file: &IndexedFile, line: u32) -> Option<u32> {
    file.bodies
        .iter()
        .flat_map(|body| &body.regions)
        .flat_map(|span| [span.start.line, span.end.line])
        .min_by_key(|other| other.abs_diff(line))
}
