//! The figures that sum up a file, or several.

use std::iter::Sum;

use super::ratio::Ratio;

/// How much of each kind of thing ran.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) lines: Ratio,
    pub(crate) functions: Ratio,
    pub(crate) regions: Ratio,
    /// Each arm of a branch counts on its own.
    pub(crate) branches: Ratio,
    /// The conditions that were shown to change their decision's outcome. Only `--mcdc` gives any.
    pub(crate) mcdc: Ratio,
    /// The changed lines that hold code. There are none without `--diff`.
    pub(crate) changed: Ratio,
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.lines += part.lines;
            sum.functions += part.functions;
            sum.regions += part.regions;
            sum.branches += part.branches;
            sum.mcdc += part.mcdc;
            sum.changed += part.changed;
        }
        sum
    }
}
