//! lcov, in the form that both lcov 1 and lcov 2 read.

use std::io::{self, Write};

use lcov::Record;
use rayon::prelude::*;

use super::{Detail, capped};
use crate::coverage::{FileReport, Report};
use crate::system::text::one_line;

pub(super) fn write(report: &Report<'_>, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    let sections = report
        .files
        .par_iter()
        .map(|file| section(file, report.run.branches, detail));
    sections
        .collect::<io::Result<Vec<_>>>()?
        .iter()
        .try_for_each(|section| out.write_all(section))
}

fn section(file: &FileReport<'_>, branches: bool, detail: Detail) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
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
    let totals = file.totals();
    put(Record::SourceFile {
        path: one_line(&file.path).into_owned().into(),
    })?;
    for function in &file.functions {
        put(Record::FunctionName {
            name: one_line(&function.name).into(),
            start_line: function.line,
        })?;
    }
    for function in &file.functions {
        put(Record::FunctionData {
            name: one_line(&function.name).into(),
            count: capped(function.count),
        })?;
    }
    put(Record::FunctionsFound {
        found: totals.functions.total as u32,
    })?;
    put(Record::FunctionsHit {
        hit: totals.functions.covered as u32,
    })?;
    for (&[line, block, branch], &count) in &file.branch_arms {
        // A dash says that the condition itself was never reached.
        let reached = file
            .branch_arms
            .range([line, block, 0]..=[line, block, u32::MAX])
            .any(|(_, &count)| count > 0);
        put(Record::BranchData {
            line,
            block,
            branch,
            taken: reached.then_some(capped(count)),
        })?;
    }
    if branches {
        put(Record::BranchesFound {
            found: totals.branches.total as u32,
        })?;
        put(Record::BranchesHit {
            hit: totals.branches.covered as u32,
        })?;
    }
    for &(line, count) in &file.lines {
        put(Record::LineData {
            line,
            count: capped(count),
            checksum: None,
        })?;
    }
    put(Record::LinesFound {
        found: totals.lines.total as u32,
    })?;
    put(Record::LinesHit {
        hit: totals.lines.covered as u32,
    })?;
    put(Record::EndOfRecord)?;
    Ok(out)
}
