//! The one model behind every format, total and gate.
//!
//! A [`Run`] is what was counted, and can be stored and added to. A [`Report`] is what is left of it after
//! exclusions, as lines, functions, regions and branches.

mod gates;
mod lcov_import;
mod names;
mod ratchet;
mod ratio;
mod report;
mod run;
mod segments;
mod settings;

pub use gates::Failure;
#[cfg(any(test, fuzzing))]
pub(crate) use lcov_import::parse as parse_lcov;
pub(crate) use names::{function_name, is_of_doctest};
pub use ratio::Percent;
pub(crate) use ratio::Ratio;
pub(crate) use report::{FileReport, Function, Totals};
pub use report::{Report, ReportOptions};
pub use run::Run;
pub(crate) use run::{Body, FileRun, lines_run};
pub(crate) use segments::{Segment, line_counts, segments};
pub use settings::{Caps, Floors, Settings};
