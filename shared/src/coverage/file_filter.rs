//! The rules that leave whole files out of a report.
//!
//! To add a rule, write a method for it and call that from [`FileFilter::excludes`].

use std::path::Path;

use regex::Regex;

use super::report_options::ReportOptions;
use super::run::FileRun;
use super::settings::Settings;
use crate::system::Result;

/// Decides which files of a run a report leaves out.
pub(super) struct FileFilter<'a> {
    repository: &'a Path,
    settings: &'a Settings,
    options: &'a ReportOptions,
    ignore_patterns: Vec<Regex>,
}

impl<'a> FileFilter<'a> {
    pub(super) fn new(
        repository: &'a Path,
        settings: &'a Settings,
        options: &'a ReportOptions,
    ) -> Result<Self> {
        Ok(Self {
            repository,
            settings,
            options,
            ignore_patterns: options.ignore_patterns()?,
        })
    }

    /// Whether any rule leaves out the file that has this path in the repository.
    pub(super) fn excludes(&self, path: &str, file: &FileRun) -> bool {
        self.is_ignored_by_flag(path)
            || self.is_excluded_by_manifest(path)
            || self.is_excluded_by_source(file)
    }

    /// Applies `--ignore-filename-regex`.
    fn is_ignored_by_flag(&self, path: &str) -> bool {
        // Patterns written for cargo-llvm-cov expect a `/` first. They are not given the absolute
        // path, because they must not match the folders above the checkout.
        self.ignore_patterns
            .iter()
            .any(|pattern| pattern.is_match(path) || pattern.is_match(&format!("/{path}")))
    }

    /// Applies `exclude` in the `cov` tables.
    fn is_excluded_by_manifest(&self, path: &str) -> bool {
        self.settings.excludes(&self.repository.join(path))
    }

    /// Leaves out test targets, test modules and marked modules, unless the report is raw.
    fn is_excluded_by_source(&self, file: &FileRun) -> bool {
        file.excluded && !self.options.raw
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::{settings, workspace_scope};

    fn excludes(options: &ReportOptions, path: &str, file: &FileRun) -> bool {
        let settings = settings([workspace_scope("exclude = ['generated']")]);
        let filter = FileFilter::new(Path::new("/repo"), &settings, options).unwrap();
        filter.excludes(path, file)
    }

    fn is_ignored_by(pattern: &str) -> bool {
        let options = ReportOptions {
            ignore_filename_regex: vec![pattern.to_owned()],
            ..ReportOptions::default()
        };
        excludes(&options, "src/lib.rs", &FileRun::default())
    }

    fn raw() -> ReportOptions {
        ReportOptions {
            raw: true,
            ..ReportOptions::default()
        }
    }

    #[test]
    fn a_regex_matches_with_or_without_a_leading_slash() {
        assert!(is_ignored_by("^src/"));
        assert!(is_ignored_by("/src/"));
    }

    #[test]
    fn a_regex_does_not_see_the_folders_above_the_repository() {
        assert!(!is_ignored_by("repo"));
    }

    #[test]
    fn only_a_raw_report_keeps_test_modules() {
        let file = FileRun {
            excluded: true,
            ..FileRun::default()
        };
        assert!(excludes(&ReportOptions::default(), "src/tests.rs", &file));
        assert!(!excludes(&raw(), "src/tests.rs", &file));
    }

    #[test]
    fn a_raw_report_still_obeys_the_manifest() {
        assert!(excludes(&raw(), "generated/a.rs", &FileRun::default()));
    }
}
