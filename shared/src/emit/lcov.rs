//! lcov, in the form that both lcov 1 and lcov 2 read.

use std::io::{self, Write};

use lcov::Record;

use super::{Detail, capped};
use crate::coverage::Report;
use crate::text::one_line;

pub(super) fn write(report: &Report<'_>, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    let mut put = |record: Record| match record {
        Record::FunctionName { .. }
        | Record::FunctionData { .. }
        | Record::BranchData { .. }
        | Record::LineData { .. }
            if detail == Detail::Summary =>
        {
            Ok(())
        }
        _ => writeln!(out, "{record}"),
    };
    for file in &report.files {
        let totals = file.totals();
        put(Record::SourceFile { path: one_line(&file.path).into_owned().into() })?;
        for function in &file.functions {
            put(Record::FunctionName { name: one_line(&function.name).into(), start_line: function.line })?;
        }
        for function in &file.functions {
            put(Record::FunctionData { name: one_line(&function.name).into(), count: capped(function.count) })?;
        }
        put(Record::FunctionsFound { found: totals.functions.total as u32 })?;
        put(Record::FunctionsHit { hit: totals.functions.covered as u32 })?;
        for (&[line, block, branch], &count) in &file.ways {
            // A dash says that the condition itself was never reached.
            let reached = file.ways.range([line, block, 0]..=[line, block, u32::MAX]).any(|(_, &count)| count > 0);
            put(Record::BranchData { line, block, branch, taken: reached.then_some(capped(count)) })?;
        }
        if report.run.branches {
            put(Record::BranchesFound { found: totals.branches.total as u32 })?;
            put(Record::BranchesHit { hit: totals.branches.covered as u32 })?;
        }
        for &(line, count) in &file.lines {
            put(Record::LineData { line, count: capped(count), checksum: None })?;
        }
        put(Record::LinesFound { found: totals.lines.total as u32 })?;
        put(Record::LinesHit { hit: totals.lines.covered as u32 })?;
        put(Record::EndOfRecord)?;
    }
    Ok(())
}
