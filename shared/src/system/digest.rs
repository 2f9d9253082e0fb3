//! A digest that is the same on every machine and in every release.

use std::fmt;

use md5::{Digest as _, Md5};
use serde::{Deserialize, Serialize};

/// The MD5 of some bytes. LLVM uses the same, and it only has to tell contents apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Digest([u8; 16]);

impl Digest {
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Md5::digest(bytes).into())
    }

    /// The first eight bytes, which is how LLVM refers to a name.
    pub(crate) fn short(self) -> u64 {
        u128::from_le_bytes(self.0) as u64
    }
}

/// Shows [`short`](Digest::short) as sixteen hexadecimal digits.
impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.short())
    }
}

/// Computes the [`Digest`] of bytes that come in pieces.
#[derive(Default)]
pub(crate) struct Digester(Md5);

impl Digester {
    pub(crate) fn add(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub(crate) fn finish(self) -> Digest {
        Digest(self.0.finalize().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_is_shown_as_the_start_of_the_md5_in_little_endian_order() {
        assert_eq!(Digest::of("").to_string(), "04b2008fd98c1dd4");
    }
}
