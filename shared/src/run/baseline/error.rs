//! Why there is nothing to compare with.

use crate::system::InputError;

#[derive(Debug, thiserror::Error)]
pub(super) enum BaselineError {
    #[error("cannot compare with `{name}`: it is neither a file nor a revision")]
    Unknown { name: String, is_shallow: bool },
    #[error("cannot compare with `{name}`: it shares no history with HEAD")]
    Unrelated { name: String, is_shallow: bool },
    #[error(
        "cannot compare with {name}: it has not been measured, and this command does not do so"
    )]
    NotMeasured { name: String },
    #[error("cannot measure the baseline {name}: {cause}")]
    Unmeasurable { name: String, cause: String },
    #[error("cannot compare with {name}: {cause}")]
    Unreportable { name: String, cause: String },
}

impl InputError for BaselineError {
    fn help(&self) -> Option<String> {
        let help = match self {
            Self::Unknown { is_shallow, .. } | Self::Unrelated { is_shallow, .. }
                if *is_shallow =>
            {
                "this clone is shallow; fetch the history of the base branch, or pass a saved run"
            }
            Self::Unknown { .. } | Self::Unrelated { .. } => {
                "--baseline takes a run from --save, an lcov file, or a revision such as origin/main"
            }
            Self::NotMeasured { .. } => {
                "`cargo cov` and `cargo cov nextest` measure a revision; or pass a run from --save"
            }
            Self::Unmeasurable { .. } => {
                "pass a run from --save instead; `cargo cov report` shows today's run alone"
            }
            Self::Unreportable { .. } => return None,
        };
        Some(help.to_owned())
    }
}
