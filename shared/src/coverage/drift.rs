//! How far a percentage has moved, in exact arithmetic.

use std::cmp::Ordering;

use super::ratio::{Percent, Ratio};

/// The difference between two ratios.
#[derive(Clone, Copy)]
pub(crate) struct Drift {
    /// How the later ratio compares with the earlier.
    pub(crate) direction: Ordering,
    /// The size of the difference is `part / whole`.
    part: u128,
    whole: u128,
}

impl Drift {
    /// There is none unless both ratios have something to count.
    pub(crate) fn between(before: Ratio, now: Ratio) -> Option<Self> {
        let whole = u128::from(before.total) * u128::from(now.total);
        let earlier = u128::from(before.covered) * u128::from(now.total);
        let later = u128::from(now.covered) * u128::from(before.total);
        (whole > 0).then(|| Self {
            direction: later.cmp(&earlier),
            part: later.abs_diff(earlier),
            whole,
        })
    }

    pub(super) fn falls_more_than(self, limit: Percent) -> bool {
        self.direction == Ordering::Less && limit.is_below(self.part, self.whole)
    }

    fn nearest_hundredths(self) -> u128 {
        (self.part * 20_000 / self.whole).div_ceil(2)
    }

    /// The size in points, as in `16.67`. One that would show as zero has four decimals.
    pub(crate) fn points(self) -> String {
        match self.nearest_hundredths() {
            0 if self.part > 0 => self.fine_points(),
            hundredths => format!("{}.{:02}", hundredths / 100, hundredths % 100),
        }
    }

    /// The size with four decimals, rounded up.
    fn fine_points(self) -> String {
        let units = (self.part * 1_000_000).div_ceil(self.whole);
        format!("{}.{:04}", units / 10_000, units % 10_000)
    }

    /// The size of a fall that is past a limit, with the decimals that it takes to see that.
    pub(super) fn points_past(self, limit: Percent) -> String {
        if limit.is_below(self.nearest_hundredths(), 10_000) {
            self.points()
        } else {
            self.fine_points()
        }
    }

    /// The points with their sign, as in `-16.67`.
    pub(crate) fn signed(self) -> String {
        let sign = match self.direction {
            Ordering::Less => "-",
            Ordering::Equal => "",
            Ordering::Greater => "+",
        };
        format!("{sign}{}", self.points())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drift(before: u64, now: u64, total: u64) -> Drift {
        let ratio = |covered| Ratio { covered, total };
        Drift::between(ratio(before), ratio(now)).unwrap()
    }

    fn percent(text: &str) -> Percent {
        text.parse().unwrap()
    }

    #[test]
    fn only_no_difference_is_shown_as_zero() {
        assert_eq!(drift(5, 4, 6).signed(), "-16.67");
        assert_eq!(drift(4, 4, 6).signed(), "0.00");
        assert_eq!(drift(4, 5, 100_000).signed(), "+0.0010");
    }

    #[test]
    fn a_fall_of_exactly_the_limit_is_within_it() {
        assert!(!drift(8, 7, 10).falls_more_than(percent("10")));
        assert!(drift(8, 7, 10).falls_more_than(percent("9.9999")));
        assert!(!drift(7, 8, 10).falls_more_than(percent("0")));
    }

    #[test]
    fn a_fall_past_its_limit_never_looks_within_it() {
        assert_eq!(drift(2, 1, 3).points_past(percent("33")), "33.33");
        assert_eq!(drift(2, 1, 3).points_past(percent("33.33")), "33.3334");
    }
}
