//! Fractions and percentages, in exact arithmetic.

use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// 100%, in hundredths of a percent.
const ALL_HUNDREDTHS: u64 = 10_000;

/// How many of some lines, functions, regions or branch arms ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ratio {
    pub(crate) covered: u64,
    pub(crate) total: u64,
}

impl Ratio {
    /// How many of these counts are above zero.
    pub(crate) fn of(counts: impl IntoIterator<Item = u64>) -> Self {
        let mut ratio = Self::default();
        for count in counts {
            ratio.covered += u64::from(count > 0);
            ratio.total += 1;
        }
        ratio
    }

    pub(crate) fn missed(self) -> u64 {
        self.total - self.covered
    }

    /// The ratio from 0 to 1, for formats that want a float.
    pub(crate) fn rate(self) -> f64 {
        self.covered as f64 / self.total.max(1) as f64
    }

    /// The ratio in hundredths of a percent, rounded down.
    pub(crate) fn hundredths(self) -> u64 {
        self.covered * ALL_HUNDREDTHS / self.total.max(1)
    }

    /// The ratio in percent, rounded down.
    pub(crate) fn whole_percent(self) -> u64 {
        self.hundredths() / 100
    }

    /// How many more must be covered to reach a floor.
    pub(crate) fn short_of(self, floor: Percent) -> u64 {
        let needed = (u128::from(self.total) * floor.0).div_ceil(100 * Percent::ONE);
        (needed as u64).saturating_sub(self.covered)
    }

    fn shown_hundredths(self) -> u64 {
        let doubled = self.covered * 2 * ALL_HUNDREDTHS / self.total.max(1);
        let nearest = doubled.div_ceil(2);
        if self.missed() > 0 {
            nearest.min(ALL_HUNDREDTHS - 1)
        } else {
            nearest
        }
    }

    /// The percentage as it is shown everywhere, unless that would seem to meet a floor which it
    /// misses. It then has four decimals, rounded down.
    pub(crate) fn shown_below(self, floor: Percent) -> String {
        if u128::from(self.shown_hundredths()) * Percent::ONE / 100 < floor.0 {
            return self.to_string();
        }
        let millionths = u128::from(self.covered) * 1_000_000 / u128::from(self.total.max(1));
        format!("{}.{:04}%", millionths / 10_000, millionths % 10_000)
    }

    /// The two numbers, as in `3/4`.
    pub(crate) fn fraction(self) -> String {
        format!("{}/{}", self.covered, self.total)
    }

    /// The percentage, or a dash where there is nothing to count.
    pub(crate) fn or_dash(self) -> String {
        if self.total == 0 {
            "-".to_owned()
        } else {
            self.to_string()
        }
    }
}

impl AddAssign for Ratio {
    fn add_assign(&mut self, other: Self) {
        self.covered += other.covered;
        self.total += other.total;
    }
}

impl Sum for Ratio {
    fn sum<I: Iterator<Item = Self>>(ratios: I) -> Self {
        let mut sum = Self::default();
        for ratio in ratios {
            sum += ratio;
        }
        sum
    }
}

/// Shows the percentage to the nearest hundredth, but never as 100% while something is missed.
impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hundredths = self.shown_hundredths();
        write!(f, "{}.{:02}%", hundredths / 100, hundredths % 100)
    }
}

/// A threshold from 0 to 100, exactly as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Percent(u128);

impl Percent {
    /// The number is held in fixed point, with this many decimals.
    const DECIMALS: usize = 16;
    /// One percent in that fixed point.
    const ONE: u128 = 10u128.pow(Self::DECIMALS as u32);

    pub(crate) fn whole(percent: u64) -> Self {
        Self(u128::from(percent) * Self::ONE)
    }

    /// Whether the fraction `part / whole` is more than this.
    pub(super) fn is_below(self, part: u128, whole: u128) -> bool {
        part.saturating_mul(100 * Self::ONE) > self.0.saturating_mul(whole)
    }

    /// Reads digits with an optional decimal point and percent sign.
    fn parse(text: &str) -> Option<Self> {
        let number = text.strip_suffix('%').unwrap_or(text);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let whole_is_digits = !whole.is_empty() && whole.bytes().all(|byte| byte.is_ascii_digit());
        if !whole_is_digits || fraction.len() > Self::DECIMALS {
            return None;
        }
        let scaled = format!("{whole}{fraction:0<width$}", width = Self::DECIMALS);
        scaled.parse().ok().map(Self)
    }
}

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Self::parse(text) {
            Some(percent) if percent <= Self::whole(100) => Ok(percent),
            _ => Err(format!("`{text}` is not a percentage from 0 to 100")),
        }
    }
}

impl<'de> Deserialize<'de> for Percent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The shortest text that reads back as this float is the text that was written.
        let text = f64::deserialize(deserializer)?.to_string();
        text.parse().map_err(D::Error::custom)
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = self.0 / Self::ONE;
        let fraction = self.0 % Self::ONE;
        let full = format!("{whole}.{fraction:0width$}", width = Self::DECIMALS);
        write!(f, "{}%", full.trim_end_matches('0').trim_end_matches('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_shown(covered: u64, total: u64, expected: &str) {
        assert_eq!(Ratio { covered, total }.to_string(), expected);
    }

    #[test]
    fn a_ratio_is_rounded_to_the_nearest_hundredth() {
        check_shown(5, 6, "83.33%");
        check_shown(2, 3, "66.67%");
    }

    #[test]
    fn a_missed_floor_never_looks_met() {
        let shown = |covered, total, floor: &str| {
            Ratio { covered, total }.shown_below(floor.parse().unwrap())
        };
        assert_eq!(shown(2, 3, "66.68"), "66.67%");
        assert_eq!(shown(2, 3, "66.67"), "66.6666%");
        assert_eq!(shown(79_999, 100_000, "80"), "79.9990%");
    }

    #[test]
    fn only_full_coverage_is_shown_as_100_percent() {
        check_shown(99_999, 100_000, "99.99%");
        check_shown(7, 7, "100.00%");
        check_shown(0, 0, "0.00%");
    }

    #[test]
    fn every_whole_percentage_meets_its_own_floor_and_misses_the_next() {
        for covered in 0..100 {
            let ratio = Ratio {
                covered,
                total: 100,
            };
            let just_above = format!("{covered}.000001").parse().unwrap();
            assert_eq!(ratio.short_of(covered.to_string().parse().unwrap()), 0);
            assert_eq!(ratio.short_of(just_above), 1);
        }
    }

    #[test]
    fn a_threshold_is_shown_as_it_was_written() {
        for text in ["0%", "80%", "99.95%", "100%"] {
            assert_eq!(text.parse::<Percent>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn thresholds_outside_the_range_are_refused() {
        for text in [
            "", "-1", "100.01", "NaN", "inf", "1e2", "+5", "5.-1", "80,5",
        ] {
            assert!(text.parse::<Percent>().is_err(), "{text}");
        }
    }
}
