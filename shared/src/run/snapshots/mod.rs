//! Joins the layer `snapshot` to the test harness, behind the public type [`Snapshots`].
//!
//! `test_run` has the steps of a run in order, and is the place to start reading.

mod affected;
mod audit;
mod backup;
mod building;
mod collect;
mod config;
mod context;
mod dry_run;
mod effects;
mod evidence;
mod expect_test;
mod facade;
mod failures;
mod glob_filter;
mod insta_check;
mod library_variables;
mod narrowing;
mod nextest;
mod observed;
mod options;
mod other_libraries;
mod overwriting;
mod pending_writer;
mod references;
mod reruns;
mod resolve;
mod snapbox;
mod stop;
mod test_run;
mod why;
mod writers;

pub use audit::Audited;
pub use config::{Config, Unreferenced, Update};
pub use facade::Snapshots;
pub use options::RunOptions;
pub use test_run::Collected;
