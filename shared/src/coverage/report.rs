//! A run after exclusions, which is what every format shows and every gate checks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

use super::comment::{Judgement, Links};
use super::comparison::{Comparison, FileComparison};
use super::explanation::Explanation;
use super::file_filter::FileFilter;
use super::file_report::FileReport;
use super::file_rule::FileRule;
use super::report_options::ReportOptions;
use super::run::{FileRun, Run};
use super::settings::Settings;
use super::stale_files::StaleFiles;
use super::totals::Totals;
use super::unmeasured::{Gap, UnmeasuredFile, add_uncounted_bodies};
use super::watermarks::Watermarks;
use crate::source::Exclusions;
use crate::system::{Host, InputError, Result, paths};

/// The lines, functions, regions and branches of a [`Run`] that are left after exclusions.
pub struct Report<'a> {
    pub(crate) run: &'a Run,
    /// The packages of the run that the options leave.
    pub(crate) packages: BTreeSet<String>,
    /// The files that have a line left, ordered by their paths in the repository.
    pub(crate) files: Vec<FileReport<'a>>,
    /// The rule for every other file that the run knows.
    pub(crate) left_out: BTreeMap<&'a str, FileRule>,
    /// The files with code that was not measured, in the same order. Some are in `files` too.
    pub(crate) unmeasured: Vec<UnmeasuredFile<'a>>,
    /// Whether the table lists all of that code.
    pub(crate) lists_unmeasured: bool,
    /// The answers to `--explain`.
    pub(crate) explanations: Vec<Explanation>,
    /// The revision that changed lines are counted from, with `--diff`.
    pub(crate) diff_base: Option<String>,
    /// The files that have changed since the run, once it has been compared with the checkout.
    pub(crate) stale: StaleFiles,
    /// Whether lcov and JSON leave out the records of functions.
    pub(crate) skips_functions: bool,
    pub(crate) watermarks: Watermarks,
    /// What was lost and gained, with `--baseline`.
    pub(crate) comparison: Option<Comparison>,
    /// How the tests and the gates went, once the caller has said so.
    pub(crate) judgement: Judgement,
    /// Where a comment's links to the code lead.
    pub(crate) links: Links,
}

/// The comments that mark lines as left out do not pair up.
#[derive(Debug, thiserror::Error)]
#[error("{path}:{line}: {problem}")]
struct UnbalancedMarkers {
    path: String,
    line: u32,
    problem: String,
}

impl InputError for UnbalancedMarkers {}

impl<'a> Report<'a> {
    /// A report of exactly these files.
    pub(crate) fn of_files(run: &'a Run, files: Vec<FileReport<'a>>) -> Self {
        Self {
            run,
            packages: run.packages.clone(),
            files,
            left_out: BTreeMap::new(),
            unmeasured: Vec::new(),
            lists_unmeasured: false,
            explanations: Vec::new(),
            diff_base: None,
            stale: StaleFiles::new(),
            skips_functions: false,
            watermarks: Watermarks::default(),
            comparison: None,
            judgement: Judgement::default(),
            links: Links::default(),
        }
    }

    /// Applies every exclusion to a run. The result knows nothing of changed lines yet.
    pub(crate) fn without_diff(
        run: &'a Run,
        repository: &Path,
        settings: &Settings,
        options: &ReportOptions,
        host: &dyn Host,
    ) -> Result<Self> {
        let filter = FileFilter::new(repository, settings, options)?;
        let mut left_out = dropped_files(run, &filter);
        let mut kept = Vec::new();
        for (key, file) in &run.files {
            if let Some(rule) = filter.rule_for(key, file, run.provenance.left_out.get(key)) {
                left_out.insert(key, rule);
            } else {
                kept.push((key, file));
            }
        }
        let results: Vec<_> = kept
            .into_par_iter()
            .map(|(key, file)| report_file(key, file, settings, options, host))
            .collect();

        // The results are read in order, so that of several errors the same one is always told.
        let mut files = Vec::new();
        for result in results {
            let mut file = result?;
            if file.lines.is_empty() && file.uncounted.is_empty() {
                left_out.insert(file.key, FileRule::AllLinesExcluded);
                continue;
            }
            if options.absolute_paths {
                file.path = paths::with_slashes(&repository.join(file.key));
            }
            files.push(file);
        }
        warn_of_uncounted(&files, host);
        let mut unmeasured = unmeasured_files(run, &filter, repository, settings, options);
        for file in &files {
            add_uncounted_bodies(&mut unmeasured, file);
        }
        let mut packages = run.packages.clone();
        packages.retain(|name| options.reports_package(Some(name)));
        let report = Self {
            packages,
            skips_functions: options.skip_functions,
            watermarks: options.watermarks,
            left_out,
            unmeasured,
            lists_unmeasured: options.list_unmeasured,
            ..Self::of_files(run, files)
        };
        report.warn_of_left_out(host);
        Ok(report)
    }

