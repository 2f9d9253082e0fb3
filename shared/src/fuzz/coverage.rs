//! The fuzz targets for saved runs, lcov files and the per-test index.

use std::io;

use super::input::resealed;
use crate::affected::Index;
use crate::coverage::{FileReport, FileRun, Report, Run, parse_lcov};
use crate::emit::{self, Format, Table};
use crate::source::{Exclusions, Source};

const FORMATS: [Format; 7] = [
    Format::Lcov,
    Format::Json,
    Format::Text,
    Format::Cobertura,
    Format::Codecov,
    Format::Markdown,
    Format::Table(Table { width: 80 }),
];

/// Reads a saved run, and reports on it.
pub(super) fn saved_run(bytes: &[u8]) -> Option<()> {
    let run = Run::from_bytes(&resealed(bytes)?).ok()?;
    merge_and_report(run)
}

/// Reads an lcov file, and reports on it.
pub(super) fn lcov(bytes: &[u8]) -> Option<()> {
    let mut run = Run {
        branches: true,
        ..Run::default()
    };
    for section in parse_lcov(&String::from_utf8_lossy(bytes)).ok()? {
        let file = FileRun {
            imported: section.counts,
            ..FileRun::default()
        };
        run.files.insert(section.path, file);
    }
    merge_and_report(run)
}

/// Reads a per-test index, and looks up the tests of every line.
pub(super) fn index(bytes: &[u8]) -> Option<()> {
    let index = Index::from_bytes(&resealed(bytes)?).ok()?;
    for (path, file) in &index.files {
        index.line_tests(path, Some(&file.source));
    }
    Some(())
}

/// Adds a run to itself, and writes the sum as HTML and in each of [`FORMATS`].
fn merge_and_report(mut run: Run) -> Option<()> {
    run.add(run.clone()).ok()?;
    let mut files = Vec::new();
    for (key, file) in &run.files {
        let source = Source::parse(file.source.as_deref().unwrap_or_default());
        if let Ok(exclusions) = Exclusions::find(&source, &[]) {
            files.push(FileReport::new(key, file, &exclusions));
        }
    }
    let report = Report::of_files(&run, files);
    emit::html(&report, None);
    for format in FORMATS {
        format.write(&report, &mut io::sink()).ok()?;
    }
    Some(())
}
