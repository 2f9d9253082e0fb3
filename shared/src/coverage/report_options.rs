//! What a caller can choose about a report.

use regex::Regex;

use crate::system::InputError;

/// The options of a report, whatever its format.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// Whether to keep the code that is otherwise left out within a file, such as tests.
    pub raw: bool,
    /// Whether to show absolute paths in place of paths in the repository.
    pub absolute_paths: bool,
    /// A file is left out if one of these matches its path in the repository.
    pub ignore_filename_regex: Vec<String>,
    /// The revision that changed lines are counted from.
    pub diff: Option<String>,
}

/// A pattern of `--ignore-filename-regex` is malformed.
#[derive(Debug, thiserror::Error)]
#[error("--ignore-filename-regex: {cause}")]
pub(crate) struct BadIgnorePattern {
    cause: regex::Error,
}

impl InputError for BadIgnorePattern {}

impl ReportOptions {
    /// Compiles `ignore_filename_regex`.
    pub(crate) fn ignore_patterns(&self) -> Result<Vec<Regex>, BadIgnorePattern> {
        self.ignore_filename_regex
            .iter()
            .map(|pattern| Regex::new(pattern).map_err(|cause| BadIgnorePattern { cause }))
            .collect()
    }
}
