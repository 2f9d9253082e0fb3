//! Everything that is known about one test once it has run.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::limit::Limit;
use super::listing::TestId;
use super::status::Status;

/// The name on the verdict for a process that went wrong outside any test.
pub(super) const PROCESS_NAME: &str = "(process)";

/// The verdict on one test, with its evidence. Serialize it to read it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Outcome {
    pub(crate) binary: String,
    pub(crate) name: String,
    pub(crate) status: Status,
    #[serde(serialize_with = "as_seconds")]
    pub(crate) duration: Duration,
    pub(crate) attempts: u32,
    /// Why the test has this status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    /// The reason of each violation, including the one that set the status.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) violations: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) peak_memory: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) steps: Option<u64>,
    /// What the test wrote, ran and sent, if that was recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) effects: Option<Vec<String>>,
    /// The start and the end of what the test printed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) output: String,
    /// The file that holds the rest of the output too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) output_file: Option<PathBuf>,
    /// The test's temporary folder, which is kept after a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tmpdir: Option<PathBuf>,
    /// Where each thread was when the time ran out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) stacks: Vec<String>,
    /// A shell line that runs this test again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rerun: Option<String>,
    /// The limits that the test went past. Each also has an entry in `violations`.
    #[serde(skip)]
    pub(crate) limits_passed: Vec<Limit>,
}

impl Outcome {
    /// The outcome of a test that passed at its first attempt. Other outcomes start from this.
    pub(super) fn passed(binary: &str, name: &str) -> Self {
        Self {
            binary: binary.to_owned(),
            name: name.to_owned(),
            attempts: 1,
            ..Self::default()
        }
    }

    /// Names the test that this outcome is of.
    pub(super) fn id(&self) -> TestId {
        TestId {
            binary: self.binary.clone(),
            name: self.name.clone(),
        }
    }

    /// Records a violation. The gravest one sets the status and the reason.
    pub(crate) fn violate(&mut self, violation: Violation) {
        if violation.status.is_graver_than(self.status) {
            self.status = violation.status;
            self.reason = Some(violation.reason.clone());
        }
        self.violations.push(violation.reason);
    }

    /// Records that the test went past `limit`, unless that is already recorded.
    pub(crate) fn record_limit(&mut self, limit: Limit, reason: String) {
        if !self.went_past(limit) {
            self.limits_passed.push(limit);
            self.violate(Violation::aborted(reason));
        }
    }

    /// Whether the test went past `limit`.
    pub(crate) fn went_past(&self, limit: Limit) -> bool {
        self.limits_passed.contains(&limit)
    }
}

fn as_seconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(duration.as_secs_f64())
}

/// A rule that a test broke.
pub(crate) struct Violation {
    /// The status that the test gets, unless it has a graver one.
    pub(crate) status: Status,
    pub(crate) reason: String,
}

impl Violation {
    /// The violation of a limit. [`Outcome::record_limit`] also records which limit it was.
    fn aborted(reason: String) -> Self {
        Self {
            status: Status::Aborted,
            reason,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Status::{Aborted, Blocked, Error, Failed, Invalid};
    use super::*;

    /// Records a violation for each status, whose reason is its position.
    fn violated(statuses: &[Status]) -> Outcome {
        let mut outcome = Outcome::default();
        for (position, &status) in statuses.iter().enumerate() {
            let reason = position.to_string();
            outcome.violate(Violation { status, reason });
        }
        outcome
    }

    #[track_caller]
    fn check(statuses: &[Status], status: Status, reason: &str) {
        let outcome = violated(statuses);
        assert_eq!(outcome.status, status);
        assert_eq!(outcome.reason.as_deref(), Some(reason));
    }

    #[test]
    fn the_gravest_violation_sets_the_verdict() {
        check(&[Invalid], Invalid, "0");
        check(&[Invalid, Failed], Failed, "1");
        check(&[Failed, Error], Error, "1");
        check(&[Error, Aborted], Aborted, "1");
        check(&[Aborted, Blocked], Blocked, "1");
        check(&[Blocked, Aborted, Failed], Blocked, "0");
    }

    #[test]
    fn the_first_of_equally_grave_violations_gives_the_reason() {
        check(&[Blocked, Blocked], Blocked, "0");
    }

    #[test]
    fn every_violation_is_listed() {
        assert_eq!(violated(&[Blocked, Failed]).violations, ["0", "1"]);
    }

    #[test]
    fn each_limit_is_recorded_once() {
        let mut outcome = Outcome::default();
        outcome.record_limit(Limit::Steps, "steps".to_owned());
        outcome.record_limit(Limit::Time, "time".to_owned());
        outcome.record_limit(Limit::Steps, "more steps".to_owned());
        assert_eq!(outcome.violations, ["steps", "time"]);
    }

    #[test]
    fn json_shows_a_limit_only_as_a_violation() {
        let mut outcome = Outcome::passed("app", "slow");
        outcome.record_limit(Limit::Time, "late".to_owned());
        assert_eq!(
            serde_json::to_string(&outcome).unwrap(),
            concat!(
                r#"{"binary":"app","name":"slow","status":"aborted","duration":0.0,"#,
                r#""attempts":1,"reason":"late","violations":["late"]}"#
            )
        );
    }
}
