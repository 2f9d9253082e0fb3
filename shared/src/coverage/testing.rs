//! Short ways for unit tests to write runs, reports and settings.

use std::collections::BTreeSet;

use super::body::Body;
use super::file_report::FileReport;
use super::report::Report;
use super::run::Run;
use super::settings::{Scope, Settings};
use crate::source::{Exclusions, Position, Span};

/// The span from one line and column to another.
pub(crate) fn span(start_line: u32, start_column: u32, end_line: u32, end_column: u32) -> Span {
    Span {
        start: Position {
            line: start_line,
            column: start_column,
        },
        end: Position {
            line: end_line,
            column: end_column,
        },
    }
}

/// A body with these regions and their counts, and no branches.
pub(crate) fn body(name: &str, regions: &[(Span, i64)]) -> Body {
    Body {
        name: name.to_owned(),
        regions: regions.iter().map(|&(span, _)| span).collect(),
        branches: Vec::new(),
        details: Default::default(),
        counts: regions.iter().map(|&(_, count)| count).collect(),
    }
}

/// A run with each file's line counts, from line 1 on. A file's first folder names its package.
pub(crate) fn run_with_lines(files: &[(&str, &[u64])]) -> Run {
    let mut run = Run::default();
    for &(path, counts) in files {
        let file = run.files.entry(path.to_owned()).or_default();
        file.imported.lines = (1..).zip(counts.iter().copied()).collect();
        if let Some((package, _)) = path.split_once('/') {
            file.package = Some(package.to_owned());
            run.packages.insert(package.to_owned());
        }
    }
    run
}

/// The report of a run with nothing left out.
pub(crate) fn full_report(run: &Run) -> Report<'_> {
    let files = run
        .files
        .iter()
        .map(|(key, file)| FileReport::new(key, file, &Exclusions::default()));
    Report::of_files(run, files.collect())
}

/// The `cov` table of the workspace in `/repo`.
pub(crate) fn workspace_scope(toml: &str) -> Scope {
    Scope {
        manifest: "/repo/Cargo.toml".into(),
        package: None,
        table: toml_edit::de::from_str(toml).unwrap(),
    }
}

/// The `cov` table of a package, whose folder in `/repo` has the package's name.
pub(crate) fn package_scope(package: &str, toml: &str) -> Scope {
    Scope {
        manifest: format!("/repo/{package}/Cargo.toml").into(),
        package: Some(package.to_owned()),
        ..workspace_scope(toml)
    }
}

/// The settings of a workspace whose default packages are `a` and `b`.
pub(crate) fn settings(scopes: impl Into<Vec<Scope>>) -> Settings {
    let default_packages = BTreeSet::from(["a".to_owned(), "b".to_owned()]);
    Settings::new(scopes.into(), default_packages)
}
