//! Answers which tests ran a line, a range or a file, for `cargo cov who`.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::index::Index;
use super::indexed_file::{COMPILER, IndexedFile};
use crate::coverage::Body;
use crate::system::{InputError, Result};
use crate::workspace::Workspace;

/// The tests that ran a line, or any of several.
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
    #[error("{place} has no code that is measured")]
    NoCodeOnLine {
        file: String,
        place: String,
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
        self.who_in(workspace, path, Some(line..=line))
    }

    /// Like [`Self::who`], but finds the tests that ran any line of a range, or of the whole file.
    pub fn who_in(
        &self,
        workspace: &Workspace,
        path: &Path,
        lines: Option<RangeInclusive<u32>>,
    ) -> Result<Who<'_>> {
        let keys: Vec<_> = self.files.keys().map(String::as_str).collect();
        let Some(key) = workspace.find_file(path, &keys)? else {
            let path = path.to_owned();
            return Err(WhoError::UnknownFile { path }.into());
        };
        let file = &self.files[key];
        let has_changed = file.has_changed(key, workspace);
        let place = match &lines {
            None => key.to_owned(),
            Some(lines) if lines.start() == lines.end() => format!("{key}:{}", lines.start()),
            Some(lines) => format!("{key}:{}-{}", lines.start(), lines.end()),
        };
        let lines = lines.unwrap_or(1..=u32::MAX);
        if !file.bodies.iter().any(|body| has_any_line(body, &lines)) {
            return Err(WhoError::NoCodeOnLine {
                file: key.to_owned(),
                place,
                has_changed,
                nearest_line: nearest_measured_line(file, *lines.start()),
            }
            .into());
        }

        let mut by_test = file.lines_by_test(|body| has_any_line(body, &lines));
        by_test.retain(|_, ran| ran.iter().any(|line| lines.contains(line)));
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
}

fn has_any_line(body: &Body, lines: &RangeInclusive<u32>) -> bool {
    let mut spans = body.regions.iter();
    spans.any(|span| span.start.line <= *lines.end() && *lines.start() <= span.end.line)
}

fn nearest_measured_line(file: &IndexedFile, line: u32) -> Option<u32> {
    file.bodies
        .iter()
        .flat_map(|body| &body.regions)
        .flat_map(|span| [span.start.line, span.end.line])
        .min_by_key(|other| other.abs_diff(line))
}
