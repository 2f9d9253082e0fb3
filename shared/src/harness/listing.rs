//! Tests, their names, and the list of them that each suite has.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::build::{Protocol, Suite};
use crate::system::text::one_line;

/// One test, as its binary lists it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Test {
    pub(crate) name: String,
    /// If the test is ignored, the reason, which may be empty.
    pub(crate) ignored: Option<String>,
    /// The file, as rustc was given it, and the line of the test's name.
    pub(crate) place: Option<(PathBuf, u32)>,
}

/// Names a test within the whole workspace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct TestId {
    pub(crate) binary: String,
    pub(crate) name: String,
}

impl TestId {
    pub(crate) fn new(suite: &Suite, test: &Test) -> Self {
        Self {
            binary: suite.id.clone(),
            name: test.name.clone(),
        }
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", one_line(&self.binary), one_line(&self.name))
    }
}

/// The tests of one suite that are to run.
#[derive(Clone)]
pub(crate) struct Listing<'a> {
    pub(crate) suite: &'a Suite,
    /// Doctests, and a harness that we do not know, are listed as one test.
    pub(crate) tests: Vec<Test>,
    /// How to talk to the binary, which may understand less than its suite promised.
    pub(crate) protocol: Protocol,
    /// Whether the user's own filters pick exactly these tests, because none was taken out.
    pub(super) matches_filters: bool,
    pub(super) dialect: Dialect,
}

impl Listing<'_> {
    /// Takes out the tests that `keep` rejects.
    pub(crate) fn retain(&mut self, keep: impl FnMut(&Test) -> bool) {
        let before = self.tests.len();
        self.tests.retain(keep);
        if self.tests.len() != before {
            self.matches_filters = false;
        }
    }

    /// Like [`retain`](Self::retain), for a run without the filters that the list was made with.
    pub(crate) fn pick(&mut self, keep: impl FnMut(&Test) -> bool) {
        self.tests.retain(keep);
        self.matches_filters = false;
    }

    /// The tests that are not ignored.
    pub(super) fn runnable(&self) -> impl Iterator<Item = &Test> {
        self.tests.iter().filter(|test| test.ignored.is_none())
    }

    /// Whether these are doctests, whose names and number are not known until they run.
    pub(super) fn is_doctests(&self) -> bool {
        self.protocol == Protocol::Rustdoc
    }
}

/// Which of libtest's optional flags we pass to a binary.
///
/// Older versions of libtest lack `--fail-fast`, and later ones may drop `--logfile`.
#[derive(Clone, Copy, Default)]
pub(super) struct Dialect {
    /// Whether tests run with libtest's unstable options, and so report in JSON.
    pub(super) json: bool,
    pub(super) logfile: bool,
    pub(super) fail_fast: bool,
}
