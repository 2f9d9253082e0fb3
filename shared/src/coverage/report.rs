//! A run after exclusions, which is what every format shows and every gate checks.

use std::path::Path;

use rayon::prelude::*;

use super::file_filter::FileFilter;
use super::file_report::FileReport;
use super::report_options::ReportOptions;
use super::run::{FileRun, Run};
use super::settings::Settings;
use super::totals::Totals;
use crate::source::{Exclusions, Source};
use crate::system::{Host, InputError, Result};

/// The lines, functions, regions and branches of a [`Run`] that are left after exclusions.
pub struct Report<'a> {
    pub(crate) run: &'a Run,
    /// The files that have a line left, ordered by their paths in the repository.
    pub(crate) files: Vec<FileReport<'a>>,
    /// The revision that changed lines are counted from, with `--diff`.
    pub(crate) diff_base: Option<String>,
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
    /// Applies every exclusion to a run. The result knows nothing of changed lines yet.
    pub(crate) fn without_diff(
        run: &'a Run,
        repository: &Path,
        settings: &Settings,
        options: &ReportOptions,
        host: &dyn Host,
    ) -> Result<Self> {
        let filter = FileFilter::new(repository, settings, options)?;
        let results: Vec<_> = run
            .files
            .par_iter()
            .filter(|(key, file)| !filter.excludes(key, file))
            .map(|(key, file)| report_file(key, file, settings, options, host))
            .collect();

        // The results are read in order, so that of several errors the same one is always told.
        let mut files = Vec::new();
        for result in results {
            let mut file = result?;
            if file.lines.is_empty() {
                continue;
            }
            if options.absolute_paths {
                file.path = repository.join(file.key).to_string_lossy().into_owned();
            }
            files.push(file);
        }
        Ok(Self {
            run,
            files,
            diff_base: None,
        })
    }

    pub(crate) fn totals(&self) -> Totals {
        self.files.iter().map(FileReport::totals).sum()
    }
}

fn report_file<'a>(
    key: &'a str,
    file: &'a FileRun,
    settings: &Settings,
    options: &ReportOptions,
    host: &dyn Host,
) -> Result<FileReport<'a>> {
    let exclusions = if options.raw {
        Exclusions::default()
    } else {
        find_exclusions(key, file, settings, host)?
    };
    Ok(FileReport::new(key, file, &exclusions))
}

/// Finds the code within a file that is left out.
fn find_exclusions(
    path: &str,
    file: &FileRun,
    settings: &Settings,
    host: &dyn Host,
) -> Result<Exclusions, UnbalancedMarkers> {
    // An lcov file can bring in files of other languages.
    let is_rust = path.ends_with(".rs") || !file.bodies.is_empty();
    let source = match &file.source {
        Some(text) if is_rust => Source::parse(text),
        _ => return Ok(Exclusions::default()),
    };
    if let Some((line, fault)) = source.fault {
        host.warn(&format!(
            "{path}:{line} has {fault}, so test code there may be counted"
        ));
    }
    let macros = settings.excluded_macros(file.package.as_deref());
    Exclusions::find(&source, macros).map_err(|unbalanced| UnbalancedMarkers {
        path: path.to_owned(),
        line: unbalanced.line,
        problem: unbalanced.problem.to_string(),
    })
}
