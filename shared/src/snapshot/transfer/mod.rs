//! Takes the mismatches of a run to another checkout, in one file.

mod destination;
mod import;
mod known_files;
mod saved;

pub use import::Imported;
pub(crate) use import::import;
pub(crate) use saved::SavedMismatches;
