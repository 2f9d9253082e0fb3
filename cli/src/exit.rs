//! The exit codes of both programs.

use covsnap::{Error, Verdict};

use crate::console::Console;

/// An exit code. The variants go from best to worst, so `max` picks the one to exit with when
/// several apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Nothing went wrong.
    Success = 0,
    /// A gate failed, or snapshots differ.
    Unmet = 1,
    /// The arguments or settings are wrong, or an error occurred that has no code of its own.
    BadInput = 2,
    /// The filter matched no test.
    NoTestMatched = 4,
    /// A test failed.
    TestFailed = 100,
    /// Cargo could not build the project.
    BuildFailed = 101,
}

impl Exit {
    /// Returns the code for a run of the tests. If the filter matched no test, this also prints
    /// an error, because no reporter has said so.
    pub fn after_tests(verdict: Verdict, console: &Console) -> Self {
        match verdict {
            Verdict::Passed => Self::Success,
            Verdict::NoMatch => {
                console.error("the filter matched no test");
                Self::NoTestMatched
            }
            Verdict::Failed => Self::TestFailed,
        }
    }

    /// Prints an error, and returns the code for it.
    pub fn after_error(error: &anyhow::Error, console: &Console) -> Self {
        console.error(&format!("{error:#}"));
        match error.downcast_ref() {
            Some(Error::Build) => Self::BuildFailed,
            _ => Self::BadInput,
        }
    }
}
