//! Thresholds, and what to tell a user who has missed one.

use std::fmt;

use super::settings::Scope;
use super::{Caps, FileReport, Floors, Percent, Ratio, Report, Settings, Totals};
use crate::system::Host;
use crate::system::text::one_line;

/// How many files a failure names.
const NAMED_FILES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    Lines,
    Functions,
    Regions,
    Branches,
    FileLines,
    Diff,
}

impl Measure {
    /// Its key in the settings, and the end of its flag.
    pub(super) fn key(self) -> &'static str {
        [
            "lines",
            "functions",
            "regions",
            "branches",
            "file-lines",
            "diff",
        ][self as usize]
    }

    fn things(self) -> &'static str {
        [
            "lines",
            "functions",
            "regions",
            "branches",
            "lines",
            "changed lines",
        ][self as usize]
    }

    pub(super) fn of(self, totals: Totals) -> Ratio {
        [
            totals.lines,
            totals.functions,
            totals.regions,
            totals.branches,
            totals.lines,
            totals.changed,
        ][self as usize]
    }
}

#[derive(Clone, Copy)]
pub(super) enum Bound {
    Floor(Percent),
    Cap(u64),
}

pub(super) struct Gate {
    pub(super) measure: Measure,
    pub(super) bound: Bound,
    /// `None` judges all that is reported.
    package: Option<String>,
}

impl Gate {
    fn all(floors: Floors, caps: Caps, package: Option<&String>) -> impl Iterator<Item = Self> {
        use Measure::{Branches, Diff, FileLines, Functions, Lines, Regions};
        let floors = [
            floors.lines,
            floors.functions,
            floors.regions,
            floors.branches,
            floors.file_lines,
            floors.diff,
        ];
        let floors = [Lines, Functions, Regions, Branches, FileLines, Diff]
            .into_iter()
            .zip(floors.map(|floor| floor.map(Bound::Floor)));
        let caps = [Lines, Functions, Regions]
            .into_iter()
            .zip([caps.lines, caps.functions, caps.regions].map(|cap| cap.map(Bound::Cap)));
        floors.chain(caps).filter_map(move |(measure, bound)| {
            Some(Self {
                measure,
                bound: bound?,
                package: package.cloned(),
            })
        })
    }

    /// Those of a table, unless it is for a package that was not measured.
    pub(super) fn of_scope(scope: &Scope, report: &Report<'_>) -> impl Iterator<Item = Self> {
        let applies = scope
            .package
            .as_ref()
            .is_none_or(|package| report.run.packages.contains(package));
        Self::all(
            scope.table.fail_under,
            scope.table.fail_uncovered,
            scope.package.as_ref(),
        )
        .filter(move |_| applies)
    }

    pub(super) fn files<'a>(&self, report: &'a Report<'a>) -> Vec<&'a FileReport<'a>> {
        report
            .files
            .iter()
            .filter(|file| self.package.is_none() || file.package == self.package.as_deref())
            .collect()
    }

    fn name(&self) -> String {
        let kind = if matches!(self.bound, Bound::Floor(_)) {
            "fail-under"
        } else {
            "fail-uncovered"
        };
        let package = self
            .package
            .as_ref()
            .map(|package| format!(" of package {package}"));
        format!(
            "{kind}-{}{}",
            self.measure.key(),
            package.unwrap_or_default()
        )
    }

    fn check(&self, report: &Report<'_>) -> Option<Failure> {
        let (files, things) = (self.files(report), self.measure.things());
        let mut shares: Vec<_> = files
            .iter()
            .map(|file| (&*file.path, self.measure.of(file.totals())))
            .collect();
        let whole: Ratio = shares.iter().map(|&(_, share)| share).sum();
        let fail = |figures: String, files: Vec<String>| {
            Some(Failure {
                gate: self.name(),
                figures,
                files,
            })
        };
        if files.is_empty() || whole.total == 0 && self.measure != Measure::Diff {
            let hint = if self.measure == Measure::Branches && !report.run.branches {
                "; measure them with --branch"
            } else {
                ""
            };
            return fail(format!("no {things} were measured{hint}"), Vec::new());
        }
        let (figures, gap) = match self.bound {
            Bound::Floor(floor) if self.measure == Measure::FileLines => {
                shares.retain(|(_, share)| share.short_of(floor) > 0);
                shares.sort_by_key(|(_, share)| share.hundredths());
                let line = |&(path, share): &(&str, Ratio)| {
                    format!(
                        "{path}: {}; cover {} more",
                        rounded_down(share, things),
                        share.short_of(floor)
                    )
                };
                let figures = format!(
                    "{} below {floor}",
                    crate::system::text::counted(shares.len(), "file")
                );
                return if shares.is_empty() {
                    None
                } else {
                    fail(figures, shares.iter().map(line).collect())
                };
            }
            Bound::Floor(floor) => (
                format!("{} is below {floor}", rounded_down(whole, things)),
                whole.short_of(floor),
            ),
            Bound::Cap(cap) => (
                format!(
                    "{} {things} are missed, and at most {cap} may be",
                    whole.missed()
                ),
                whole.missed().saturating_sub(cap),
            ),
        };
        shares.retain(|(_, share)| share.missed() > 0);
        shares.sort_by_key(|(_, share)| std::cmp::Reverse(share.missed()));
        let lines = shares.iter().map(|(path, share)| {
            format!(
                "{path}: {} of {} {things} missed",
                share.missed(),
                share.total
            )
        });
        if gap == 0 {
            None
        } else {
            fail(format!("{figures}; cover {gap} more"), lines.collect())
        }
    }
}

/// So that a figure that misses a floor never looks as if it met it.
fn rounded_down(share: Ratio, things: &str) -> String {
    format!(
        "{}.{:02}% ({}/{} {things})",
        share.hundredths() / 100,
        share.hundredths() % 100,
        share.covered,
        share.total
    )
}

pub struct Failure {
    gate: String,
    figures: String,
    /// Those that would close the gap soonest come first.
    files: Vec<String>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.gate, self.figures)?;
        self.files
            .iter()
            .take(NAMED_FILES)
            .try_for_each(|file| write!(f, "\n  {}", one_line(file)))?;
        match self.files.len().saturating_sub(NAMED_FILES) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more"),
        }
    }
}

impl Report<'_> {
    /// Judges the gates given as flags, which replace the workspace's of the same name, and the configured ones.
    pub fn failed_gates(
        &self,
        floors: Floors,
        caps: Caps,
        settings: &Settings,
        host: &dyn Host,
    ) -> Vec<Failure> {
        let mut gates: Vec<_> = Gate::all(floors, caps, None).collect();
        let mut configured: Vec<_> = settings
            .scopes
            .iter()
            .flat_map(|scope| Gate::of_scope(scope, self))
            .collect();
        configured.retain(|gate| gates.iter().all(|flag| flag.name() != gate.name()));
        configured.retain(|gate| gate.measure != Measure::Diff || self.diff_base.is_some());
        if self.run.partial && !configured.is_empty() {
            host.note("the gates in Cargo.toml are skipped, because not all tests were run");
        } else {
            gates.extend(configured);
        }
        gates.iter().filter_map(|gate| gate.check(self)).collect()
    }
}
