//! lcov, in the form that both lcov 1 and lcov 2 read.

use std::collections::{BTreeMap, BTreeSet};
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

    if !report.skips_functions {
        if detail == Detail::Full {
            write_functions(file, &mut out)?;
        }
        let found = totals.functions.total as u32;
        let hit = totals.functions.covered as u32;
        writeln!(out, "{}", Record::FunctionsFound { found })?;
        writeln!(out, "{}", Record::FunctionsHit { hit })?;
    }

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
    if file.branch_arms.is_empty() {
        return Ok(());
    }
    let places = BranchPlaces::new(file);
    let mut records = BTreeMap::new();
    for (&arm, &count) in &file.branch_arms {
        let moved = places
            .other_line(arm.line)
            .and_then(|line| arm.moved_to(line));
        // `None` is written as a dash, which says that the condition was never reached.
        let taken = file.branch_was_reached(arm).then_some(capped(count));
        records.insert(moved.unwrap_or(arm), taken);
    }
    for (arm, taken) in records {
        let record = Record::BranchData {
            line: arm.line,
            block: arm.block,
            branch: arm.arm,
            taken,
        };
        writeln!(out, "{record}")?;
    }
    Ok(())
}

/// The lines on which lcov 2 accepts a branch.
///
/// It demands that a line with branches ran exactly if one of them was taken. But `} else if a {`
/// runs when the block before it ends, though `a` is never evaluated. Both counts are right, so we
/// keep them and write such a branch on the nearest line that suits it.
struct BranchPlaces {
    /// The lines on which an arm was taken.
    evaluated: BTreeSet<u32>,
    /// The lines that ran.
    for_evaluated: BTreeSet<u32>,
    /// The lines that did not run, and those on which some other arm was taken.
    for_unevaluated: BTreeSet<u32>,
}

impl BranchPlaces {
    fn new(file: &FileReport<'_>) -> Self {
        let taken = file.branch_arms.iter().filter(|&(_, &count)| count > 0);
        let mut places = Self {
            evaluated: taken.map(|(arm, _)| arm.line).collect(),
            for_evaluated: BTreeSet::new(),
            for_unevaluated: BTreeSet::new(),
        };
        for &(line, count) in &file.lines {
            if count > 0 {
                places.for_evaluated.insert(line);
            }
            if count == 0 || places.evaluated.contains(&line) {
                places.for_unevaluated.insert(line);
            }
        }
        places
    }

    /// Where the branches of a line go. Returns `None` if they can stay, or if no line suits them.
    fn other_line(&self, line: u32) -> Option<u32> {
        let suitable = if self.evaluated.contains(&line) {
            &self.for_evaluated
        } else {
            &self.for_unevaluated
        };
        let after = suitable.range(line..).next();
        let before = suitable.range(..line).next_back();
        let candidates = after.into_iter().chain(before).copied();
        let nearest = candidates.min_by_key(|other| other.abs_diff(line))?;
        (nearest != line).then_some(nearest)
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::full_report;
    use crate::coverage::{Run, parse_lcov};

    /// Reads these records, and checks the branches that are written for them.
    #[track_caller]
    fn check(records: &str, expected: &str) {
        let lcov = format!("SF:a.rs {records} end_of_record").replace(' ', "\n");
        let mut run = Run::default();
        for section in parse_lcov(&lcov).unwrap() {
            run.add_imported(section.path, None, section.counts);
        }
        let mut out = Vec::new();
        write_branches(&full_report(&run).files[0], &mut out).unwrap();
        let written: Vec<_> = str::from_utf8(&out).unwrap().lines().collect();
        assert_eq!(written.join(" "), expected);
    }

    #[test]
    fn an_unevaluated_branch_moves_from_a_line_that_ran_to_the_nearest_miss() {
        check(
            "DA:1,0 DA:2,5 DA:3,0 BRDA:2,0,0,- BRDA:2,0,1,-",
            "BRDA:3,1000000200,0,- BRDA:3,1000000200,1,-",
        );
    }

    #[test]
    fn an_unevaluated_branch_can_join_an_evaluated_one() {
        check(
            "DA:1,5 DA:2,5 BRDA:1,0,0,5 BRDA:1,1,0,- BRDA:2,0,0,-",
            "BRDA:1,0,0,5 BRDA:1,1,0,- BRDA:1,1000000200,0,-",
        );
    }

    #[test]
    fn an_evaluated_branch_moves_from_a_miss_to_a_line_that_ran() {
        check("DA:1,5 DA:2,0 BRDA:2,0,0,5", "BRDA:1,1000000200,0,5");
    }

    #[test]
    fn a_branch_that_no_line_suits_is_kept() {
        check("DA:1,5 BRDA:1,0,0,-", "BRDA:1,0,0,-");
    }
}
