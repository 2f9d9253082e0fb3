//! The ways in which the options of a run can be wrong.

use std::path::PathBuf;

use crate::system::InputError;

/// Why the options of a run cannot be used.
#[derive(Debug, thiserror::Error)]
pub(super) enum OptionsError {
    #[error("there is no harness profile `{name}`")]
    UnknownProfile { name: String, known: Vec<String> },
    #[error("{}: harness profiles are for the whole workspace", manifest.display())]
    ProfileOutsideRoot { manifest: PathBuf },
    #[error("{cause}")]
    InvalidProfile { cause: serde_json::Error },
    #[error("{flag} needs a process for each test, and not --isolate binary")]
    FlagNeedsIsolation { flag: String },
    #[error(
        "--isolate binary cannot be had with limits, retries or guards, \
         which are for one test at a time"
    )]
    LimitsNeedIsolation,
    #[error("guards and --effects cannot be had here: {cause}")]
    CannotObserveCalls { cause: String },
    #[error("doctests cannot be guarded")]
    GuardedDoctests,
}

impl InputError for OptionsError {
    fn help(&self) -> Option<String> {
        match self {
            Self::UnknownProfile { known, .. } => {
                Some(format!("the profiles are {}", known.join(", ")))
            }
            Self::ProfileOutsideRoot { .. } => {
                Some("move them to [workspace.metadata.harness] in the root manifest".to_owned())
            }
            Self::GuardedDoctests => {
                Some("run them by themselves, with no --allow option".to_owned())
            }
            _ => None,
        }
    }
}
