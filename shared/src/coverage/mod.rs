//! The one model behind every format, total and gate.
//!
//! A [`Run`] is what was counted, and can be stored and added to. A [`Report`] is what is left of
//! it after exclusions, as lines, functions, regions and branches.
//!
//! This layer touches no file and starts no process. The methods of its types that do so, such as
//! [`Report::new`] and [`Settings::load`], are in `run::reporting`.
//!
//! A rule that leaves out whole files goes in `file_filter`. A rule that leaves out code within a
//! file goes in `source::exclusions`.

mod anchors;
mod as_json;
mod baseline_gates;
mod block_lines;
mod body;
mod c_names;
mod caveats;
mod comment;
mod compare;
mod comparison;
mod counts;
mod differences;
mod drift;
mod explanation;
mod file_filter;
mod file_report;
mod file_rule;
mod findings;
mod first_floors;
mod function;
mod function_lines;
mod gate;
mod gate_selection;
mod holders;
mod lcov;
mod lcov_text;
mod left_out;
mod line_record;
mod line_tests;
mod matching;
mod mcdc;
mod metric;
mod names;
mod place;
mod provenance;
mod ratchet;
mod ratio;
mod report;
mod report_options;
mod run;
mod seen_sources;
mod segments;
mod selection;
mod settings;
mod setup;
mod stale_files;
mod stored_body;
mod survey;
#[cfg(test)]
pub(crate) mod testing;
mod totals;
mod unmeasured;
mod varying;
mod watermarks;

pub(crate) use body::{Body, BranchCounts, Counted, Shape, lines_run};
pub(crate) use c_names::c_function_name;
pub(crate) use comment::{FailedGate, Judgement, Links};
pub(crate) use compare::{Earlier, Knowledge};
pub(crate) use comparison::{Comparison, FileComparison, LostLine};
pub(crate) use drift::Drift;
pub(crate) use explanation::{Absence, Explanation, FileFinding, LineFinding, SourceText};
pub(crate) use file_filter::FileFilter;
pub(crate) use file_report::FileReport;
pub(crate) use file_rule::FileRule;
pub(crate) use first_floors::{CovTable, features_line, floors_line};
pub(crate) use function::Function;
pub use gate::Failure;
pub(crate) use holders::Holders;
pub(crate) use lcov::{LcovError, parse_lcov};
pub(crate) use lcov_text::Misfit;
pub(crate) use line_record::LineChange;
pub use line_record::LineRecord;
pub(crate) use line_tests::LineTests;
pub(crate) use mcdc::DecisionReport;
pub(crate) use names::{function_name, is_of_doctest};
pub use place::Place;
pub(crate) use ratchet::{ConfiguredFloor, RatchetStep};
pub use ratio::Percent;
pub(crate) use ratio::Ratio;
pub use report::Report;
pub use report_options::ReportOptions;
pub use run::Run;
pub(crate) use run::{FileRun, RunVersion1};
pub(crate) use seen_sources::{SeenFile, SeenSources};
pub(crate) use segments::Segment;
#[cfg(any(test, fuzzing))]
pub(crate) use segments::{line_counts, segments};
pub(crate) use selection::Selection;
pub use settings::{Caps, Floors, Settings};
pub(crate) use settings::{MeasureKeys, Metadata, Pattern, Scope};
pub(crate) use setup::{exclusion_flags, exclusion_keys};
pub(crate) use stale_files::{StaleFiles, Staleness, name_stale_files};
pub(crate) use survey::{Obstacle, Reason, Survey, SurveyedFile, UnmeasuredPart};
pub(crate) use totals::Totals;
pub(crate) use unmeasured::{Gap, UnmeasuredFile, unmeasured_totals};
pub(crate) use varying::VaryingLines;
pub use watermarks::Watermarks;
