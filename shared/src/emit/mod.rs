//! One file for each format: a report in, text out.

mod badge;
mod changed;
mod cobertura;
mod codecov;
mod github;
mod html;
mod json;
mod lcov;
mod markdown;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::io::{self, Write};
use std::ops::RangeInclusive;

pub use html::html;
pub use table::Table;

use crate::coverage::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Lcov,
    /// Only each file's totals.
    LcovSummary,
    /// The schema of `llvm-cov export`.
    Json,
    JsonSummary,
    /// Annotated source.
    Text,
    Cobertura,
    Codecov,
    Markdown,
    BadgeSvg,
    /// For a shields.io endpoint.
    BadgeJson,
    /// Workflow commands that mark the missed changed lines.
    GithubAnnotations,
    /// For a terminal, with colours.
    Table(Table),
}

impl Format {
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
            Self::BadgeSvg => badge::svg(report.totals().lines, out),
            Self::BadgeJson => badge::endpoint(report.totals().lines, out),
            Self::GithubAnnotations => github::write(report, out),
            Self::Table(table) => table.write(report, out),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Full,
    Summary,
}

/// Many readers hold a count in 32 signed bits.
fn capped(count: u64) -> u64 {
    count.min(i32::MAX as u64)
}

/// `3, 7-9`, with as many ranges as fit in `room`, and then how many more there are.
pub fn line_ranges(ranges: &[RangeInclusive<u32>], room: usize) -> String {
    let mut text = String::new();
    for (index, range) in ranges.iter().enumerate() {
        let next = if range.start() == range.end() {
            range.start().to_string()
        } else {
            format!("{}-{}", range.start(), range.end())
        };
        let more = format!(" +{} more", ranges.len() - index);
        let reserved = if index + 1 == ranges.len() {
            0
        } else {
            more.len()
        };
        if index > 0 && text.len() + ", ".len() + next.len() + reserved > room {
            return text + &more;
        }
        text += if index > 0 { ", " } else { "" };
        text += &next;
    }
    text
}

/// A count in at most five characters.
fn short_count(count: u64) -> String {
    if count < 100_000 {
        return count.to_string();
    }
    let power = count.ilog10() / 3;
    let scaled = count as f64 / 1000f64.powi(power as i32);
    format!(
        "{scaled:.*}{}",
        usize::from(scaled < 99.9),
        char::from(b" kMGTPE"[power as usize])
    )
}

#[derive(Clone, Copy)]
enum Grade {
    Poor,
    Fair,
    Good,
}

impl Grade {
    fn of(share: crate::coverage::Ratio) -> Self {
        match share.hundredths() {
            8000.. => Self::Good,
            5000.. => Self::Fair,
            _ => Self::Poor,
        }
    }
}
