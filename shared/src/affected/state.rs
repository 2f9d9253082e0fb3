//! What any test can depend on, in a form that can be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::system::Digest;
use crate::system::files::FileStamp;

/// The text of each source file of the workspace that was compiled, by its path in the repository.
pub(crate) type SourceTexts = BTreeMap<String, String>;

/// The project as it is now.
pub(crate) struct Project {
    /// Its source files.
    pub(crate) texts: SourceTexts,
    /// All else that tests depend on.
    pub(crate) state: State,
}

/// What is known of a project without running a test. It is stored in the index.
///
/// The key of a file is its path in the repository. Users read every key, as in "KEY changed".
/// Nothing here but `binaries` depends on where the repository is.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    /// When the files were looked at.
    pub(crate) taken: SystemTime,
    /// The toolchain, the flags and the environment, each under its [`Setting::key`].
    pub(crate) settings: BTreeMap<String, Digest>,
    /// The variables that cargo sets for each suite's tests, by the suite's id and their names.
    pub(crate) suite_variables: BTreeMap<String, BTreeMap<String, Digest>>,
    /// Whether the reads of the tests that run are recorded.
    pub(crate) observes_reads: bool,
    /// The files that configure cargo or a dependency, on which every test depends.
    pub(crate) cargo_files: BTreeMap<String, DataFile>,
    /// The project's other files, less its modules. They stand in for a test's reads where those
    /// are not known, and are left out if all are.
    pub(crate) data: BTreeMap<String, DataFile>,
    /// Stands for every manifest and source file, compiled or not. A report depends on all of them.
    pub(crate) sources: Digest,
    /// Each binary, by its key.
    pub(crate) binaries: BTreeMap<String, BuiltBinary>,
    /// The paths that reports have gone to, which are left out of the data.
    pub(crate) outputs: BTreeSet<String>,
}

/// A program or a shared library of the workspace.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct BuiltBinary {
    /// It differs for any binary that is not the very same.
    pub(crate) identity: Digest,
    pub(crate) file_name: String,
}

/// A file that any test might depend on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct DataFile {
    /// While this stays the same, the file need not be read again.
    pub(crate) stamp: FileStamp,
    /// The digest of its contents.
    pub(crate) digest: Digest,
    /// Whether its owner may read, write and run it. A change of these leaves the stamp alone.
    pub(crate) rights: u32,
}

/// Something other than a file, whose change affects every test.
#[derive(Clone, Copy)]
pub(crate) enum Setting<'a> {
    /// The environment variable with this name.
    Variable(&'a str),
    /// The options of the harness and the build, and the choice of packages.
    Flags,
    /// Our tables under `metadata`.
    Configuration,
    /// The commits of the packages from git, which do not show in the names of their libraries.
    GitDependencies,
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
            Self::Configuration => "covsnap's configuration".to_owned(),
            Self::GitDependencies => "a dependency from git".to_owned(),
            Self::Toolchain => "the toolchain".to_owned(),
            Self::CovsnapVersion => "the version of covsnap".to_owned(),
            Self::FileSavedDuringRun => "a file that was saved during the last run".to_owned(),
        }
    }
}

impl State {
    /// A state that has nothing, and so differs from that of any project.
    pub(crate) fn empty() -> Self {
        Self {
            taken: SystemTime::UNIX_EPOCH,
            settings: BTreeMap::new(),
            suite_variables: BTreeMap::new(),
            observes_reads: false,
            cargo_files: BTreeMap::new(),
            data: BTreeMap::new(),
            sources: Digest::of(""),
            binaries: BTreeMap::new(),
            outputs: BTreeSet::new(),
        }
    }

    /// Whether a file is missing from the data because reports go to it, or to a folder above it.
    pub(super) fn is_output(&self, key: &str) -> bool {
        let is_within = |output: &String| Path::new(key).starts_with(output);
        !self.data.contains_key(key) && self.outputs.iter().any(is_within)
    }
}

/// Whether a key is that of a Rust file in the repository, as opposed to C or a registry's package.
pub(super) fn is_own_rust(key: &str) -> bool {
    key.ends_with(".rs") && Path::new(key).is_relative()
}

/// The keys, in order, that only one side has or whose values differ in the `part` that matters.
pub(super) fn differing_keys<'a, V, P: PartialEq>(
    old: &'a BTreeMap<String, V>,
    new: &'a BTreeMap<String, V>,
    part: fn(&V) -> P,
) -> Vec<&'a str> {
    let keys: BTreeSet<&str> = old.keys().chain(new.keys()).map(String::as_str).collect();
    keys.into_iter()
        .filter(|&key| old.get(key).map(part) != new.get(key).map(part))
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
    fn a_report_and_the_files_below_it_are_outputs_and_its_namesakes_are_not() {
        let mut state = empty_state();
        state.outputs.insert("reports/html".to_owned());
        assert!(state.is_output("reports/html"));
        assert!(state.is_output("reports/html/index.html"));
        assert!(!state.is_output("reports/notes.txt"));
        assert!(!state.is_output("html/page.txt"));
    }
}
