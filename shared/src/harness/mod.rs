//! Runs test processes, and turns what they do into one stream of [`Event`]s.
//!
//! A [`Harness`] first lists the tests of each suite (`discover`) and then runs them (`schedule`).
//! Each test either gets a process to itself (`isolated`) or shares one, as under `cargo test`
//! (`shared`). Verdicts go to the `scoreboard`, which passes them on to a [`Reporter`].
//!
//! Nothing here knows of coverage or snapshots. A caller hands in [`Check`]s for those.

// Each group of modules imports only from itself and from the groups after it.

// Listing and running the tests.
mod discover;
mod isolated;
mod schedule;
mod scoreboard;
mod shared;

// Starting and following one process.
mod process;
mod spawn;

// Reading what a process prints.
mod last_panic;
mod libtest;
mod search;
mod transcript;

// What a caller hands in.
mod args;
mod check;
mod context;

// What a caller gets back.
mod event;
mod limit;
mod listing;
mod outcome;
pub(crate) mod report;
mod status;

pub(crate) use args::TestArgs;
pub(crate) use check::{Check, Launch, Probe, Subject};
pub(crate) use context::{Harness, Settings};
pub use event::Event;
pub(crate) use limit::{Limit, Overrun};
pub(crate) use listing::{Listing, Test, TestId};
pub use outcome::Outcome;
pub(crate) use outcome::Violation;
pub use report::Reporter;
pub(crate) use report::Silent;
pub(crate) use scoreboard::Summary;
pub(crate) use status::Status;
pub use status::Totals;
