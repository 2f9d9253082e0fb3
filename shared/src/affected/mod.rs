//! What each test ran, and which tests a change can affect.
//!
//! A run with `--per-test` fills an [`IndexBuilder`] and stores the [`Index`]. A run with
//! `--affected` compares that index with the [`Project`] as it is now, which gives an [`Impact`].
//! The tests that it spares are [`CarriedTests`]: their old counts go into the new run.

mod carry;
mod hidden_dependencies;
mod impact;
mod index;
mod index_builder;
mod indexed_file;
mod only;
mod state;
#[cfg(test)]
mod testing;
mod who;

pub(crate) use carry::CarriedTests;
pub(crate) use impact::{Impact, parse_edited, test_ids};
pub use index::Index;
pub(crate) use index_builder::IndexBuilder;
pub use only::{Only, OnlyInFile};
pub(crate) use state::{
    BUILD_SCRIPT_INSTRUCTIONS, DataFile, ENV_MACRO_VARIABLES, Project, Setting, SourceTexts, State,
};
pub use who::Who;
