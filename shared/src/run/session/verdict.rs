//! The overall result of running tests.

use crate::system::{InputError, Result};

const NEXTEST_NO_TESTS_RUN: i32 = 4;
const NEXTEST_TESTS_FAILED: i32 = 100;
/// Cargo exits with this when it does not know a command.
const CARGO_ERROR: i32 = 101;

/// How the tests went, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// No test failed.
    Passed,
    /// A filter matched no test.
    NoMatch,
    /// At least one test did not pass.
    Failed,
}

#[derive(Debug, thiserror::Error)]
enum NextestError {
    #[error("cannot run nextest")]
    NotInstalled,
    #[error("nextest exited with {code}")]
    UnexpectedExit { code: i32 },
}

impl InputError for NextestError {
    fn help(&self) -> Option<String> {
        match self {
            Self::NotInstalled => {
                Some("install it with `cargo install cargo-nextest --locked`".to_owned())
            }
            Self::UnexpectedExit { .. } => None,
        }
    }
}

impl Verdict {
    /// Interprets the exit code of `cargo nextest run`, after a build that succeeded.
    pub(crate) fn of_nextest(code: Option<i32>) -> Result<Self> {
        match code {
            Some(0) => Ok(Self::Passed),
            Some(NEXTEST_NO_TESTS_RUN) => Ok(Self::NoMatch),
            Some(NEXTEST_TESTS_FAILED) | None => Ok(Self::Failed),
            Some(CARGO_ERROR) => Err(NextestError::NotInstalled.into()),
            Some(code) => Err(NextestError::UnexpectedExit { code }.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_known_exit_codes_of_nextest_are_verdicts() {
        let verdict = |code| Verdict::of_nextest(code).unwrap();
        assert_eq!(verdict(Some(0)), Verdict::Passed);
        assert_eq!(verdict(Some(4)), Verdict::NoMatch);
        assert_eq!(verdict(Some(100)), Verdict::Failed);
        assert_eq!(verdict(None), Verdict::Failed);
    }

    #[test]
    fn other_exit_codes_of_nextest_are_errors() {
        let error = |code| Verdict::of_nextest(Some(code)).unwrap_err().to_string();
        assert!(error(101).starts_with("cannot run nextest\n  help: install it"));
        assert_eq!(error(96), "nextest exited with 96");
    }
}
