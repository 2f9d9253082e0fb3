//! LLVM's coverage formats: bytes in, values out.

mod binary;
mod bytes;
mod counter_table;
mod mapping;
mod profile;
mod startup;
#[cfg(test)]
mod tests;

pub(crate) use binary::{Binary, BuildId};
pub(crate) use counter_table::Slots;
pub(crate) use mapping::Mapping;
pub(crate) use profile::Profile;
pub(crate) use startup::{DEFAULT_PROFILE_SYMBOL, startup_object};

/// What joins a function's counters to its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FunctionKey {
    /// The start of the MD5 of the symbol's name.
    pub(crate) name: u64,
    /// Rustc's hash of the body, or zero for a function that was never generated.
    pub(crate) hash: u64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("it is cut short at byte {0}")]
    CutShort(usize),
    #[error("it has raw profile version {0}, and this release reads 9 to 11")]
    ProfileVersion(u64),
    #[error("{0}")]
    Other(String),
}

impl Malformed {
    fn other(cause: impl ToString) -> Self {
        Self::Other(cause.to_string())
    }
}

type Result<T> = std::result::Result<T, Malformed>;
