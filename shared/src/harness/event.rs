//! The stream of events. Its JSON form is the telemetry that users read.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};

use super::{Limit, Violation};

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Event<'a> {
    /// `tests` leaves out doctests, which are not known until they run.
    RunStarted {
        version: u32,
        settings: &'a serde_json::Value,
        tests: usize,
    },
    TestStarted {
        binary: &'a str,
        name: &'a str,
        attempt: u32,
    },
    /// Output that is not held back for a failure. It has no `name` where tests share a process.
    Output {
        binary: &'a str,
        name: Option<&'a str>,
        text: &'a str,
    },
    /// An attempt that did not pass, and will be made again.
    TestRetried(&'a Outcome),
    TestFinished(&'a Outcome),
    SuiteFinished {
        binary: &'a str,
        #[serde(flatten)]
        totals: &'a Totals,
    },
    RunFinished {
        #[serde(flatten)]
        totals: &'a Totals,
        not_run: usize,
        interrupted: bool,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub(crate) enum Status {
    #[default]
    Passed,
    Failed,
    Ignored,
    /// Passed on a retry.
    Flaky,
    /// Went past a limit.
    Aborted,
    /// Tried what a guard does not allow.
    Blocked,
    /// Executed no assertion.
    Invalid,
    /// Could not be run to its end.
    Error,
}

impl Status {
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

    pub(crate) fn fails_run(self) -> bool {
        !matches!(self, Self::Passed | Self::Ignored | Self::Flaky)
    }

    pub(crate) fn word(self) -> &'static str {
        [
            "passed", "failed", "ignored", "flaky", "aborted", "blocked", "invalid", "error",
        ][self as usize]
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Outcome {
    pub(crate) binary: String,
    pub(crate) name: String,
    pub(crate) status: Status,
    #[serde(serialize_with = "seconds")]
    pub(crate) duration: Duration,
    pub(crate) attempts: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) violations: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) peak_memory: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) steps: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) effects: Option<Vec<String>>,
    /// The start and the end of what it printed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) output: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) output_file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tmpdir: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) stacks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rerun: Option<String>,
    /// The limits that the test went past. Each also has an entry in `violations`.
    #[serde(skip)]
    pub(crate) limits_passed: Vec<Limit>,
}

impl Outcome {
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

    /// Of several violations, the gravest names the verdict: a refused call or a limit explains the failure it causes.
    pub(crate) fn violate(&mut self, violation: Violation) {
        let gravity = |status| {
            [
                Status::Invalid,
                Status::Failed,
                Status::Error,
                Status::Aborted,
                Status::Blocked,
            ]
            .iter()
            .position(|&s| s == status)
        };
        if gravity(violation.status) > gravity(self.status) {
            self.status = violation.status;
            self.reason = Some(violation.reason.clone());
        }
        self.violations.push(violation.reason);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Totals {
    counts: [usize; Status::ALL.len()],
    pub(crate) duration: Duration,
}

impl Totals {
    pub(crate) fn add(&mut self, status: Status) {
        self.counts[status as usize] += 1;
    }

    pub(crate) fn count(&self, status: Status) -> usize {
        self.counts[status as usize]
    }

    pub(crate) fn tests(&self) -> usize {
        self.counts.iter().sum()
    }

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
        let counts = Status::ALL.map(|status| (status.word(), self.count(status).into()));
        let others = [
            ("tests", self.tests().into()),
            (
                "duration",
                serde_json::Value::from(self.duration.as_secs_f64()),
            ),
        ];
        serializer.collect_map(others.into_iter().chain(counts))
    }
}

fn seconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(duration.as_secs_f64())
}
