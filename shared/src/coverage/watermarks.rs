//! The percentages at which the colour of a figure changes.

use std::str::FromStr;

use super::ratio::Percent;

/// A figure is good from `high` on, and poor below `low`. It is written as `HIGH,LOW`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watermarks {
    pub(crate) high: Percent,
    pub(crate) low: Percent,
}

impl Default for Watermarks {
    fn default() -> Self {
        Self {
            high: Percent::whole(80),
            low: Percent::whole(50),
        }
    }
}

impl FromStr for Watermarks {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((high, low)) = text.split_once(',') else {
            return Err("give two percentages, as in 80,50".to_owned());
        };
        let high = high.trim().parse()?;
        let low = low.trim().parse()?;
        if low >= high {
            return Err("give the higher percentage first, as in 80,50".to_owned());
        }
        Ok(Self { high, low })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn watermarks_are_two_falling_percentages() {
        assert_eq!("80, 50".parse(), Ok(Watermarks::default()));
        for bad in ["80", "50,80", "50,50", "101,50", "80,x"] {
            assert!(bad.parse::<Watermarks>().is_err(), "{bad}");
        }
    }
}
