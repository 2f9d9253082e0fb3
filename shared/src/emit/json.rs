//! The schema of `llvm-cov export`. A function appears once, with the sum of its instantiations.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::detail::Detail;
use crate::coverage::{DecisionReport, FileReport, Function, Ratio, Report, Segment, Totals};
use crate::source::Span;

// These are LLVM's numbers for the kinds of region.
const CODE_REGION: u64 = 0;
const BRANCH_REGION: u64 = 4;
const DECISION_REGION: u64 = 5;

/// A region names files by their place in its function's `filenames`, which holds only one.
const FILE_ID: u64 = 0;

pub(super) fn write(report: &Report<'_>, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    let files = report.files.iter().map(|file| File::new(file, detail));
    let has_functions = detail == Detail::Full && !report.skips_functions;
    let data = Data {
        files: files.collect(),
        functions: has_functions.then(|| all_functions(report)),
        totals: Summary::new(report.totals()),
    };
    let export = Export {
        data: [data],
        r#type: "llvm.coverage.json.export",
        version: "2.0.1",
    };
    serde_json::to_writer(&mut *out, &export)?;
    writeln!(out)
}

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
    detail: Option<FileDetail<'a>>,
    summary: Summary,
}

impl<'a> File<'a> {
    fn new(file: &'a FileReport<'_>, detail: Detail) -> Self {
        Self {
            filename: &file.path,
            detail: (detail == Detail::Full).then(|| FileDetail::new(file)),
            summary: Summary::new(file.totals()),
        }
    }
}

#[derive(Serialize)]
struct FileDetail<'a> {
    branches: Vec<Region>,
    expansions: EmptyList,
    mcdc_records: Vec<McdcRecord>,
    #[serde(serialize_with = "serialize_segments")]
    segments: &'a [Segment],
}

impl<'a> FileDetail<'a> {
    fn new(file: &'a FileReport<'_>) -> Self {
        Self {
            branches: file.functions.iter().flat_map(branch_regions).collect(),
            expansions: [],
            mcdc_records: file.decisions().map(mcdc_record).collect(),
            segments: &file.segments,
        }
    }
}

/// A list that the schema requires, and that we have nothing for.
type EmptyList = [(); 0];

/// The schema writes each segment as a list of six values.
fn serialize_segments<S: Serializer>(segments: &[Segment], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(segments.iter().map(|segment| {
        let at = segment.at;
        let count = segment.count.unwrap_or(0);
        let has_count = segment.count.is_some();
        (
            at.line,
            at.column,
            count,
            has_count,
            segment.is_entry,
            segment.is_gap,
        )
    }))
}

#[derive(Serialize)]
struct ExportedFunction<'a> {
    name: &'a str,
    count: u64,
    filenames: [&'a str; 1],
    regions: Vec<Region>,
    branches: Vec<Region>,
    mcdc_records: Vec<McdcRecord>,
}

fn all_functions<'a>(report: &'a Report<'_>) -> Vec<ExportedFunction<'a>> {
    let mut functions = Vec::new();
    for file in &report.files {
        for function in &file.functions {
            functions.push(ExportedFunction {
                name: &function.name,
                count: function.count,
                filenames: [&file.path],
                regions: code_regions(function).collect(),
                branches: branch_regions(function).collect(),
                mcdc_records: function.decisions.iter().map(mcdc_record).collect(),
            });
        }
    }
    functions
}

/// The schema writes a region as a list of numbers: its span, its counts, its file, the file that
/// it expands and its kind.
type Region = Vec<u64>;

fn region(span: Span, counts: &[u64], kind: u64) -> Region {
    let Span { start, end } = span;
    let place = [start.line, start.column, end.line, end.column].map(u64::from);
    [&place, counts, &[FILE_ID, FILE_ID, kind]].concat()
}

fn code_regions(function: &Function) -> impl Iterator<Item = Region> {
    let regions = function.regions.iter();
    regions.map(|(&span, &count)| region(span, &[count], CODE_REGION))
}

fn branch_regions(function: &Function) -> impl Iterator<Item = Region> {
    let branches = function.all_branches();
    branches.map(|(span, _, arms)| region(span, &[arms.when_true, arms.when_false], BRANCH_REGION))
}

/// A decision's span, the file that it expands, its kind, and whether each condition is covered.
type McdcRecord = (u32, u32, u32, u32, u64, u64, Vec<bool>);

fn mcdc_record(decision: &DecisionReport) -> McdcRecord {
    let Span { start, end } = decision.span;
    let covered = decision.conditions.iter().map(|it| it.is_independent);
    (
        start.line,
        start.column,
        end.line,
        end.column,
        FILE_ID,
        DECISION_REGION,
        covered.collect(),
    )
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

impl Summary {
    fn new(totals: Totals) -> Self {
        Self {
            branches: Count::with_missed(totals.branches),
            functions: Count::new(totals.functions),
            instantiations: Count::new(totals.functions),
            lines: Count::new(totals.lines),
            mcdc: Count::with_missed(totals.mcdc),
            regions: Count::with_missed(totals.regions),
        }
    }
}

#[derive(Serialize)]
struct Count {
    count: u64,
    covered: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    notcovered: Option<u64>,
    percent: f64,
}

impl Count {
    fn new(ratio: Ratio) -> Self {
        Self {
            count: ratio.total,
            covered: ratio.covered,
            notcovered: None,
            percent: (ratio.covered * 100) as f64 / ratio.total.max(1) as f64,
        }
    }

    fn with_missed(ratio: Ratio) -> Self {
        Self {
            notcovered: Some(ratio.missed()),
            ..Self::new(ratio)
        }
    }
}
