//! The static library that counts blocks, which the user's rustc compiles once for each target.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::plan::Plan;
use crate::llvm::archive_of;
use crate::system::{Digest, files};

const SOURCE: &str = include_str!("../../runtime/block_counters.rs");

/// The library's name for the linker.
pub(super) const LIBRARY: &str = "covsnap_blocks";

/// The runtime of one target, which may or may not have been compiled yet.
pub(super) struct BlockRuntime<'a> {
    plan: &'a Plan,
    target: &'a str,
    /// The folder that holds the library.
    pub(super) folder: PathBuf,
}

impl<'a> BlockRuntime<'a> {
    /// Returns `None` for a target that has no runtime. Without a `target`, it is for the host.
    pub(super) fn of(build_folder: &Path, plan: &'a Plan, target: Option<&'a str>) -> Option<Self> {
        let target = target.unwrap_or(&plan.host);
        let is_known = matches!(target.split('-').next(), Some("x86_64" | "aarch64"))
            && (target.ends_with("-linux-gnu") || target.ends_with("-linux-musl"));
        let name = format!("{target}-{:016x}", Digest::of(SOURCE).short());
        is_known.then(|| Self {
            plan,
            target,
            folder: build_folder.join("blocks").join(name),
        })
    }

    pub(super) fn path(&self) -> PathBuf {
        self.folder.join(format!("lib{LIBRARY}.a"))
    }

    /// Compiles the library if it is missing, and returns whether it is there.
    ///
    /// A failure is no error. The crate then gets no block counters, and the report names the
    /// functions that lack them.
    pub(super) fn provide(&self, rustc: &[OsString]) -> bool {
        self.path().exists() || self.compile(rustc).is_some()
    }

    fn compile(&self, rustc: &[OsString]) -> Option<()> {
        files::create_folder(&self.folder).ok()?;
        // Several crates may get here at once.
        let scratch = tempfile::tempdir_in(&self.folder).ok()?;
        let source = scratch.path().join(format!("{LIBRARY}.rs"));
        let object = source.with_extension("o");
        std::fs::write(&source, SOURCE).ok()?;

        let (program, first_args) = rustc.split_first()?;
        let output = Command::new(program)
            .args(first_args)
            .args(["--edition=2021", "--crate-type=lib", "--emit=obj"])
            .args(["-Copt-level=2", "-Cpanic=abort", "-Ccodegen-units=1"])
            .args(["--cap-lints=allow", "--target", self.target, "-o"])
            .args([&object, &source])
            .env("COVSNAP_DEFAULT_PROFILE", self.plan.default_profile())
            .output()
            .ok()?;
        if !output.status.success() {
            return None;
        }
        let archive = archive_of(&files::read(&object).ok()?)?;
        files::write_file(&self.path(), &archive).ok()
    }
}
