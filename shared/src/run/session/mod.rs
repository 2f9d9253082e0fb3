//! What a run of either command needs: its lock, its scratch folder, its build and its tests.

mod context;
mod state_files;
mod test_runner;
mod verdict;

pub(crate) use context::Session;
pub(crate) use state_files::{LOCK_FILE, lock, scratch_memo};
pub(crate) use test_runner::{ChosenTests, TestRunner};
pub use verdict::Verdict;
