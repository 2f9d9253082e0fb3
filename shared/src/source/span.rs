//! Places in source text, counted as rustc counts them: lines and byte columns from 1.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// No source file has more lines, so a region past it is damage and not a reason to allocate.
pub(crate) const LINE_LIMIT: u32 = 5_000_000;

/// The place of one byte.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Position {
    pub(crate) line: u32,
    pub(crate) column: u32,
}

/// The text from `start` up to `end`, which is not part of it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Span {
    pub(crate) start: Position,
    pub(crate) end: Position,
}

impl Span {
    /// Whether the ends are in order and within [`LINE_LIMIT`].
    pub(crate) fn is_valid(self) -> bool {
        self.start <= self.end && self.end.line <= LINE_LIMIT
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub(crate) fn lines(self) -> RangeInclusive<u32> {
        self.start.line..=self.end.line
    }
}
