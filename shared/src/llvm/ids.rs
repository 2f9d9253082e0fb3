//! The ids that join a profile's counters to a binary and to its functions.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::system::Digest;

/// The id that LLD gives a Windows program ends so.
const LLD_LINK_SUFFIX: &[u8] = b"LLD PDB.";

/// What joins a function's counters to its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FunctionKey {
    /// The start of the MD5 of the symbol's name.
    pub(crate) name: u64,
    /// Rustc's hash of the body, or zero for a function that was never generated.
    pub(crate) hash: u64,
}

impl FunctionKey {
    /// Clang gives a hash of zero to its placeholders, but also to a function with an empty body. So
    /// we give its placeholders this one.
    pub(crate) const NATIVE_PLACEHOLDER: u64 = u64::MAX;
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
    /// The id that the linker has `stated`, or else a digest of the program's `records`, which a
    /// binary and its profile both hold.
    ///
    /// On Windows only one linker states an id to the profile, so there the digest is always taken.
    pub(super) fn choose(stated: Option<&[u8]>, records: &[u8]) -> Option<Self> {
        if let Some(id) = stated.filter(|id| !id.ends_with(LLD_LINK_SUFFIX)) {
            return Some(Self::from(id));
        }
        // A binary has padding around its records.
        let first = records.iter().position(|&byte| byte != 0)?;
        let last = records.iter().rposition(|&byte| byte != 0)?;
        let digest = Digest::of(&records[first..=last]).short();
        Some(Self(digest.to_be_bytes().to_vec()))
    }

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
