//! The two gates that hold a report against its baseline.

use std::cmp::Reverse;

use super::comparison::FileComparison;
use super::drift::Drift;
use super::file_report::FileReport;
use super::ratio::{Percent, Ratio};
use super::report::Report;
use crate::system::text::counted;

/// Why a gate is not passed.
pub(super) struct Breach {
    pub(super) figures: String,
    pub(super) places: Vec<String>,
}

/// Fails if more than `cap` lines are lost, or if that cannot be told.
pub(super) fn check_lost_lines(
    report: &Report<'_>,
    package: Option<&str>,
    cap: u64,
) -> Option<Breach> {
    if report.comparison.is_none() {
        return Some(no_baseline());
    }
    let mut lost = Vec::new();
    let mut unfollowed = Vec::new();
    for (file, compared) in files_of(report, package) {
        let lines = compared.surely_lost();
        lost.extend(lines.map(|line| format!("{}:{line}", file.path)));
        if compared.is_unfollowed {
            unfollowed.push(file.path.clone());
        }
    }
    if lost.len() as u64 > cap {
        let lines = counted(lost.len(), "line");
        return Some(Breach {
            figures: format!("{lines} lost, and at most {cap} may be"),
            places: lost,
        });
    }
    let files = counted(unfollowed.len(), "file");
    (!unfollowed.is_empty()).then(|| Breach {
        figures: format!("the lines of {files} cannot be followed; make the baseline with --save"),
        places: unfollowed,
    })
}

/// Fails if the lines fell by more than `limit` points. A lost line that varies counts as run.
pub(super) fn check_drop(
    report: &Report<'_>,
    package: Option<&str>,
    limit: Percent,
) -> Option<Breach> {
    let Some(comparison) = &report.comparison else {
        return Some(no_baseline());
    };
    let before = match package {
        Some(package) => *comparison.before_by_package.get(package)?,
        None => comparison.before,
    };
    let all = report.files.iter().filter(|file| is_in(file, package));
    let mut now: Ratio = all.map(|file| file.totals().lines).sum();
    let mut worse = Vec::new();
    let mut varying = 0;
    for (file, compared) in files_of(report, package) {
        varying += compared.lost.len() - compared.surely_lost().count();
        let missed_before = compared.before.map_or(0, Ratio::missed);
        let more = file.totals().lines.missed().saturating_sub(missed_before);
        if more > 0 {
            worse.push((Reverse(more), &file.path));
        }
    }
    now.covered += varying as u64;
    let drift = Drift::between(before, now).filter(|drift| drift.falls_more_than(limit))?;

    let mut figures = format!(
        "the lines fell {} points, from {before} ({}) to {now} ({}), and may fall {}",
        drift.points_past(limit),
        before.fraction(),
        now.fraction(),
        limit.to_string().trim_end_matches('%')
    );
    if varying > 0 {
        figures += "; the lost lines that vary count as run";
    }
    worse.sort_unstable();
    let places = worse
        .into_iter()
        .map(|(Reverse(more), path)| format!("{path}: {more} more missed"))
        .collect();
    Some(Breach { figures, places })
}

fn no_baseline() -> Breach {
    Breach {
        figures: "there is no baseline to compare with".to_owned(),
        places: Vec::new(),
    }
}

fn is_in(file: &FileReport<'_>, package: Option<&str>) -> bool {
    package.is_none() || file.package == package
}

fn files_of<'r, 'a>(
    report: &'r Report<'a>,
    package: Option<&str>,
) -> Vec<(&'r FileReport<'a>, &'r FileComparison)> {
    let mut files = report.compared_files();
    files.retain(|(file, _)| is_in(file, package));
    files
}
