//! One threshold, and what to tell a user who has missed it.

use std::cmp::Reverse;
use std::fmt;

use super::baseline_gates::{Breach, check_drop, check_lost_lines};
use super::metric::Metric;
use super::ratio::{Percent, Ratio};
use super::report::Report;
use super::unmeasured::Gap;
use crate::system::text::{counted, one_line};

/// The most files that a failure names.
const NAMED_FILES: usize = 8;

/// The threshold of a gate.
#[derive(Clone, Copy)]
pub(super) enum Bound {
    /// At least this much must be covered.
    Floor(Percent),
    /// At most this many may be missed.
    Cap(u64),
    /// All changed code must have been measured.
    Measured,
    /// At most this many lines of the baseline may be lost.
    LostLines(u64),
    /// The lines may fall at most this many points below the baseline.
    Drop(Percent),
}

/// A threshold on one metric.
pub(super) struct Gate {
    pub(super) metric: Metric,
    pub(super) bound: Bound,
    /// A gate with no package applies to every file of the report.
    pub(super) package: Option<String>,
}

/// The figure of one file in a gate's metric.
pub(super) struct FileRatio<'a> {
    path: &'a str,
    pub(super) ratio: Ratio,
}

/// A gate that a report did not pass. It displays as the message for the user.
pub struct Failure {
    pub(crate) gate: String,
    pub(crate) figures: String,
    /// One line for each file. The files that would close the gap soonest come first.
    files: Vec<String>,
}

impl Gate {
    /// The name of the gate's flag, and its package if it has one.
    pub(super) fn name(&self) -> String {
        let key = self.metric.key();
        let flag = match self.bound {
            Bound::Floor(_) => format!("fail-under-{key}"),
            Bound::Cap(_) => format!("fail-uncovered-{key}"),
            Bound::Measured => "fail-unmeasured".to_owned(),
            Bound::LostLines(_) => "fail-lost-lines".to_owned(),
            Bound::Drop(_) => "fail-drop".to_owned(),
        };
        match &self.package {
            Some(package) => format!("{flag} of package {package}"),
            None => flag,
        }
    }

    pub(super) fn needs_baseline(&self) -> bool {
        matches!(self.bound, Bound::LostLines(_) | Bound::Drop(_))
    }

    /// The figures of the files that the gate applies to.
    pub(super) fn file_ratios<'a>(&self, report: &'a Report<'_>) -> Vec<FileRatio<'a>> {
        report
            .files
            .iter()
            .filter(|file| self.package.is_none() || file.package == self.package.as_deref())
            .map(|file| FileRatio {
                path: &file.path,
                ratio: self.metric.of(file.totals()),
            })
            .collect()
    }

    /// Returns a failure if the report does not pass.
    pub(super) fn check(&self, report: &Report<'_>) -> Option<Failure> {
        let files = self.file_ratios(report);
        let total: Ratio = files.iter().map(|file| file.ratio).sum();
        // A change that touches no code passes. For any other metric, nothing to count is a fault.
        let is_empty = files.is_empty() || (total.total == 0 && self.metric != Metric::Diff);
        let package = self.package.as_deref();
        match self.bound {
            Bound::Measured => self.check_measured(report),
            _ if is_empty => Some(self.nothing_measured(report)),
            Bound::LostLines(cap) => self.fail_if(check_lost_lines(report, package, cap)),
            Bound::Drop(limit) => self.fail_if(check_drop(report, package, limit)),
            Bound::Floor(floor) if self.metric == Metric::FileLines => {
                self.check_each_file(floor, files)
            }
            Bound::Floor(floor) => {
                let figures = format!("{} is below {floor}", self.figure(total, floor));
                self.fail_by(total.short_of(floor), &figures, files)
            }
            Bound::Cap(cap) => {
                let missed = total.missed();
                let noun = self.metric.noun();
                let figures = format!("{missed} {noun} are missed, and at most {cap} may be");
                self.fail_by(missed.saturating_sub(cap), &figures, files)
            }
        }
    }

    fn fail_if(&self, breach: Option<Breach>) -> Option<Failure> {
        breach.map(|Breach { figures, places }| Failure {
            gate: self.name(),
            figures,
            files: places,
        })
    }

    /// Fails if changed code was not measured, or if the run cannot say.
    fn check_measured(&self, report: &Report<'_>) -> Option<Failure> {
        let mut gaps = report.changed_gaps();
        gaps.retain(|gap| {
            self.package
                .as_deref()
                .is_none_or(|own| own == gap.file.package)
        });
        let surveyed = &report.run.provenance.unmeasured.packages;
        let figures = if surveyed.is_empty() {
            "lcov files and older saved runs do not record what was not measured; use --save"
                .to_owned()
        } else if gaps.is_empty() {
            return None;
        } else {
            let lines = gaps.iter().map(|gap| gap.lines).sum();
            format!("{} not measured", counted(lines, "changed line"))
        };
        Some(Failure {
            gate: self.name(),
            figures,
            files: gaps.iter().map(Gap::place).collect(),
        })
    }

    fn nothing_measured(&self, report: &Report<'_>) -> Failure {
        let mut figures = format!("no {} were measured", self.metric.noun());
        if self.metric == Metric::Branches && !report.run.branches {
            figures += "; measure them with --branch";
        }
        Failure {
            gate: self.name(),
            figures,
            files: Vec::new(),
        }
    }

