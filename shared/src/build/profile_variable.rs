//! The variable that tells a measured program where to write.

use std::path::Path;
use std::process::Command;

/// By this variable, tests and build scripts written for cargo-llvm-cov tell that they are measured.
pub(super) const IS_MEASURED: &str = "CARGO_LLVM_COV";

/// Makes a program write its profiles to the files that `pattern` names.
pub(crate) fn direct_profiles(command: &mut Command, pattern: &Path) {
    command.env("LLVM_PROFILE_FILE", pattern);
    command.env(IS_MEASURED, "1");
    // A measured program sets this for its descendants. Their runtime then creates no folder, and
    // loses its counts.
    command.env_remove("__LLVM_PROFILE_RT_INIT_ONCE");
}
