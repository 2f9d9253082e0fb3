//! Fractions and percentages, in exact arithmetic.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ratio {
    pub(crate) covered: u64,
    pub(crate) total: u64,
}

impl Ratio {
    /// Of some counts, those above zero.
    pub(crate) fn of(counts: impl IntoIterator<Item = u64>) -> Self {
        counts
            .into_iter()
            .map(|count| Self {
                covered: u64::from(count > 0),
                total: 1,
            })
            .sum()
    }

    pub(crate) fn missed(self) -> u64 {
        self.total - self.covered
    }

    /// From 0 to 1, for formats that want a float.
    pub(crate) fn rate(self) -> f64 {
        self.covered as f64 / self.total.max(1) as f64
    }

    /// Rounded down.
    pub(crate) fn hundredths(self) -> u64 {
        self.covered * 10_000 / self.total.max(1)
    }

    /// How many more must be covered to reach a floor.
    pub(crate) fn short_of(self, floor: Percent) -> u64 {
        ((u128::from(self.total) * floor.0).div_ceil(100 * Percent::ONE) as u64)
            .saturating_sub(self.covered)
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

impl std::iter::Sum for Ratio {
    fn sum<I: Iterator<Item = Self>>(shares: I) -> Self {
        shares.fold(Self::default(), |sum, next| Self {
            covered: sum.covered + next.covered,
            total: sum.total + next.total,
        })
    }
}

/// To the nearest hundredth, but never 100% while something is missed.
impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nearest = (self.covered * 20_000 / self.total.max(1)).div_ceil(2);
        let shown = if self.missed() > 0 {
            nearest.min(9_999)
        } else {
            nearest
        };
        write!(f, "{}.{:02}%", shown / 100, shown % 100)
    }
}

/// A threshold from 0 to 100, exactly as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Percent(u128);

impl Percent {
    const DECIMALS: usize = 16;
    const ONE: u128 = 10u128.pow(Self::DECIMALS as u32);

    pub(crate) fn whole(percent: u64) -> Self {
        Self(u128::from(percent) * Self::ONE)
    }
}

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.strip_suffix('%').unwrap_or(text);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let is_plain = !whole.is_empty()
            && fraction.len() <= Self::DECIMALS
            && whole.bytes().all(|byte| byte.is_ascii_digit());
        let scaled = format!("{whole}{fraction:0<width$}", width = Self::DECIMALS)
            .parse()
            .ok()
            .map(Self);
        scaled
            .filter(|&percent| is_plain && percent <= Self::whole(100))
            .ok_or_else(|| format!("`{text}` is not a percentage from 0 to 100"))
    }
}

impl<'de> Deserialize<'de> for Percent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The shortest text that reads back as this float is the text that was written.
        f64::deserialize(deserializer)?
            .to_string()
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let full = format!(
            "{}.{:0width$}",
            self.0 / Self::ONE,
            self.0 % Self::ONE,
            width = Self::DECIMALS
        );
        write!(f, "{}%", full.trim_end_matches('0').trim_end_matches('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_round_to_the_nearest_but_never_up_to_100() {
        let shown = |covered, total| Ratio { covered, total }.to_string();
        assert_eq!(
            [
                shown(5, 6),
                shown(2, 3),
                shown(99_999, 100_000),
                shown(7, 7),
                shown(0, 0)
            ],
            ["83.33%", "66.67%", "99.99%", "100.00%", "0.00%"]
        );
    }

    #[test]
    fn every_whole_percentage_meets_its_own_floor_and_misses_the_next() {
        for covered in 0..100 {
            let share = Ratio {
                covered,
                total: 100,
            };
            assert_eq!(share.short_of(covered.to_string().parse().unwrap()), 0);
            assert_eq!(
                share.short_of(format!("{covered}.000001").parse().unwrap()),
                1
            );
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
