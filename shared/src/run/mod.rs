//! The top layer, and the only one that joins the others into whole runs.

pub(crate) mod baseline;

pub(crate) mod measure;

pub(crate) mod options;

pub(crate) mod reporting;

mod rewrites;
pub(crate) mod session;

pub(crate) mod snapshots;

pub(crate) mod watch;
