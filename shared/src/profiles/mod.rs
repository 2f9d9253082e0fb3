//! Turns binaries, raw profiles and source files into counts.
//!
//! A test process leaves raw profiles, which add up to [`CounterSums`]. The binaries and the source
//! files are read into a [`MeasuredCode`], which knows what each counter counts. This layer builds and runs
//! nothing, and knows no session or options.

mod assertion_checker;
mod binary_contents;
mod blind_bodies;
mod block_bodies;
mod block_evidence;
mod block_map;
mod bodies;
mod body_id;
mod catalog;
mod changed_lines;
mod code;
mod counter_sums;
mod counters;
mod doctest_name;
mod error;
mod expansions;
mod expected;
mod find_binaries;
mod fingerprints;
mod forks;
mod function_ids;
mod module_tree;
#[cfg(test)]
mod native_tests;
mod reach;
mod relocation;
mod source_record;
mod sources;
mod survey;
mod undeclared;

pub(crate) use assertion_checker::{AssertionChecker, Checked};
pub(crate) use bodies::Bodies;
pub(crate) use body_id::{BodyId, CountsByBody};
pub(crate) use catalog::DOCTESTS_FOLDER;
pub(crate) use changed_lines::{ChangedLine, changed_lines_run};
pub(crate) use code::MeasuredCode;
pub(crate) use counter_sums::CounterSums;
pub(crate) use doctest_name::doctest_name;
pub(crate) use expected::{ExpectedProfile, Loss};
pub(crate) use find_binaries::{binaries_below, build_scripts_below, is_up_to_date};
pub(crate) use fingerprints::fingerprints;
pub(crate) use function_ids::{FunctionId, FunctionIds};
pub(crate) use relocation::Relocation;
pub(crate) use sources::{Sources, was_saved_since};
