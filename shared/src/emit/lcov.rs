//! lcov, in the form that both lcov 1 and lcov 2 read.

use std::io::{self, Write};

use lcov::Record;
use rayon::prelude::*;

use super::detail::Detail;
use super::numbers::capped;
use crate::coverage::{FileReport, Report};
use crate::system::text::one_line;

pub(super) fn write(report: &Report<'_>, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    let sections: Vec<Vec<u8>> = report
        .files
        .par_iter()
        .map(|file| section(report, file, detail))
        .collect::<io::Result<_>>()?;
    for section in sections {
        out.write_all(&section)?;
    }
    Ok(())
}

/// The text of the records of one file.
fn section(report: &Report<'_>, file: &FileReport<'_>, detail: Detail) -> io::Result<Vec<u8>> {
    let totals = file.totals();
    let mut out = Vec::new();
    let path = one_line(&file.path).into_owned().into();
    writeln!(out, "{}", Record::SourceFile { path })?;

    if detail == Detail::Full {
        write_functions(file, &mut out)?;
    }
    let found = totals.functions.total as u32;
    let hit = totals.functions.covered as u32;
    writeln!(out, "{}", Record::FunctionsFound { found })?;
    writeln!(out, "{}", Record::FunctionsHit { hit })?;

    if detail == Detail::Full {
        write_branches(file, &mut out)?;
    }
    if report.run.branches {
        let found = totals.branches.total as u32;
        let hit = totals.branches.covered as u32;
        writeln!(out, "{}", Record::BranchesFound { found })?;
        writeln!(out, "{}", Record::BranchesHit { hit })?;
    }

    if detail == Detail::Full {
        write_lines(file, &mut out)?;
    }
    let found = totals.lines.total as u32;
    let hit = totals.lines.covered as u32;
    writeln!(out, "{}", Record::LinesFound { found })?;
    writeln!(out, "{}", Record::LinesHit { hit })?;

    writeln!(out, "{}", Record::EndOfRecord)?;
    Ok(out)
}

fn write_functions(file: &FileReport<'_>, out: &mut Vec<u8>) -> io::Result<()> {
    for function in &file.functions {
        let record = Record::FunctionName {
            name: one_line(&function.name).into(),
            start_line: function.line,
        };
        writeln!(out, "{record}")?;
    }
    for function in &file.functions {
        let record = Record::FunctionData {
            name: one_line(&function.name).into(),
            count: capped(function.count),
        };
        writeln!(out, "{record}")?;
    }
    Ok(())
}

fn write_branches(file: &FileReport<'_>, out: &mut Vec<u8>) -> io::Result<()> {
    for (&arm, &count) in &file.branch_arms {
        let record = Record::BranchData {
            line: arm.line,
            block: arm.block,
            branch: arm.arm,
            // `None` is written as a dash, which says that the condition was never reached.
            taken: file.branch_was_reached(arm).then_some(capped(count)),
        };
        writeln!(out, "{record}")?;
    }
    Ok(())
}

fn write_lines(file: &FileReport<'_>, out: &mut Vec<u8>) -> io::Result<()> {
    for &(line, count) in &file.lines {
        let record = Record::LineData {
            line,
            count: capped(count),
            checksum: None,
        };
        writeln!(out, "{record}")?;
    }
    Ok(())
}
