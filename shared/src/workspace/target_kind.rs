//! The kinds of target that cargo's flags can choose.

use cargo_metadata::Target;

/// The kind of a target that can hold tests. Every kind of library is a [`Lib`](Self::Lib).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TargetKind {
    Lib,
    Bin,
    Test,
    Bench,
    Example,
}

impl TargetKind {
    pub(crate) fn of(target: &Target) -> Self {
        if target.is_bin() {
            Self::Bin
        } else if target.is_test() {
            Self::Test
        } else if target.is_bench() {
            Self::Bench
        } else if target.is_example() {
            Self::Example
        } else {
            Self::Lib
        }
    }

    /// The word for it in cargo's flags and in a manifest.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Lib => "lib",
            Self::Bin => "bin",
            Self::Test => "test",
            Self::Bench => "bench",
            Self::Example => "example",
        }
    }
}
