//! The list of the formats that are one stream of text, and the function that writes each.

use std::io::{self, Write};

use super::detail::Detail;
use super::table::Table;
use super::{badge, cobertura, codecov, github, json, lcov, markdown, text};
use crate::coverage::Report;

/// A format that a report can be written in. HTML is many files, so it has a function of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// lcov, in the form that both lcov 1 and lcov 2 read.
    Lcov,
    /// lcov with only the totals of each file.
    LcovSummary,
    /// JSON in the schema of `llvm-cov export`.
    Json,
    /// The same JSON with only the totals.
    JsonSummary,
    /// The source, with the count of each line.
    Text,
    /// Cobertura XML.
    Cobertura,
    /// Codecov's own JSON.
    Codecov,
    /// A summary for a pull request or a job's page.
    Markdown,
    /// A badge as an SVG image.
    BadgeSvg,
    /// A badge as the JSON of a shields.io endpoint.
    BadgeJson,
    /// GitHub Actions' workflow commands, which mark the changed lines that did not run.
    GithubAnnotations,
    /// A summary for a terminal, with colours.
    Table(Table),
}

impl Format {
    /// Writes a report in this format.
    pub fn write(self, report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Lcov => lcov::write(report, Detail::Full, out),
            Self::LcovSummary => lcov::write(report, Detail::Summary, out),
            Self::Json => json::write(report, Detail::Full, out),
            Self::JsonSummary => json::write(report, Detail::Summary, out),
            Self::Text => text::write(report, out),
            Self::Cobertura => cobertura::write(report, out),
            Self::Codecov => codecov::write(report, out),
            Self::Markdown => markdown::write(report, out),
            Self::BadgeSvg => badge::write_svg(report, out),
            Self::BadgeJson => badge::write_json(report, out),
            Self::GithubAnnotations => github::write(report, out),
            Self::Table(table) => table.write(report, out),
        }
    }
}
