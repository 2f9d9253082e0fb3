//! How large an input may be.

/// The most bytes that are read from one file, or unpacked from one.
pub(crate) const SIZE_LIMIT: u64 = 1 << 30;

/// The most bytes that are read from a source file or a manifest.
pub(crate) const SOURCE_LIMIT: u64 = 64 << 20;