    /// The code that changed and was not measured.
    pub(crate) fn changed_gaps(&self) -> Vec<Gap<'_>> {
        let files = self.unmeasured.iter().filter(|it| !it.changed.is_empty());
        files.flat_map(UnmeasuredFile::changed_gaps).collect()
    }

    /// What became of a file since the baseline. There is nothing if it is as it was.
    pub(crate) fn comparison_of(&self, file: &FileReport<'_>) -> Option<&FileComparison> {
        self.comparison.as_ref()?.files.get(file.key)
    }

    /// The files that differ from the baseline, in order.
    pub(crate) fn compared_files(&self) -> Vec<(&FileReport<'a>, &FileComparison)> {
        let files = self.files.iter();
        let compared = files.filter_map(|file| Some((file, self.comparison_of(file)?)));
        compared.collect()
    }

    pub(crate) fn totals(&self) -> Totals {
        self.files.iter().map(FileReport::totals).sum()
    }
}

/// What the run did not measure in the files that the user has not excluded.
fn unmeasured_files<'a>(
    run: &'a Run,
    filter: &FileFilter<'_>,
    repository: &Path,
    settings: &Settings,
    options: &ReportOptions,
) -> Vec<UnmeasuredFile<'a>> {
    let surveyed = run.provenance.unmeasured.files.par_iter();
    surveyed
        .filter(|(key, _)| filter.rule_for_path(key).is_none())
        .filter(|(_, surveyed)| options.reports_package(Some(&surveyed.package)))
        .filter_map(|(key, surveyed)| {
            let macros = settings.excluded_macros(Some(&surveyed.package));
            let mut file = UnmeasuredFile::new(run, key, surveyed, macros)?;
            if options.absolute_paths {
                file.path = paths::with_slashes(&repository.join(key));
            }
            Some(file)
        })
        .collect()
}

/// The rules for the files whose counts the run did not keep.
fn dropped_files<'a>(run: &'a Run, filter: &FileFilter<'_>) -> BTreeMap<&'a str, FileRule> {
    let mut dropped = BTreeMap::new();
    for (key, recorded) in &run.provenance.left_out {
        if run.files.contains_key(key) {
            continue;
        }
        // There is no doubt about a file that the user has excluded.
        let rule = match filter.rule_for_path(key) {
            Some(chosen) if recorded.is_doubt() => chosen,
            _ => recorded.clone(),
        };
        dropped.insert(key.as_str(), rule);
    }
    dropped
}

/// Names the functions whose bodies have no counts.
fn warn_of_uncounted(files: &[FileReport<'_>], host: &dyn Host) {
    const NAMED: usize = 10;
    let mut places = Vec::new();
    for file in files {
        for body in &file.uncounted {
            places.push(format!("{} ({}:{})", body.name, file.path, body.lines[0]));
        }
    }
    if places.is_empty() {
        return;
    }
    let mut names = places[..places.len().min(NAMED)].join(", ");
    if places.len() > NAMED {
        names.push_str(&format!(" and {} more", places.len() - NAMED));
    }
    host.warn(&format!(
        "not measured, because a macro wraps the body: {names}\n  help: such a body needs a build \
         with opt-level 0 and no sanitizer, for Linux on x86-64 or AArch64, and no COVSNAP_BLOCKS=0; \
         a function that is not async may need COVSNAP_BLOCKS=macros"
    ));
}

fn report_file<'a>(
    key: &'a str,
    file: &'a FileRun,
    settings: &Settings,
    options: &ReportOptions,
    host: &dyn Host,
) -> Result<FileReport<'a>> {
    let exclusions = if options.raw && !options.ignore_braces {
        Exclusions::default()
    } else {
        find_exclusions(key, file, settings, options, host)?
    };
    if options.raw {
        return Ok(FileReport::raw(key, file, &exclusions));
    }
    Ok(FileReport::new(key, file, &exclusions))
}

/// Finds the code within a file that is left out.
fn find_exclusions(
    path: &str,
    file: &FileRun,
    settings: &Settings,
    options: &ReportOptions,
    host: &dyn Host,
) -> Result<Exclusions, UnbalancedMarkers> {
    let mut exclusions = Exclusions::default();
    let Some(source) = file.tokens(path) else {
        return Ok(exclusions);
    };
    if let Some((line, fault)) = source.fault {
        host.warn(&format!(
            "{path}:{line} has {fault}, so test code there may be counted"
        ));
    }
    let package = file.package.as_deref();
    if !options.raw {
        let macros = settings.excluded_macros(package);
        exclusions = Exclusions::find(&source, macros).map_err(|unbalanced| UnbalancedMarkers {
            path: path.to_owned(),
            line: unbalanced.line,
            problem: unbalanced.problem.to_string(),
        })?;
    }
    if options.ignores_braces(settings, package) {
        exclusions.add_closing_lines(&source);
    }
    Ok(exclusions)
}
