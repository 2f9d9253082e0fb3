//! The ids that join a profile's counters to a binary and to its functions.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What joins a function's counters to its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FunctionKey {
    /// The start of the MD5 of the symbol's name.
    pub(crate) name: u64,
    /// Rustc's hash of the body, or zero for a function that was never generated.
    pub(crate) hash: u64,
}

/// What ties a profile to the binary that wrote it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct BuildId(Vec<u8>);

impl From<&[u8]> for BuildId {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl BuildId {
    /// Reads the hexadecimal form in which an id is shown.
    pub(crate) fn from_hex(text: &str) -> Option<Self> {
        let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
        let bytes: Option<Vec<u8>> = (0..text.len()).step_by(2).map(byte).collect();
        bytes.map(Self)
    }
}

impl fmt::Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for byte in &self.0 {
            write!(f, "{byte:02x}")?;
        }
        Ok(())
    }
}
