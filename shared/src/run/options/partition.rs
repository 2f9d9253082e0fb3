//! Splits the tests between machines, for `--partition K/N`.

use super::written::OptionValue;
use crate::harness::TestId;
use crate::system::Digest;

/// One of several shares of the tests.
#[derive(Clone, Copy)]
pub(crate) struct Partition {
    /// Which share this is, counting from 1.
    share: u64,
    /// How many shares there are.
    shares: u64,
}

impl Partition {
    /// Whether a test is in this share. Only its name decides, so adding a test moves no other.
    pub(crate) fn has(self, test: &TestId) -> bool {
        let hash = Digest::of(format!("{} {}", test.binary, test.name)).short();
        hash % self.shares + 1 == self.share
    }

    fn from_fraction(text: &str) -> Option<Self> {
        let (share, shares) = text.split_once('/')?;
        let share = share.parse().ok()?;
        let shares = shares.parse().ok()?;
        (1..=shares)
            .contains(&share)
            .then_some(Self { share, shares })
    }
}

impl OptionValue for Partition {
    fn parse(text: &str) -> Result<Self, String> {
        // Nextest spells the same thing `hash:K/N`.
        let fraction = text.strip_prefix("hash:").unwrap_or(text);
        Self::from_fraction(fraction).ok_or_else(|| "expected K/N, with K from 1 to N".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_from_one_to_the_number_of_shares() {
        let check = |text, is_valid| assert_eq!(Partition::parse(text).is_ok(), is_valid);
        check("1/1", true);
        check("hash:2/3", true);
        check("0/3", false);
        check("4/3", false);
        check("1/0", false);
        check("2", false);
        check("count:1/2", false);
    }

    #[test]
    fn each_test_is_in_exactly_one_share() {
        let shares = ["1/3", "2/3", "3/3"].map(|text| Partition::parse(text).unwrap());
        for number in 0..50 {
            let test = TestId {
                binary: "app".to_owned(),
                name: format!("test_{number}"),
            };
            assert_eq!(shares.iter().filter(|share| share.has(&test)).count(), 1);
        }
    }
}
