//! The user's choice of where blocks are counted, which both the build and the readers follow.

use serde::{Deserialize, Serialize};

const VARIABLE: &str = "COVSNAP_BLOCKS";

/// Which code gets block counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum BlockCounting {
    Off,
    /// The bodies that a macro has left without regions.
    WhereNeeded,
    /// Every function, in place of its regions. This is only for checking the method.
    Everywhere,
    /// The same as `WhereNeeded`, also in crates that only have plain functions under a macro.
    UnderMacros,
}

impl BlockCounting {
    pub(crate) fn from_env() -> Self {
        match std::env::var(VARIABLE).as_deref() {
            Ok("0") => Self::Off,
            Ok("macros") => Self::UnderMacros,
            Ok("everywhere") => Self::Everywhere,
            _ => Self::WhereNeeded,
        }
    }
}
