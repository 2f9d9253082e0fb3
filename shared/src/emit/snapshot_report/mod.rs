//! Changed snapshots, grouped by their change, for a reviewer.

mod annotations;
mod html;
mod image;
mod markdown;
mod report;
mod terminal;

pub use report::SnapshotReport;
