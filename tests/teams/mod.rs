//! Snapshots after they leave one machine: in a branch, in a report and in a saved run.

mod importing;
mod reports;
mod since;
