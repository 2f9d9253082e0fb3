//! The ways in which a binary or a profile can be unreadable.

pub(super) type Result<T> = std::result::Result<T, Malformed>;

/// Why some coverage data cannot be read. The text completes `cannot read FILE: `.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("it is cut short at byte {0}")]
    CutShort(usize),
    #[error("it is not a little-endian raw profile")]
    NotAProfile,
    #[error("it is for a big-endian target, and those are not read")]
    BigEndian,
    #[error("it has raw profile version {0}, and this release reads 9 to 11")]
    ProfileVersion(u64),
    #[error("its functions claim more counters than it has")]
    TooFewCounters,
    #[error("the counters of function {0} are outside the profile")]
    CountersOutsideProfile(u64),
    #[error("it has coverage mapping version {0}, and this release reads 6 and 7")]
    MappingVersion(u64),
    #[error("a file name is longer than any system allows")]
    FileNameTooLong,
    #[error("a function names a file that is not listed")]
    UnlistedFile,
    #[error("it has a region of kind {0}, which is not read")]
    RegionKind(u64),
    #[error("a region ends before it starts, or is beyond any file")]
    ImpossibleRegion,
    #[error("an MC/DC decision is incomplete, or has over 64 conditions or 4096 test vectors")]
    ImpossibleDecision,
    #[error("a region uses an expression that is not there")]
    MissingExpression,
    #[error("an expression uses itself")]
    CircularExpression,
    #[error("a region needs counter {index} of {total}")]
    MissingCounter { index: u32, total: usize },
    #[error("counter {index} of {total} belongs to no function")]
    UnownedCounter { index: usize, total: usize },
    #[error("counter {index} of {total} belongs to two functions")]
    SharedCounter { index: usize, total: usize },
    #[error("{0} claims an impossible size")]
    ImpossibleSize(&'static str),
    /// What a library or a caller said.
    #[error("{0}")]
    Other(String),
}

impl Malformed {
    pub(super) fn other(cause: impl ToString) -> Self {
        Self::Other(cause.to_string())
    }
}
