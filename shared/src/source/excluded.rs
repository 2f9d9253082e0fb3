//! One excluded part of a file, with what excludes it.

use std::ops::Range;

/// The kinds of text that keep code out of coverage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excluder {
    /// An attribute such as `#[test]` or `#[cfg(test)]`.
    TestAttribute,
    Attribute,
    Marker,
    Macro,
}

/// Some bytes that do not count.
pub(super) struct Excluded {
    pub(super) bytes: Range<usize>,
    pub(super) by: Excluder,
    /// The bytes of the attribute, the comment or the macro's name.
    pub(super) at: Range<usize>,
}

/// What excludes a line, as the source has it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Cause {
    pub(crate) by: Excluder,
    /// The attribute, the comment or the macro's name, on one line.
    pub(crate) text: String,
    /// The line on which that text starts.
    pub(crate) line: u32,
}

/// The bytes of each part.
pub(super) fn bytes_of(parts: &[Excluded]) -> Vec<Range<usize>> {
    parts.iter().map(|part| part.bytes.clone()).collect()
}
