//! The ways in which a binary or a profile can be unusable.

use std::path::PathBuf;

use crate::llvm::Malformed;
use crate::system::InputError;

/// A problem that stops counting. One damaged profile is only a warning, and is not among these.
#[derive(Debug, thiserror::Error)]
pub(super) enum CountError {
    #[error("cannot read the coverage data of {}: {cause}", path.display())]
    UnreadableBinary { path: PathBuf, cause: Malformed },
    #[error("cannot read the profile {name}: {cause}")]
    UnknownProfileVersion { name: String, cause: Malformed },
    #[error("cannot count {function}: {cause}")]
    BadMapping { function: String, cause: Malformed },
}

impl InputError for CountError {
    fn help(&self) -> Option<String> {
        let help = match self {
            Self::UnreadableBinary { .. } => {
                "`cargo cov clean` builds it afresh; with COVSNAP_PROFILE_RECORDS=1 no debug info is needed"
            }
            Self::UnknownProfileVersion { .. } => {
                "if the toolchain is newer than covsnap, update covsnap"
            }
            Self::BadMapping { .. } => return None,
        };
        Some(help.to_owned())
    }
}
