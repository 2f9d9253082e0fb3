//! The stored record of what each test ran, and of what the project was when it did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file_reads::FileRead;
use super::indexed_file::IndexedFile;
use super::state::State;
use crate::coverage::{Body, Run};
use crate::harness::{Status, TestId};
use crate::llvm::ProgramCode;
use crate::profiles::FunctionId;
use crate::system::{Digest, InputError, Result, Stored, files};
use crate::workspace::{Tool, Workspace};

/// What each test ran, in the last run with `--per-test` or `--affected`.
#[derive(Serialize, Deserialize)]
pub struct Index {
    /// The tests. Hits refer to a test by its place here.
    pub(super) tests: Vec<IndexedTest>,
    /// Every source file of the workspace that was compiled, including test code, by its path in
    /// the repository.
    pub(crate) files: BTreeMap<String, IndexedFile>,
    /// The functions that tests entered. A test refers to one by its place here.
    pub(super) functions: Vec<FunctionId>,
    /// The same for what tests saw of files.
    pub(super) reads: Vec<FileRead>,
    /// The fingerprints of each binary that has them, for the functions that were entered.
    pub(super) programs: BTreeMap<String, ProgramCode>,
    /// For the same binaries, what else they were linked from, and how.
    pub(super) links: BTreeMap<String, Digest>,
    /// All else that the tests depended on.
    pub(crate) state: State,
    /// The whole run, encoded, which is used again when nothing has changed.
    #[serde(with = "serde_bytes")]
    pub(super) run: Vec<u8>,
}

/// A test, as it was when it last ran.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct IndexedTest {
    pub(super) id: TestId,
    pub(super) status: Status,
    pub(super) doubt: Option<Doubt>,
    /// Its own binary, and then those that it started.
    pub(super) binaries: Vec<String>,
    /// It may have started its own binary again, and so have run other tests.
    pub(super) may_start_itself: bool,
    /// The functions that it entered, in any of those binaries.
    pub(super) functions: Vec<u32>,
    /// What it saw of files, if that was observed.
    pub(super) reads: Option<Vec<u32>>,
}

impl IndexedTest {
    pub(super) fn known_reads(&self) -> &[u32] {
        self.reads.as_deref().unwrap_or_default()
    }
}

/// Why not all that a test depends on is known, so that it must run each time.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Doubt {
    Doctest,
    StartsBuildTool,
    /// A profile was lost, or is of a program that cargo did not build for this run.
    UnknownCode,
    UnknownReads,
}

impl Doubt {
    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::Doctest => "doctests are compiled as they run",
            Self::StartsBuildTool => "starts cargo or rustc",
            Self::UnknownCode => "not all code that ran could be recorded",
            Self::UnknownReads => "not all files that were read could be recorded",
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum IndexError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
}

impl InputError for IndexError {
    fn help(&self) -> Option<String> {
        Some("`cargo cov --per-test` writes it afresh".to_owned())
    }
}

impl Index {
    /// Where a tool stores its index of a workspace.
    pub(crate) fn path(workspace: &Workspace, tool: Tool) -> PathBuf {
        workspace.state_dir(tool).join("index")
    }

