//! Everything that the result of a test can depend on, in a form that can be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::system::Digest;
use crate::system::files::FileStamp;

/// The key in [`State::compiled`] for the variables that the compiler looked up.
pub(crate) const ENV_MACRO_VARIABLES: &str = "a variable that `env!` reads";

/// The key in [`State::compiled`] for the instructions that build scripts print.
pub(crate) const BUILD_SCRIPT_INSTRUCTIONS: &str = "what a build script tells cargo";

/// The text of each source file of the workspace that was compiled, by its path in the repository.
pub(crate) type SourceTexts<'a> = BTreeMap<String, &'a str>;

/// The project as it is now.
pub(crate) struct Project<'a> {
    /// Its source files.
    pub(crate) texts: SourceTexts<'a>,
    /// All else that tests depend on.
    pub(crate) state: State,
}

/// All that tests depend on, besides the source files. It is stored in the index.
///
/// The key of a file is its path in the repository. Users read every key, as in "KEY changed".
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    /// When the files were looked at.
    pub(crate) taken: SystemTime,
    /// The toolchain, the flags and the environment, each under its [`Setting::key`].
    pub(crate) settings: BTreeMap<String, Digest>,
    /// The files that the compiler read other than the workspace's modules, along with
    /// [`ENV_MACRO_VARIABLES`] and [`BUILD_SCRIPT_INSTRUCTIONS`].
    pub(crate) compiled: BTreeMap<String, Digest>,
    /// Every other file.
    pub(crate) data: BTreeMap<String, DataFile>,
    /// The identity of each binary of the build.
    pub(crate) binaries: BTreeMap<String, Digest>,
    /// The absolute paths that reports have gone to. Tests are assumed not to read them.
    pub(crate) outputs: BTreeSet<PathBuf>,
}

/// A file that the compiler did not read, but that a test might.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct DataFile {
    /// While this stays the same, the file need not be read again.
    pub(crate) stamp: FileStamp,
    /// The digest of its contents.
    pub(crate) digest: Digest,
}

/// Something other than a file, whose change affects every test.
#[derive(Clone, Copy)]
pub(crate) enum Setting<'a> {
    /// The environment variable with this name.
    Variable(&'a str),
    /// The options of the harness and the build, and the choice of packages.
    Flags,
    /// The packages that were built, and their features.
    Dependencies,
    /// The compiler.
    Toolchain,
    /// The release of this crate.
    CovsnapVersion,
    /// A mark that only a stored state has, so that the next run finds a difference.
    FileSavedDuringRun,
}

impl Setting<'_> {
    /// The words that name it, in the index and to the user.
    pub(crate) fn key(self) -> String {
        match self {
            Self::Variable(name) => format!("the variable {name}"),
            Self::Flags => "the flags".to_owned(),
            Self::Dependencies => "the dependencies or their features".to_owned(),
            Self::Toolchain => "the toolchain".to_owned(),
            Self::CovsnapVersion => "the version of covsnap".to_owned(),
            Self::FileSavedDuringRun => "a file that was saved during the last run".to_owned(),
        }
    }
}

impl State {
    /// Whether a file is missing from the data because reports go to it, or to a folder above it.
    pub(super) fn is_output(&self, key: &str) -> bool {
        let is_named_by_output = |part: &Path| {
            !part.as_os_str().is_empty() && self.outputs.iter().any(|path| path.ends_with(part))
        };
        !self.data.contains_key(key) && Path::new(key).ancestors().any(is_named_by_output)
    }
}

/// Whether a key of [`State::compiled`] is something that a build script leaves for tests to read.
///
/// That is in no binary, so its change can affect a test that was not rebuilt.
pub(super) fn is_left_by_build_script(key: &str) -> bool {
    let is_generated_data = key.contains("/out/") && !key.ends_with(".rs");
    is_generated_data || key == BUILD_SCRIPT_INSTRUCTIONS
}

/// Whether a key is that of a Rust file in the repository, as opposed to C or a registry's package.
pub(super) fn is_own_rust(key: &str) -> bool {
    key.ends_with(".rs") && Path::new(key).is_relative()
}

/// The keys, in order, that only one side has or whose digests differ.
pub(super) fn differing_keys<'a, V>(
    old: &'a BTreeMap<String, V>,
    new: &'a BTreeMap<String, V>,
    digest: fn(&V) -> Digest,
) -> Vec<&'a str> {
    let keys: BTreeSet<&str> = old.keys().chain(new.keys()).map(String::as_str).collect();
    keys.into_iter()
        .filter(|&key| old.get(key).map(digest) != new.get(key).map(digest))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::affected::testing::empty_state;

    #[test]
    fn keys_differ_when_they_are_added_removed_or_changed() {
        fn check(old: &[(&str, &str)], new: &[(&str, &str)], expected: &[&str]) {
            let map = |entries: &[(&str, &str)]| -> BTreeMap<String, Digest> {
                let entries = entries.iter();
                entries
                    .map(|&(key, value)| (key.to_owned(), Digest::of(value)))
                    .collect()
            };
            assert_eq!(differing_keys(&map(old), &map(new), |&it| it), expected);
        }
        check(&[("a", "1")], &[("a", "1")], &[]);
        check(&[("a", "1")], &[("a", "2")], &["a"]);
        check(&[("b", "1")], &[("a", "1")], &["a", "b"]);
    }

    #[test]
    fn a_build_script_leaves_data_and_instructions_but_not_code() {
        assert!(is_left_by_build_script("target/build/x/out/table.bin"));
        assert!(is_left_by_build_script(BUILD_SCRIPT_INSTRUCTIONS));
        assert!(!is_left_by_build_script("target/build/x/out/code.rs"));
        assert!(!is_left_by_build_script(ENV_MACRO_VARIABLES));
    }

    #[test]
    fn a_report_and_the_files_below_it_are_outputs() {
        let mut state = empty_state();
        state.outputs.insert("/repo/reports/html".into());
        assert!(state.is_output("reports/html"));
        assert!(state.is_output("reports/html/index.html"));
        assert!(!state.is_output("reports/notes.txt"));
    }
}
