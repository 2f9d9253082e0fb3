//! The result of a measured run.

use crate::coverage::Run;
use crate::run::session::Verdict;

/// What a run counted, and how its tests went.
#[non_exhaustive]
pub struct Measured {
    /// The counts.
    pub run: Run,
    /// Whether the tests, or the program, succeeded.
    pub verdict: Verdict,
}
