//! LLVM's coverage formats: bytes in, values out.

mod binary;
mod bytes;
mod counter_table;
mod error;
mod expressions;
mod ids;
mod mapping;
mod profile;
mod sections;
mod startup;
#[cfg(test)]
mod tests;

pub(crate) use binary::Binary;
pub(crate) use counter_table::Slots;
pub(crate) use error::Malformed;
pub(crate) use ids::{BuildId, FunctionKey};
pub(crate) use mapping::Mapping;
pub(crate) use profile::Profile;
pub(crate) use startup::{DEFAULT_PROFILE_SYMBOL, startup_object};
