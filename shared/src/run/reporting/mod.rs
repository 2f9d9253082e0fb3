//! The methods of the coverage model that read files, write them or run git.
//!
//! The types are in `coverage`, which does none of that. Each file here is one step around it.

mod comment;
mod explain;
mod find_source;
mod first_floors;
mod lcov_paths;
mod merge;
mod ratchet;
mod remarks;
mod report;
mod settings;
mod stale;

pub use first_floors::RootManifest;
pub(super) use merge::read_run;
