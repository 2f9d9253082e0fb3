//! The variable that tells a measured program where to write.

use std::path::Path;
use std::process::Command;

/// Tells a program where to write its profiles.
pub(crate) fn direct_profiles<'a>(command: &'a mut Command, pattern: &Path) -> &'a mut Command {
    // A measured program sets this for its descendants, whose runtime then creates no folder and loses its counts.
    command
        .env("LLVM_PROFILE_FILE", pattern)
        .env_remove("__LLVM_PROFILE_RT_INIT_ONCE")
}
