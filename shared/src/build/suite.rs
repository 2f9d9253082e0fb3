//! A group of tests that one command runs.

use std::ffi::OsString;
use std::path::PathBuf;

/// The tests of one binary, or the doctests of one library.
#[derive(Clone, Debug)]
pub(crate) struct Suite {
    /// `PACKAGE`, `PACKAGE::TEST` or `PACKAGE::KIND/NAME`.
    pub(crate) id: String,
    pub(crate) package: String,
    /// The arguments that make cargo choose this suite within its package.
    pub(crate) selector: Vec<String>,
    pub(crate) protocol: Protocol,
    /// The program and its first arguments.
    pub(crate) command: Vec<OsString>,
    /// The test binary. Doctests have none.
    pub(crate) executable: Option<PathBuf>,
    /// The working folder.
    pub(crate) folder: PathBuf,
    /// The variables that cargo adds to our own environment.
    pub(crate) env: Vec<(OsString, OsString)>,
}

impl Suite {
    /// The value that an environment variable has under `cargo test`.
    pub(crate) fn variable(&self, name: &str) -> Option<OsString> {
        match self.env.iter().find(|(key, _)| key == name) {
            Some((_, value)) => Some(value.clone()),
            None => std::env::var_os(name),
        }
    }

    /// The name of the single test that stands for the suite, where its tests cannot be told apart.
    pub(crate) fn name_as_one_test(&self) -> &str {
        self.selector
            .last()
            .map_or("", |word| word.trim_start_matches('-'))
    }
}

/// How a suite reports its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    /// Through libtest's events. Its tests can be listed and picked by name.
    Libtest,
    /// Through libtest's events, but its tests cannot be listed or picked by their exact names.
    Rustdoc,
    /// Through its exit code alone. It has a harness of its own, and counts as one test.
    ExitCode,
}
