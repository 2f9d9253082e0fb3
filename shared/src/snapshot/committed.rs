//! What sets a snapshot that a branch has changed apart from one that is pending.

use std::fmt;

use super::step::Change;

/// How a snapshot differs from what it is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Difference {
    /// It had no value.
    New,
    /// It had another value.
    Changed,
    /// It had another name or place, and perhaps another value too.
    Renamed,
    /// It is gone.
    Deleted,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::New => "new",
            Self::Changed => "changed",
            Self::Renamed => "renamed",
            Self::Deleted => "deleted",
        })
    }
}

/// A change whose new value is in the work tree already. Accepting it writes nothing.
#[derive(Debug)]
pub(super) struct Committed {
    pub(super) difference: Difference,
    pub(super) restore: Restore,
}

/// How rejecting a change brings back the base's value.
#[derive(Debug)]
pub(super) enum Restore {
    Files(Vec<Change>),
    /// The literal at a place gets this text.
    Literal(LiteralPlace, String),
    /// It cannot, for this reason.
    Impossible(&'static str),
}

/// Finds an inline snapshot in its file after lines have moved, but not after it has been edited.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct LiteralPlace {
    /// The modules around the assertion within its file, outermost first.
    pub(super) modules: Vec<String>,
    pub(super) function: String,
    /// The arguments before the literal, without their spacing.
    pub(super) arguments: String,
    /// Its position among the assertions that have all of the above in common.
    pub(super) twin: usize,
    /// The number of those assertions.
    pub(super) twins: usize,
    pub(super) value: String,
}
