//! The stream of events. Its JSON form is the telemetry that users read.

use serde::Serialize;

use super::outcome::Outcome;
use super::status::Totals;

/// The version of the stream's JSON form.
pub(super) const STREAM_VERSION: u32 = 1;

/// Something that happened in a run of tests.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Event<'a> {
    /// The run has started. This is always the first event.
    RunStarted {
        /// The version of the stream's JSON form.
        version: u32,
        /// Every setting in force.
        settings: &'a serde_json::Value,
        /// How many tests there are. Doctests are left out, as they are not known until they run.
        tests: usize,
    },
    /// An attempt at a test has started.
    TestStarted {
        /// The test binary.
        binary: &'a str,
        /// The test's name.
        name: &'a str,
        /// Which attempt this is, counting from 1.
        attempt: u32,
    },
    /// A process printed something that is not held back for a failure.
    Output {
        /// The test binary.
        binary: &'a str,
        /// The test that printed it, which may be unknown where tests share a process.
        name: Option<&'a str>,
        /// What was printed. It need not be a whole line.
        text: &'a str,
    },
    /// An attempt did not pass, and will be made again.
    TestRetried(&'a Outcome),
    /// A test has its final verdict.
    TestFinished(&'a Outcome),
    /// A test binary has no more verdicts to give.
    SuiteFinished {
        /// The test binary.
        binary: &'a str,
        /// The totals of its tests.
        #[serde(flatten)]
        totals: &'a Totals,
    },
    /// The run has ended. This is always the last event.
    RunFinished {
        /// The totals of all tests.
        #[serde(flatten)]
        totals: &'a Totals,
        /// How many of the listed tests got no verdict.
        not_run: usize,
        /// Whether the user cancelled the run.
        interrupted: bool,
    },
}
