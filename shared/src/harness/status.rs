//! The ways in which a test can end, and how many tests ended in each.

use std::collections::HashMap;
use std::time::Duration;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

/// How a test ended.
///
/// The index stores a status by its position, so the variants must keep their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub(crate) enum Status {
    #[default]
    Passed,
    Failed,
    Ignored,
    /// The test passed on a retry.
    Flaky,
    /// The test went past a limit.
    Aborted,
    /// The test tried something that a guard does not allow.
    Blocked,
    /// The test executed no assertion.
    Invalid,
    /// The test could not be run to its end.
    Error,
}

impl Status {
    /// Every status, in the order in which reports list them.
    pub(crate) const ALL: [Self; 8] = [
        Self::Passed,
        Self::Failed,
        Self::Ignored,
        Self::Flaky,
        Self::Aborted,
        Self::Blocked,
        Self::Invalid,
        Self::Error,
    ];

    /// Whether a test with this status makes the whole run fail.
    pub(crate) fn fails_run(self) -> bool {
        !matches!(self, Self::Passed | Self::Ignored | Self::Flaky)
    }

    /// The status as reports spell it.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Ignored => "ignored",
            Self::Flaky => "flaky",
            Self::Aborted => "aborted",
            Self::Blocked => "blocked",
            Self::Invalid => "invalid",
            Self::Error => "error",
        }
    }

    /// Whether this status wins over `other` when both apply to one test.
    ///
    /// A refused call or a limit explains the failure that it causes, so it wins over the failure.
    pub(super) fn is_graver_than(self, other: Self) -> bool {
        self.gravity() > other.gravity()
    }

    fn gravity(self) -> u8 {
        match self {
            Self::Passed | Self::Ignored | Self::Flaky => 0,
            Self::Invalid => 1,
            Self::Failed => 2,
            Self::Error => 3,
            Self::Aborted => 4,
            Self::Blocked => 5,
        }
    }
}

/// How many tests of a suite or of a run ended with each status, and how long they took.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    counts: HashMap<Status, usize>,
    pub(crate) duration: Duration,
}

impl Totals {
    /// Counts one more test.
    pub(crate) fn add(&mut self, status: Status) {
        *self.counts.entry(status).or_default() += 1;
    }

    /// How many tests ended with `status`.
    pub(crate) fn count(&self, status: Status) -> usize {
        self.counts.get(&status).copied().unwrap_or(0)
    }

    /// How many tests there were in all.
    pub(crate) fn tests(&self) -> usize {
        self.counts.values().sum()
    }

    /// How many tests make the run fail.
    pub(crate) fn failures(&self) -> usize {
        Status::ALL
            .into_iter()
            .filter(|status| status.fails_run())
            .map(|status| self.count(status))
            .sum()
    }
}

impl Serialize for Totals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const OTHER_KEYS: usize = 2;
        let mut map = serializer.serialize_map(Some(OTHER_KEYS + Status::ALL.len()))?;
        map.serialize_entry("tests", &self.tests())?;
        map.serialize_entry("duration", &self.duration.as_secs_f64())?;
        for status in Status::ALL {
            map.serialize_entry(status.word(), &self.count(status))?;
        }
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_status_is_stored_as_the_number_that_it_always_had() {
        let stored = postcard::to_stdvec(&Status::ALL).unwrap();
        assert_eq!(stored, [0, 1, 2, 3, 4, 5, 6, 7]);
    }

    #[test]
    fn a_status_is_spelled_alike_in_json_and_in_other_reports() {
        for status in Status::ALL {
            assert_eq!(serde_json::to_value(status).unwrap(), status.word());
        }
    }

    #[test]
    fn passed_ignored_and_flaky_tests_are_no_failures() {
        let mut totals = Totals::default();
        for status in Status::ALL {
            totals.add(status);
        }
        assert_eq!(totals.failures(), totals.tests() - 3);
    }

    #[test]
    fn totals_name_every_status_in_json() {
        let mut totals = Totals::default();
        totals.add(Status::Flaky);
        totals.duration = Duration::from_millis(1500);
        assert_eq!(
            serde_json::to_string(&totals).unwrap(),
            concat!(
                r#"{"tests":1,"duration":1.5,"passed":0,"failed":0,"ignored":0,"#,
                r#""flaky":1,"aborted":0,"blocked":0,"invalid":0,"error":0}"#
            )
        );
    }
}
