//! The schema of `llvm-cov export`. A function appears once, with the sum of its instantiations.

use std::io::{self, Write};

use serde::Serialize;

use super::Detail;
use crate::coverage::{FileReport, Function, Ratio, Report, Totals};
use crate::source::Span;

#[derive(Serialize)]
struct Export<'a> {
    data: [Data<'a>; 1],
    r#type: &'static str,
    version: &'static str,
}

#[derive(Serialize)]
struct Data<'a> {
    files: Vec<File<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    functions: Option<Vec<ExportedFunction<'a>>>,
    totals: Summary,
}

#[derive(Serialize)]
struct File<'a> {
    filename: &'a str,
    #[serde(flatten)]
    detail: Option<FileDetail>,
    summary: Summary,
}

#[derive(Serialize)]
struct FileDetail {
    branches: Vec<Vec<u64>>,
    expansions: [(); 0],
    mcdc_records: [(); 0],
    /// Line, column, count, and whether it has a count, starts a region and is a gap.
    segments: Vec<(u32, u32, u64, bool, bool, bool)>,
}

#[derive(Serialize)]
struct ExportedFunction<'a> {
    name: &'a str,
    count: u64,
    filenames: [&'a str; 1],
    regions: Vec<Vec<u64>>,
    branches: Vec<Vec<u64>>,
    mcdc_records: [(); 0],
}

#[derive(Serialize)]
struct Summary {
    branches: Count,
    functions: Count,
    instantiations: Count,
    lines: Count,
    mcdc: Count,
    regions: Count,
}

#[derive(Serialize)]
struct Count {
    count: u64,
    covered: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    notcovered: Option<u64>,
    percent: f64,
}

pub(super) fn write(report: &Report<'_>, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    let full = detail == Detail::Full;
    let files = report.files.iter().map(|file| File {
        filename: &file.path,
        detail: full.then(|| file_detail(file)),
        summary: summary(file.totals()),
    });
    let functions = report.files.iter().flat_map(|file| {
        file.functions.iter().map(|function| ExportedFunction {
            name: &function.name,
            count: function.count,
            filenames: [&file.path],
            regions: function
                .regions
                .iter()
                .map(|(&span, &count)| region(span, &[count], CODE))
                .collect(),
            branches: branches(function).collect(),
            mcdc_records: [],
        })
    });
    let data = Data {
        files: files.collect(),
        functions: full.then(|| functions.collect()),
        totals: summary(report.totals()),
    };
    serde_json::to_writer(
        &mut *out,
        &Export {
            data: [data],
            r#type: "llvm.coverage.json.export",
            version: "2.0.1",
        },
    )?;
    writeln!(out)
}

fn file_detail(file: &FileReport<'_>) -> FileDetail {
    let segments = file.segments.iter().map(|s| {
        (
            s.at.line,
            s.at.column,
            s.count.unwrap_or(0),
            s.count.is_some(),
            s.is_entry,
            false,
        )
    });
    FileDetail {
        branches: file.functions.iter().flat_map(branches).collect(),
        expansions: [],
        mcdc_records: [],
        segments: segments.collect(),
    }
}

const CODE: u64 = 0;
const BRANCH: u64 = 4;

fn branches(function: &Function) -> impl Iterator<Item = Vec<u64>> {
    function
        .branches
        .iter()
        .map(|(&span, counts)| region(span, counts, BRANCH))
}

/// The two zeros are the file and the expanded file.
fn region(span: Span, counts: &[u64], kind: u64) -> Vec<u64> {
    [
        &[
            span.start.line,
            span.start.column,
            span.end.line,
            span.end.column,
        ]
        .map(u64::from),
        counts,
        &[0, 0, kind],
    ]
    .concat()
}

fn summary(totals: Totals) -> Summary {
    let plain = |share: Ratio| Count {
        count: share.total,
        covered: share.covered,
        notcovered: None,
        percent: (share.covered * 100) as f64 / share.total.max(1) as f64,
    };
    let with_missed = |share: Ratio| Count {
        notcovered: Some(share.missed()),
        ..plain(share)
    };
    Summary {
        branches: with_missed(totals.branches),
        functions: plain(totals.functions),
        instantiations: plain(totals.functions),
        lines: plain(totals.lines),
        mcdc: with_missed(Ratio::default()),
        regions: with_missed(totals.regions),
    }
}
