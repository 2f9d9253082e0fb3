//! What a caller can choose about a report.

use regex::Regex;

use super::place::Place;
use super::settings::Settings;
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
    /// Whether the files in a package's `examples` folder count.
    pub include_examples: bool,
    /// The revision that changed lines are counted from.
    pub diff: Option<String>,
    /// Whether to leave out the lines that hold only closing brackets, whatever the settings say.
    pub ignore_braces: bool,
    /// The table says why each of these files or lines counts or does not.
    pub explain: Vec<Place>,
    /// Whether the table lists the code that was not measured, with the reasons.
    pub list_unmeasured: bool,
}

/// A pattern of `--ignore-filename-regex` is malformed.
#[derive(Debug, thiserror::Error)]
#[error("--ignore-filename-regex: {cause}")]
pub(crate) struct BadIgnorePattern {
    cause: regex::Error,
}

impl InputError for BadIgnorePattern {}

impl ReportOptions {
    /// Whether a package's lines of closing brackets are left out. A raw report obeys only the flag.
    pub(super) fn ignores_braces(&self, settings: &Settings, package: Option<&str>) -> bool {
        self.ignore_braces || (!self.raw && settings.ignores_braces(package))
    }

    /// Compiles `ignore_filename_regex`.
    pub(crate) fn ignore_patterns(&self) -> Result<Vec<Regex>, BadIgnorePattern> {
        self.ignore_filename_regex
            .iter()
            .map(|pattern| Regex::new(pattern).map_err(|cause| BadIgnorePattern { cause }))
            .collect()
    }
}
