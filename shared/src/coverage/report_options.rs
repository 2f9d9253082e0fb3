//! What a caller can choose about a report.

use regex::Regex;

use super::place::Place;
use super::settings::Settings;
use super::watermarks::Watermarks;
use crate::system::{InputError, spec_matches};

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
    /// If there are any, only the packages that these specs match are reported.
    pub packages: Vec<String>,
    /// The packages that these specs match are left out.
    pub exclude_packages: Vec<String>,
    /// Whether lcov and JSON leave out the records of functions.
    pub skip_functions: bool,
    /// Where the colours of the HTML report change.
    pub watermarks: Watermarks,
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

    /// Whether the report is about this package. A file of an lcov report may belong to none.
    pub(super) fn reports_package(&self, package: Option<&str>) -> bool {
        let is_among = |specs: &[String]| {
            package.is_some_and(|name| specs.iter().any(|spec| spec_matches(spec, name)))
        };
        (self.packages.is_empty() || is_among(&self.packages)) && !is_among(&self.exclude_packages)
    }

    /// Compiles `ignore_filename_regex`.
    pub(crate) fn ignore_patterns(&self) -> Result<Vec<Regex>, BadIgnorePattern> {
        self.ignore_filename_regex
            .iter()
            .map(|pattern| Regex::new(pattern).map_err(|cause| BadIgnorePattern { cause }))
            .collect()
    }
}
