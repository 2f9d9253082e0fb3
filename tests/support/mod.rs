//! Projects on disk, the commands that run in them, and what those commands printed.

mod branch;
mod examples;
mod files;
mod processes;
mod project;
mod ran;
mod random;
#[cfg(unix)]
mod signals;
mod wrappers;

pub(crate) use branch::{branch_off, branch_with_one_change, stored};
pub(crate) use examples::{
    MEASURED_SHOP, MIXED_RESULTS, changed_receipts, pending_receipts, receipts,
};
pub(crate) use files::{as_windows_saves, fixture};
pub(crate) use processes::{installed, wait_until};
pub(crate) use project::Project;
pub(crate) use ran::Ran;
pub(crate) use random::seeded;
#[cfg(unix)]
pub(crate) use signals::{is_running, signal, signal_group};
