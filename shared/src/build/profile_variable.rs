//! The variable that tells a measured program where to write.

use std::path::Path;
use std::process::Command;

/// Makes a program write its profiles to the files that `pattern` names.
pub(crate) fn direct_profiles(command: &mut Command, pattern: &Path) {
    command.env("LLVM_PROFILE_FILE", pattern);
    // A measured program sets this for its descendants. Their runtime then creates no folder, and
    // loses its counts.
    command.env_remove("__LLVM_PROFILE_RT_INIT_ONCE");
}
