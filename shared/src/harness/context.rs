//! The harness and its settings.

use std::time::Duration;

use regex::bytes::Regex;

use super::args::TestArgs;
use super::check::Check;
use crate::system::{Host, Scratch};

/// Everything that is needed to list and run tests.
///
/// Its entry points are [`Harness::list`] and [`Harness::run`].
pub(crate) struct Harness<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) args: &'a TestArgs,
    pub(crate) checks: &'a [&'a dyn Check],
    pub(crate) scratch: &'a Scratch,
    pub(crate) host: &'a dyn Host,
}

/// How tests are run and judged.
#[derive(Default)]
pub(crate) struct Settings {
    /// Whether each test gets a process to itself.
    pub(crate) isolate: bool,
    /// How many more attempts a test gets after its first.
    pub(crate) retries: u32,
    pub(crate) timeout: Option<Duration>,
    /// The most memory that a test may use, in bytes.
    pub(crate) max_memory: Option<u64>,
    /// The most that a test may print, in bytes.
    pub(crate) max_output: Option<u64>,
    /// A test fails if a line of its output matches this.
    pub(crate) fail_on_output: Option<Regex>,
    /// Whether the run stops after a test that does not pass.
    pub(crate) fail_fast: bool,
    /// Whether the run stops after a test that is blocked.
    pub(crate) stop_on_blocked: bool,
    /// Whether output is passed on as it comes, and not only kept for a failure.
    pub(crate) live_output: bool,
    /// The start of the shell line that runs a test again.
    pub(crate) rerun: String,
    /// Every setting in force, including the caller's own, as the first event shows them.
    pub(crate) description: serde_json::Value,
}
