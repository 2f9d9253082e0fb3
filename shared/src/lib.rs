//! The core of `cargo cov` and `cargo snap`. It never prints or exits: it speaks through a [`Host`].
//!
//! `docs/architecture.md` in the repository is the map.

mod build;
pub mod coverage;
mod digest;
pub mod emit;
mod error;
mod files;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod git;
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, unused_imports, reason = "no call is observed there")
)]
mod guard;
mod harness;
mod host;
mod llvm;
mod measure;
mod options;
mod os;
mod process;
mod project_files;
mod scratch;
mod session;
pub mod snapshot;
mod source;
mod span;
mod store;
mod style;
#[cfg(test)]
mod testing;
pub mod text;
mod watch;
mod workspace;

pub use build::play_role;
pub use error::{Error, Result};
pub use files::write_file;
pub use harness::report::Format as ReporterFormat;
pub use harness::{Event, Outcome, Reporter, Totals};
pub use host::{Host, Message};
pub use measure::{Audit, MeasureOptions, Measured, Meter};
pub use options::{HarnessOptions, ReporterChoice, TestOptions};
pub use session::Verdict;
pub use watch::watch;
pub use workspace::{CargoOptions, Workspace};
