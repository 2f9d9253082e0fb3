//! LLVM's coverage formats: bytes in, values out.

mod archive;
mod binary;
mod block_calls;
mod block_lines;
mod blocks;
mod bytes;
mod counter_table;
mod cycles;
mod decision;
mod details;
mod error;
mod expressions;
mod find_decisions;
mod fingerprint;
mod ids;
mod mach_o;
mod macro_tree;
mod mapping;
mod object_code;
mod object_file;
mod pe;
mod positions;
mod profile;
mod program_code;
mod regions;
mod sections;
mod startup;
#[cfg(test)]
mod tests;

pub(crate) use archive::{archive_members, archive_of};
pub(crate) use binary::Binary;
pub(crate) use block_lines::{MachineFunction, Place};
pub(crate) use counter_table::Slots;
pub(crate) use decision::{CONDITION_LIMIT, Decision, TEST_VECTOR_LIMIT, TestVector};
pub(crate) use details::{BranchKind, Details, RegionKind};
pub(crate) use error::Malformed;
pub(crate) use fingerprint::{Fingerprint, hash_of, stable_name};
pub(crate) use ids::{BuildId, FunctionKey};
pub(crate) use mapping::Mapping;
pub(crate) use object_code::ObjectCode;
pub(crate) use positions::is_named_in as names_a_position;
pub(crate) use profile::Profile;
pub(crate) use program_code::ProgramCode;
pub(crate) use startup::{DEFAULT_PROFILE_SYMBOL, startup_object};
