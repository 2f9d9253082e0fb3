//! Files, stored data, processes, errors, and what differs between operating systems.
//!
//! This is the lowest layer. It knows nothing of cargo, tests, coverage or snapshots.

mod block_counting;
mod digest;
mod error;
pub(crate) mod files;
pub(crate) mod foreground;
mod host;
pub(crate) mod limits;
mod lock;
pub(crate) mod os;
mod package_spec;
pub(crate) mod paths;
pub(crate) mod process;
mod scratch;
mod store;
pub(crate) mod style;
#[cfg(test)]
pub(crate) mod testing;
pub mod text;

pub(crate) use block_counting::BlockCounting;
pub(crate) use digest::{Digest, Digester};
pub use error::{Error, Result};
pub(crate) use error::{InputError, IoContext};
pub use host::{Host, Message};
pub(crate) use host::{Mute, WithoutNotes};

pub(crate) use lock::Lock;
pub(crate) use package_spec::{name_in_spec, spec_matches};
pub(crate) use scratch::{Scratch, temporary_root};
pub(crate) use store::Stored;
