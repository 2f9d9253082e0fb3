//! Running tests: processes and verdicts in, one stream of events out.
//!
//! Nothing here knows of coverage or snapshots. A caller hands in [`Check`]s for those.

mod args;
mod attempt;
mod check;
mod event;
mod isolated;
mod libtest;
mod limit;
mod listing;
pub(crate) mod report;
mod schedule;
mod shared;
mod transcript;

use std::sync::atomic::AtomicUsize;
use std::time::Duration;

pub(crate) use args::TestArgs;
pub(crate) use check::{Check, Launch, Probe, Subject, Violation};
pub(crate) use event::Status;
pub use event::{Event, Outcome, Totals};
pub(crate) use limit::{Limit, Overrun};
pub(crate) use listing::{Listing, Test};
pub use report::Reporter;
pub(crate) use report::Silent;
pub(crate) use schedule::{Summary, TestId};

use crate::system::{Host, Scratch};

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) isolate: bool,
    pub(crate) retries: u32,
    pub(crate) timeout: Option<Duration>,
    pub(crate) max_memory: Option<u64>,
    pub(crate) max_output: Option<u64>,
    pub(crate) fail_on_output: Option<regex::bytes::Regex>,
    pub(crate) fail_fast: bool,
    pub(crate) stop_on_blocked: bool,
    /// Output is passed on as it comes, and not only kept for a failure.
    pub(crate) live_output: bool,
    /// The start of the shell line that runs a test again.
    pub(crate) rerun: String,
    /// Everything in force, the callers' settings too, for the first event.
    pub(crate) description: serde_json::Value,
}

pub(crate) struct Harness<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) args: &'a TestArgs,
    pub(crate) checks: &'a [&'a dyn Check],
    pub(crate) scratch: &'a Scratch,
    pub(crate) host: &'a dyn Host,
}

/// Numbers every process, to name its files.
static PROCESSES: AtomicUsize = AtomicUsize::new(0);
