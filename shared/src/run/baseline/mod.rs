//! Finds, measures and keeps the run that `--baseline` names, and compares a report with it.

mod choice;
mod comparing;
mod error;
mod kept;
mod lcov_sources;
mod measuring;
mod older_options;
mod saving;

pub use choice::Baseline;
