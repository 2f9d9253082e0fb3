//! The figures that a gate can be set on.

use super::ratio::Ratio;
use super::totals::Totals;

/// What a gate counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Metric {
    Lines,
    Functions,
    Regions,
    Branches,
    /// The lines of each file on its own.
    FileLines,
    /// The changed lines.
    Diff,
}

impl Metric {
    /// The metric's key in the settings, which is also the end of its flag.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Lines => "lines",
            Self::Functions => "functions",
            Self::Regions => "regions",
            Self::Branches => "branches",
            Self::FileLines => "file-lines",
            Self::Diff => "diff",
        }
    }

    /// What a message calls the things that are counted.
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Lines | Self::FileLines => "lines",
            Self::Functions => "functions",
            Self::Regions => "regions",
            Self::Branches => "branches",
            Self::Diff => "changed lines",
        }
    }

    /// Picks this metric's figure out of some totals.
    pub(super) fn of(self, totals: Totals) -> Ratio {
        match self {
            Self::Lines | Self::FileLines => totals.lines,
            Self::Functions => totals.functions,
            Self::Regions => totals.regions,
            Self::Branches => totals.branches,
            Self::Diff => totals.changed,
        }
    }
}
