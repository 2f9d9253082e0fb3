//! Takes the mismatches of a run to another checkout, in one file.

mod destination;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod import;
mod known_files;
mod saved;

#[cfg(any(test, fuzzing))]
pub(crate) use fuzz::fuzz_mismatches;
pub use import::Imported;
pub(crate) use import::import;
pub(crate) use saved::SavedMismatches;