    /// Fails if any file is below the floor, and lists the lowest first.
    fn check_each_file(&self, floor: Percent, mut files: Vec<FileRatio<'_>>) -> Option<Failure> {
        files.retain(|file| file.ratio.short_of(floor) > 0);
        if files.is_empty() {
            return None;
        }
        files.sort_by_key(|file| file.ratio.hundredths());
        let lines = files.iter().map(|&FileRatio { path, ratio }| {
            let gap = ratio.short_of(floor);
            format!("{path}: {}; cover {gap} more", self.figure(ratio, floor))
        });
        Some(Failure {
            gate: self.name(),
            figures: format!("{} below {floor}", counted(files.len(), "file")),
            files: lines.collect(),
        })
    }

    /// Fails if `gap` more must be covered, and lists the files that miss the most first.
    fn fail_by(&self, gap: u64, figures: &str, mut files: Vec<FileRatio<'_>>) -> Option<Failure> {
        if gap == 0 {
            return None;
        }
        files.retain(|file| file.ratio.missed() > 0);
        files.sort_by_key(|file| Reverse(file.ratio.missed()));
        let noun = self.metric.noun();
        let lines = files.iter().map(|FileRatio { path, ratio }| {
            let missed = ratio.missed();
            format!("{path}: {missed} of {} {noun} missed", ratio.total)
        });
        Some(Failure {
            gate: self.name(),
            figures: format!("{figures}; cover {gap} more"),
            files: lines.collect(),
        })
    }

    /// Shows a figure that misses a floor, with its counts.
    fn figure(&self, ratio: Ratio, floor: Percent) -> String {
        format!(
            "{} ({} {})",
            ratio.shown_below(floor),
            ratio.fraction(),
            self.metric.noun()
        )
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.gate, self.figures)?;
        for file in self.files.iter().take(NAMED_FILES) {
            write!(f, "\n  {}", one_line(file))?;
        }
        if self.files.len() > NAMED_FILES {
            write!(f, "\n  and {} more", self.files.len() - NAMED_FILES)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::{full_report, run_with_lines};

    fn gate(metric: Metric, bound: Bound) -> Gate {
        Gate {
            metric,
            bound,
            package: None,
        }
    }

    fn floor(metric: Metric, percent: u64) -> Gate {
        gate(metric, Bound::Floor(Percent::whole(percent)))
    }

    /// Checks a gate against three files that cover 2 of 3, 1 of 4 and 3 of 3 lines.
    fn check(gate: &Gate, expected: &[&str]) {
        let run = run_with_lines(&[
            ("a/x.rs", &[1, 1, 0]),
            ("b/y.rs", &[1, 0, 0, 0]),
            ("b/z.rs", &[1, 1, 1]),
        ]);
        let failure = gate.check(&full_report(&run));
        let message = failure.map_or(String::new(), |failure| failure.to_string());
        assert_eq!(message.lines().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_bound_that_is_met_exactly_passes() {
        check(&floor(Metric::Lines, 60), &[]);
        check(&floor(Metric::FileLines, 25), &[]);
        check(&gate(Metric::Lines, Bound::Cap(4)), &[]);
    }

    #[test]
    fn a_missed_floor_lists_the_files_that_miss_the_most_first() {
        check(
            &floor(Metric::Lines, 75),
            &[
                "fail-under-lines: 60.00% (6/10 lines) is below 75%; cover 2 more",
                "  b/y.rs: 3 of 4 lines missed",
                "  a/x.rs: 1 of 3 lines missed",
            ],
        );
    }

    #[test]
    fn a_cap_of_a_package_counts_only_its_files() {
        let cap = Gate {
            package: Some("b".to_owned()),
            ..gate(Metric::Lines, Bound::Cap(1))
        };
        check(
            &cap,
            &[
                "fail-uncovered-lines of package b: \
                 3 lines are missed, and at most 1 may be; cover 2 more",
                "  b/y.rs: 3 of 4 lines missed",
            ],
        );
    }

    #[test]
    fn a_floor_for_each_file_lists_the_lowest_first() {
        check(
            &floor(Metric::FileLines, 70),
            &[
                "fail-under-file-lines: 2 files below 70%",
                "  b/y.rs: 25.00% (1/4 lines); cover 2 more",
                "  a/x.rs: 66.67% (2/3 lines); cover 1 more",
            ],
        );
    }

    #[test]
    fn a_gate_with_nothing_to_count_fails() {
        check(
            &floor(Metric::Functions, 0),
            &["fail-under-functions: no functions were measured"],
        );
        check(
            &floor(Metric::Branches, 0),
            &["fail-under-branches: no branches were measured; measure them with --branch"],
        );
    }

    #[test]
    fn a_change_that_touches_no_code_passes() {
        check(&floor(Metric::Diff, 100), &[]);
    }

    #[test]
    fn a_long_list_of_files_is_cut_short() {
        let failure = Failure {
            gate: String::new(),
            figures: String::new(),
            files: vec!["a.rs".to_owned(); NAMED_FILES + 2],
        };
        let message = failure.to_string();
        assert_eq!(message.matches("a.rs").count(), NAMED_FILES);
        assert!(message.ends_with("\n  and 2 more"), "{message}");
    }
}
