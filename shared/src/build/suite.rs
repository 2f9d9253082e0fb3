//! A group of tests that one command runs.

use std::ffi::OsString;
use std::path::PathBuf;

/// The tests of one binary, or the doctests of one library.
#[derive(Clone, Debug)]
pub(crate) struct Suite {
    /// `PACKAGE`, `PACKAGE::TEST` or `PACKAGE::KIND/NAME`.
    pub(crate) id: String,
    pub(crate) package: String,
    /// The arguments that make cargo choose it within its package.
    pub(crate) selector: Vec<String>,
    pub(crate) protocol: Protocol,
    /// The program and its first arguments.
    pub(crate) command: Vec<OsString>,
    pub(crate) executable: Option<PathBuf>,
    pub(crate) folder: PathBuf,
    /// What cargo adds to our own environment.
    pub(crate) env: Vec<(OsString, OsString)>,
}

impl Suite {
    /// What it is called where its tests cannot be told apart.
    pub(crate) fn name_as_one_test(&self) -> &str {
        self.selector
            .last()
            .map_or("", |word| word.trim_start_matches('-'))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Libtest,
    /// Libtest's events, from tests that cannot be listed or picked by their exact names.
    Rustdoc,
    /// A harness of its own, which is one test.
    ExitCode,
}
