//! Joins the build, the harness, the profiles and the model into one measured run.
//!
//! Start at [`CoverageRunner`]. Each of its methods opens a session and hands it to one module:
//! `test_run` for tests, `external` for other programs, and `audit` for repeated runs.

mod archive;
mod archive_note;
mod audit;
mod audit_findings;
mod build_scripts;
mod built_code;
mod collector;
mod defaults;
mod doctest_sums;
mod error;
mod external;
mod instrumented_build;
mod measured;
mod nextest_args;
mod notes;
mod options;
mod per_test;
mod project_settings;
mod project_state;
mod recording;
mod runner;
mod saved_runs;
mod setup;
mod shell_counts;
mod test_run;
mod unlinked;
mod varying;

pub use audit_findings::Audit;
pub(crate) use collector::ProfileCollector;
pub use defaults::MeasureDefaults;
pub(crate) use defaults::takes_feature;
pub(crate) use instrumented_build::InstrumentedBuild;
pub use measured::Measured;
pub use options::MeasureOptions;
pub(crate) use recording::{Keep, Purpose, Recording, Results};
pub use runner::CoverageRunner;
pub(crate) use varying::known_varying_lines;
