//! The rules that leave whole files out of a report.
//!
//! To add a rule, give it a variant of [`FileRule`], and return that from [`FileFilter::rule_for`].

use std::path::Path;

use regex::Regex;

use super::file_rule::FileRule;
use super::report_options::ReportOptions;
use super::run::FileRun;
use super::settings::Settings;
use crate::system::Result;

/// Decides which files of a run a report leaves out.
pub(crate) struct FileFilter<'a> {
    repository: &'a Path,
    settings: &'a Settings,
    options: &'a ReportOptions,
    ignore_patterns: Vec<Regex>,
}

impl<'a> FileFilter<'a> {
    pub(crate) fn new(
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

    /// The rule that leaves out the file with this path in the repository, if any does.
    ///
    /// `recorded` is what the run's provenance says of the file.
    pub(super) fn rule_for(
        &self,
        path: &str,
        file: &FileRun,
        recorded: Option<&FileRule>,
    ) -> Option<FileRule> {
        if !self.options.reports_package(file.package.as_deref()) {
            return Some(FileRule::PackageNotReported);
        }
        self.rule_for_path(path)
            .or_else(|| self.module_rule(file, recorded))
    }

    /// Applies `--ignore-filename-regex`, and `exclude` in the `cov` tables.
    pub(crate) fn rule_for_path(&self, path: &str) -> Option<FileRule> {
        self.regex_rule(path)
            .or_else(|| self.settings.exclude_rule(self.repository, path))
    }

    fn regex_rule(&self, path: &str) -> Option<FileRule> {
        // Patterns written for cargo-llvm-cov expect a `/` first. They are not given the absolute
        // path, because they must not match the folders above the checkout.
        let pattern = self
            .ignore_patterns
            .iter()
            .find(|pattern| pattern.is_match(path) || pattern.is_match(&format!("/{path}")))?;
        let pattern = pattern.to_string();
        Some(FileRule::IgnoreRegex { pattern })
    }

    /// Leaves out test targets, test modules and marked modules, unless the report is raw, and
    /// examples, unless they are asked for.
    fn module_rule(&self, file: &FileRun, recorded: Option<&FileRule>) -> Option<FileRule> {
        if file.excluded && recorded == Some(&FileRule::ExamplesFolder) {
            return (!self.options.include_examples).then_some(FileRule::ExamplesFolder);
        }
        if !file.excluded || self.options.raw {
            return None;
        }
        match recorded {
            Some(
                rule @ (FileRule::OutsideProduct | FileRule::TestModule | FileRule::MarkedModule),
            ) => Some(rule.clone()),
            _ => Some(FileRule::ExcludedModule),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::{settings, workspace_scope};

    fn excludes(options: &ReportOptions, path: &str, file: &FileRun) -> bool {
        let settings = settings([workspace_scope("exclude = ['generated']")]);
        let filter = FileFilter::new(Path::new("/repo"), &settings, options).unwrap();
        filter.rule_for(path, file, None).is_some()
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
