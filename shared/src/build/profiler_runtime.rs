//! Refuses a target whose standard library came without LLVM's profiler runtime.
//!
//! Rustc would compile every dependency first, and then speak of a missing crate.

use std::path::Path;

use super::error::BuildError;
use super::toolchain::Toolchain;
use crate::system::{Result, files, paths};
use crate::workspace::{CargoOptions, compiler};

/// Checks each target that has not passed in this build folder yet, so a rerun starts no compiler.
pub(super) fn require(toolchain: &Toolchain, options: &CargoOptions, folder: &Path) -> Result<()> {
    for target in toolchain.targets() {
        let passed = folder.join(format!("has-profiler-{target}"));
        if passed.exists() {
            continue;
        }
        if is_missing(toolchain, target) && !brings_own(toolchain, options, target) {
            let target = target.clone();
            return Err(BuildError::NoProfilerRuntime { target }.into());
        }
        files::write_file(&passed, b"")?;
    }
    Ok(())
}

/// A target that is unknown or not installed is left to cargo, which says what to do about it.
fn is_missing(toolchain: &Toolchain, target: &str) -> bool {
    let Ok(folder) = compiler::library_folder(&toolchain.config, target) else {
        return false;
    };
    let libraries = files::entries(&folder);
    let has = |start| {
        let mut names = libraries.iter().map(|path| paths::file_name(path));
        names.any(|name| name.starts_with(start))
    };
    has("libcore-") && !has("libprofiler_builtins-")
}

/// Whether the user compiles the standard library, or links some other runtime.
fn brings_own(toolchain: &Toolchain, options: &CargoOptions, target: &str) -> bool {
    let config = &toolchain.config;
    let mut flags = compiler::rustflags(config, target);
    flags.extend(options.general.iter().cloned());
    let replaces_it = |flag: &String| {
        let words = ["build-std", "profiler-runtime", "--sysroot"];
        words.iter().any(|word| flag.contains(word))
    };
    flags.iter().any(replaces_it) || config.get(&["unstable", "build-std"]).is_some()
}
