//! Codecov's own JSON: a count for each line, or a fraction for a line with branches or with regions
//! that did not run.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::numbers::capped;
use crate::coverage::{FileReport, Ratio, Report};
use crate::source::Span;

#[derive(Serialize)]
struct Export<'a> {
    /// The lines of each file, by its path and their numbers.
    coverage: BTreeMap<&'a str, BTreeMap<u32, Line>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Line {
    Count(u64),
    /// How many of the line's branch arms or regions ran, such as `1/2`.
    Fraction(String),
}

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let coverage = report
        .files
        .iter()
        .map(|file| (file.path.as_str(), lines(file)))
        .collect();
    serde_json::to_writer(&mut *out, &Export { coverage })?;
    writeln!(out)
}

fn lines(file: &FileReport<'_>) -> BTreeMap<u32, Line> {
    let mut lines = BTreeMap::new();
    for (&(number, count), regions) in file.lines.iter().zip(regions_by_line(file)) {
        lines.insert(number, line(count, file.branch_arms_on(number), regions));
    }
    lines
}

fn line(count: u64, arms: Ratio, regions: Ratio) -> Line {
    let is_partial = |ratio: Ratio| ratio.covered > 0 && ratio.missed() > 0;
    if count > 0 && is_partial(regions) && !is_partial(arms) {
        Line::Fraction(regions.fraction())
    } else if arms.covered > 0 {
        Line::Fraction(arms.fraction())
    } else {
        Line::Count(capped(count))
    }
}

/// For each of `file.lines`, how many of the regions that touch it ran.
fn regions_by_line(file: &FileReport<'_>) -> Vec<Ratio> {
    let mut has_run: BTreeMap<Span, bool> = BTreeMap::new();
    for function in &file.functions {
        for (&span, &count) in &function.regions {
            *has_run.entry(span).or_default() |= count > 0;
        }
    }

    // A region can be long, so it is noted only at its first line and after its last.
    let mut starting = vec![Ratio::default(); file.lines.len() + 1];
    let mut ended = starting.clone();
    for (span, has_run) in has_run {
        let region = Ratio::of([u64::from(has_run)]);
        let first = file.lines.partition_point(|it| it.0 < span.start.line);
        let after = file.lines.partition_point(|it| it.0 <= span.end.line);
        starting[first] += region;
        ended[after.max(first)] += region;
    }

    let mut open = Ratio::default();
    let mut by_line = Vec::new();
    for index in 0..file.lines.len() {
        open += starting[index];
        open.covered -= ended[index].covered;
        open.total -= ended[index].total;
        by_line.push(open);
    }
    by_line
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::FileRun;
    use crate::coverage::testing::{body, span};
    use crate::source::Exclusions;

    #[track_caller]
    fn check(regions: &[(Span, i64)], expected: &str) {
        let run = FileRun {
            bodies: vec![body("f", regions)],
            ..FileRun::default()
        };
        let file = FileReport::new("a.rs", &run, &Exclusions::default());
        assert_eq!(serde_json::to_string(&lines(&file)).unwrap(), expected);
    }

    #[test]
    fn only_a_line_that_ran_in_part_is_a_fraction() {
        let regions = [
            (span(1, 1, 2, 5), 3),
            (span(2, 6, 2, 9), 3),
            (span(2, 10, 3, 2), 0),
            (span(4, 1, 4, 2), 3),
        ];
        check(&regions, r#"{"1":3,"2":"2/3","3":0,"4":3}"#);
    }

    #[test]
    fn a_missed_line_within_a_region_that_ran_stays_a_miss() {
        let regions = [(span(1, 1, 4, 2), 1), (span(1, 9, 3, 2), 0)];
        check(&regions, r#"{"1":"1/2","2":0,"3":0,"4":1}"#);
    }
}
