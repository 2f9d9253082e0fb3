//! The snapshots that a branch has changed, read from git and the work tree with no build.

mod file_changes;
mod inline_changes;
mod literals;
mod pairing;
mod read;
mod restore;

pub(crate) use read::changed_since;
pub(super) use restore::plan_restore;
pub(crate) use restore::still_changed;
