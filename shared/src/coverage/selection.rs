//! Which of its tests a partial run has run.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::system::text::counted;

/// The tests of a run that had a filter or a partition, or that stopped early.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Selection {
    /// Each test is given as a digest of its name, so that a sum of shards knows what it lacks.
    Counted {
        all: BTreeSet<u64>,
        chosen: BTreeSet<u64>,
    },
    /// It is not known which tests were left out, as under nextest.
    Uncounted,
}

/// What a run lacks. It displays as a sentence for the user.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Omission {
    Tests { left_out: usize, of: usize },
    Unknown,
}

impl Selection {
    /// The selection of two runs together. There is none unless both are counted.
    pub(super) fn sum(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let Self::Counted {
            mut all,
            mut chosen,
        } = first?
        else {
            return None;
        };
        let Self::Counted {
            all: their_all,
            chosen: their_chosen,
        } = second?
        else {
            return None;
        };
        all.extend(their_all);
        chosen.extend(their_chosen);
        Some(Self::Counted { all, chosen })
    }

    /// What is lacking, if anything is.
    pub(crate) fn omission(&self) -> Option<Omission> {
        let Self::Counted { all, chosen } = self else {
            return Some(Omission::Unknown);
        };
        let left_out = all.difference(chosen).count();
        let of = all.len();
        (left_out > 0).then_some(Omission::Tests { left_out, of })
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Tests { left_out, of } => {
                let verb = if left_out == 1 { "was" } else { "were" };
                write!(
                    f,
                    "{left_out} of {} {verb} filtered out",
                    counted(of, "test")
                )
            }
            Self::Unknown => f.write_str("tests were filtered out, or the run stopped early"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A run of these of the tests 1 to 3.
    fn shard(chosen: &[u64]) -> Option<Selection> {
        Some(Selection::Counted {
            all: [1, 2, 3].into(),
            chosen: chosen.iter().copied().collect(),
        })
    }

    fn lacking(first: Option<Selection>, second: Option<Selection>) -> Option<String> {
        Some(Selection::sum(first, second)?.omission()?.to_string())
    }

    #[test]
    fn a_sum_lacks_the_tests_that_no_shard_ran() {
        let text = lacking(shard(&[1]), shard(&[1, 2]));
        assert_eq!(text.unwrap(), "1 of 3 tests was filtered out");
    }

    #[test]
    fn all_the_shards_together_lack_nothing() {
        assert_eq!(lacking(shard(&[1]), shard(&[2, 3])), None);
    }

    #[test]
    fn a_whole_or_uncounted_run_may_have_run_the_rest() {
        assert_eq!(lacking(shard(&[1]), None), None);
        assert_eq!(lacking(Some(Selection::Uncounted), shard(&[1])), None);
    }
}
