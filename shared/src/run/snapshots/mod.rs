//! Joins the layer `snapshot` to the test harness, behind the public type [`Snapshots`].
//!
//! `test_run` has the steps of a run in order, and is the place to start reading.

mod affected;
mod backup;
mod collect;
mod config;
mod context;
mod effects;
mod evidence;
mod facade;
mod failures;
mod glob_filter;
mod insta_check;
mod nextest;
mod observed;
mod options;
mod references;
mod reruns;
mod test_run;
mod why;
mod writers;

pub use config::{Config, Unreferenced, Update};
pub use facade::Snapshots;
pub use options::RunOptions;
pub use test_run::Collected;
