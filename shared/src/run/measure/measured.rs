//! The result of a measured run.

use crate::coverage::{Run, Selection};
use crate::harness::Summary;
use crate::run::session::Verdict;

/// What a run counted, and how its tests went.
#[non_exhaustive]
pub struct Measured {
    /// The counts.
    pub run: Run,
    /// Whether the tests, or the program, succeeded.
    pub verdict: Verdict,
}

impl Measured {
    /// Whether a filter matched no test. Such a run is not kept, and is not worth a report.
    pub fn filter_matched_nothing(&self) -> bool {
        self.verdict == Verdict::NoMatch && self.run.partial
    }
}

/// The tests that a run has counts of. Those that it `planned` did not all run if it stopped early.
pub(super) fn selection_after(planned: Option<Selection>, summary: &Summary) -> Option<Selection> {
    if summary.stopped_early {
        return Some(Selection::Uncounted);
    }
    planned
}