    /// Decodes and checks an index. The error says what is wrong with it.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let index = Self::decode(bytes)?;
        let mut bodies = index.files.values().flat_map(|file| &file.bodies);
        if !bodies.all(Body::is_valid) {
            return Err("it holds a region that no source can have".to_owned());
        }
        if !index.has_valid_numbers() {
            return Err("it refers to something that it does not have".to_owned());
        }
        Ok(index)
    }

    fn has_valid_numbers(&self) -> bool {
        let are_below = |numbers: &[u32], len| numbers.iter().all(|&it| (it as usize) < len);
        let is_valid_test = |test: &IndexedTest| {
            are_below(&test.functions, self.functions.len())
                && are_below(test.known_reads(), self.reads.len())
        };
        let is_valid_file = |file: &IndexedFile| {
            let mut functions = file.functions.iter();
            functions.all(|&(_, body)| (body as usize) < file.bodies.len())
        };
        self.tests.iter().all(is_valid_test) && self.files.values().all(is_valid_file)
    }

    /// Reads the workspace's index. It returns `None` if no run has recorded each test yet.
    pub fn load(workspace: &Workspace) -> Result<Option<Self>> {
        Self::load_from(&Self::path(workspace, Tool::Cov))
    }

    pub(crate) fn load_from(path: &Path) -> Result<Option<Self>> {
        let path = path.to_owned();
        let Some(bytes) = files::read_if_present(&path)? else {
            return Ok(None);
        };
        match Self::from_bytes(&bytes) {
            Ok(index) => Ok(Some(index)),
            Err(cause) => Err(IndexError::Unreadable { path, cause }.into()),
        }
    }

    /// Every test, whether or not it ran any line.
    pub(crate) fn test_ids(&self) -> impl Iterator<Item = &TestId> {
        self.tests.iter().map(|test| &test.id)
    }

    /// The tests that ran each line of a file. It is empty if the index has another text for it.
    pub(crate) fn line_tests(
        &self,
        path: &str,
        source: Option<&str>,
    ) -> BTreeMap<u32, Vec<&TestId>> {
        let mut tests: BTreeMap<u32, Vec<&TestId>> = BTreeMap::new();
        let Some(file) = self.files.get(path) else {
            return tests;
        };
        if source != Some(file.source.as_str()) {
            return tests;
        }
        for (number, mut lines) in file.lines_by_test(|_| true) {
            let Some(test) = self.tests.get(number as usize) else {
                continue;
            };
            lines.sort_unstable();
            lines.dedup();
            for line in lines {
                tests.entry(line).or_default().push(&test.id);
            }
        }
        tests
    }

    /// Whether this index was made by exactly that run.
    pub fn is_of(&self, run: &Run) -> bool {
        // The bytes may be of an earlier version, so it is the runs that are compared.
        Run::decode(&self.run).is_ok_and(|own| own.has_counts_of(run))
    }

    /// Whether some test ran without its reads being observed.
    pub(crate) fn has_unobserved_tests(&self) -> bool {
        self.tests.iter().any(|test| test.reads.is_none())
    }

    /// Each test's binary and name.
    pub(crate) fn test_names(&self) -> BTreeSet<String> {
        self.tests.iter().map(|test| test.id.to_string()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::affected::testing::{PATH, SOURCE, sample_index};
    use crate::system::testing::fixture;

    #[test]
    fn each_line_has_the_tests_that_ran_it() {
        let index = sample_index();
        let lines = index.line_tests(PATH, Some(SOURCE));
        assert!(lines[&1] == [&index.tests[0].id]);
        assert!(lines[&2] == [&index.tests[1].id]);
    }

    #[test]
    fn another_text_or_file_has_no_tests() {
        let index = sample_index();
        assert!(index.line_tests(PATH, Some("fn other() {}")).is_empty());
        assert!(index.line_tests(PATH, None).is_empty());
        assert!(index.line_tests("other.rs", Some(SOURCE)).is_empty());
    }

    #[test]
    fn a_body_without_regions_is_refused() {
        let mut index = sample_index();
        index.files.get_mut(PATH).unwrap().bodies[0].regions.clear();
        let error = Index::from_bytes(&index.encode()).err().unwrap();
        assert_eq!(error, "it holds a region that no source can have");
    }

    #[test]
    fn a_test_with_a_function_that_is_not_there_is_refused() {
        let mut index = sample_index();
        index.functions.pop();
        assert!(Index::from_bytes(&index.encode()).is_err());
    }

    #[test]
    #[cfg_attr(windows, ignore = "the times in it are finer than Windows keeps them")]
    fn a_stored_index_is_written_back_byte_for_byte() {
        let stored = std::fs::read(fixture("../fuzz/seeds/index")).unwrap();
        assert!(Index::from_bytes(&stored).unwrap().encode() == stored);
    }
}
