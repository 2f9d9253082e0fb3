//! What each test ran, and which tests a change can affect.
//!
//! A run with `--per-test` fills an [`IndexBuilder`] and stores the [`Index`]. A run with
//! `--affected` compares that index with the [`Project`] and the [`BuiltCode`] as they are now,
//! which gives an [`Impact`]. The tests that it spares are [`CarriedTests`]: their old counts go
//! into the new run.

mod body_matching;
mod built_code;
mod carry;
mod code_changes;
mod file_reads;
mod hidden_dependencies;
mod impact;
mod index;
mod index_builder;
mod indexed_file;
mod only;
mod read_recorder;
mod state;
mod stored_index;
#[cfg(test)]
mod testing;
mod who;

pub(crate) use built_code::{BinaryKeys, BuiltCode};
pub use carry::AffectedTest;
pub(crate) use carry::CarriedTests;
pub(crate) use impact::{Impact, test_ids};
pub use index::Index;
pub(crate) use index_builder::{IndexBuilder, Observations};
pub use only::{Only, OnlyInFile};
pub(crate) use read_recorder::ReadRecorder;
pub(crate) use state::{BuiltBinary, DataFile, Project, Setting, SourceTexts, State};
pub use who::Who;
