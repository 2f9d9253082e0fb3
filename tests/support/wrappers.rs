//! Wrappers and runners, as users write them, that need no shell.

use std::env::consts::EXE_EXTENSION;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::project::Project;

const SOURCE: &str = include_str!("programs/pass_on.rs");

/// The compiled program. Cargo does not build it, since it would be instrumented when this project is measured.
static PASS_ON: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let version = BuildHasherDefault::<DefaultHasher>::new().hash_one(SOURCE);
    let program = folder.join(format!("pass-on-{version:x}"));
    if !program.exists() {
        let scratch = tempfile::tempdir_in(folder).unwrap();
        fs::write(scratch.path().join("pass_on.rs"), SOURCE).unwrap();
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2021", "-Cstrip=debuginfo", "pass_on.rs"]);
        assert!(rustc.current_dir(&scratch).status().unwrap().success());
        let built = scratch.path().join("pass_on").with_extension(EXE_EXTENSION);
        // Another process may have been faster.
        _ = fs::hard_link(built, &program);
    }
    program
});

impl Project {
    /// Adds a program that leaves the file `PATH.used`, and then runs `command`, as `programs/pass_on.rs` describes.
    pub(crate) fn write_wrapper(&self, path: &str, command: &str) {
        self.write(&format!("{path}.command"), command);
        let program = self.root.join(path).with_extension(EXE_EXTENSION);
        fs::hard_link(&*PASS_ON, program).unwrap();
    }

    /// Makes a wrapper that runs `command` the runner of every target.
    pub(crate) fn set_runner(&self, command: &str) {
        self.write_wrapper("runner", command);
        self.write(
            ".cargo/config.toml",
            "[target.'cfg(all())']\nrunner = './runner'\n",
        );
    }
}
