//! Makes a new index from what the tests ran.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use rayon::prelude::*;

use super::index::{Index, IndexedTest};
use super::indexed_file::{COMPILER, EncodedHits, Hit, IndexedFile};
use super::state::{Project, SourceTexts, is_own_rust};
use crate::build::Protocol;
use crate::coverage::Run;
use crate::harness::{Listing, Status, Summary, TestId};
use crate::profiles::{Bodies, BodyId, CounterSums, CountsByBody, MeasuredCode};
use crate::system::{Result, Stored};
use crate::workspace::Workspace;

/// How many tests are evaluated at once. Evaluated counts take far more memory than encoded ones.
const TESTS_PER_BATCH: usize = 64;

/// An index that is being filled.
pub(crate) struct IndexBuilder<'a> {
    workspace: &'a Workspace,
    /// The binaries that cargo built, in order.
    built_binaries: Vec<PathBuf>,
    tests: Vec<IndexedTest>,
    /// The hits of each file of the code's bodies.
    hits: Vec<EncodedHits>,
}

/// A test that has just run.
struct FinishedTest<'a> {
    listing: &'a Listing<'a>,
    id: TestId,
    status: Status,
    sums: &'a CounterSums,
}

impl<'a> IndexBuilder<'a> {
    /// Starts an index for these bodies. `built_binaries` must be sorted.
    pub(crate) fn new(
        workspace: &'a Workspace,
        built_binaries: Vec<PathBuf>,
        bodies: &Bodies,
    ) -> Self {
        Self {
            workspace,
            built_binaries,
            tests: Vec::new(),
            hits: vec![EncodedHits::default(); bodies.files.len()],
        }
    }

    /// Adds a test, and returns the number that its hits must have.
    pub(super) fn add_test(&mut self, test: IndexedTest) -> u32 {
        self.tests.push(test);
        self.tests.len() as u32 - 1
    }

    pub(super) fn add_hit(&mut self, test: u32, id: BodyId, counts: Vec<i64>) {
        let body = id.body;
        self.hits[id.file as usize].push(&Hit { test, body, counts });
    }

    fn add_hits(&mut self, test: u32, counts: CountsByBody) {
        for (id, counts) in counts {
            self.add_hit(test, id, counts);
        }
    }

    /// Adds what proc macros ran while the build was made.
    pub(crate) fn add_compile_time(&mut self, counts: CountsByBody) {
        self.add_hits(COMPILER, counts);
    }

    /// Adds the listed tests that ran, with the counters that `each` has for them.
    pub(crate) fn add_finished_tests(
        &mut self,
        code: &MeasuredCode<'_>,
        listings: &[Listing<'_>],
        summary: &Summary,
        each: &HashMap<TestId, CounterSums>,
    ) -> Result<()> {
        let nothing = CounterSums::default();
        let mut finished = Vec::new();
        for listing in listings {
            for id in ids_of(listing, each) {
                let status = summary.statuses.get(&id).copied();
                // Doctests are listed as one test, which has no status of its own.
                if status.is_some() || listing.protocol == Protocol::Rustdoc {
                    finished.push(FinishedTest {
                        listing,
                        status: status.unwrap_or_default(),
                        sums: each.get(&id).unwrap_or(&nothing),
                        id,
                    });
                }
            }
        }

        for batch in finished.chunks(TESTS_PER_BATCH) {
            let evaluated: Vec<CountsByBody> = batch
                .par_iter()
                .map(|test| code.evaluate(test.sums))
                .collect::<Result<_>>()?;
            for (test, counts) in batch.iter().zip(evaluated) {
                let number = self.add_test(self.describe(test, code));
                self.add_hits(number, counts);
            }
        }
        Ok(())
    }

    /// Works out which binaries a test ran, and whether all that it ran is known.
    fn describe(&self, test: &FinishedTest<'_>, code: &MeasuredCode<'_>) -> IndexedTest {
        let mut binaries = BTreeSet::new();
        if let Some(own) = &test.listing.suite.executable {
            binaries.insert(self.workspace.relative(own));
        }
        let mut ran_other_binary = false;
        for id in test.sums.binaries.keys() {
            match code.catalog.path_of(id) {
                Some(path) if self.built_binaries.binary_search(&path.into()).is_ok() => {
                    binaries.insert(self.workspace.relative(path));
                }
                _ => ran_other_binary = true,
            }
        }
        let lacks_profiles = test.sums.binaries.is_empty() || !test.sums.losses.is_empty();
        let is_incomplete = test.status != Status::Ignored && (ran_other_binary || lacks_profiles);
        IndexedTest {
            id: test.id.clone(),
            status: test.status,
            is_opaque: is_incomplete || test.listing.protocol == Protocol::Rustdoc,
            binaries: Vec::from_iter(binaries),
        }
    }

    /// Records that any of the tests added so far may have run more than its hits say.
    pub(crate) fn mark_all_opaque(&mut self) {
        for test in &mut self.tests {
            test.is_opaque = true;
        }
    }

    /// Compresses the hits of each source file, in parallel, and returns the index.
    pub(crate) fn finish(self, bodies: &Bodies, project: Project<'_>, run: &Run) -> Index {
        let mut counted = HashMap::new();
        for (file, hits) in bodies.files.iter().zip(&self.hits) {
            counted.insert(self.workspace.relative(&file.path), (file, hits));
        }
        // C files, and the files of dependencies, are among the counted ones but are no modules.
        let mut texts: SourceTexts<'_> = project.texts;
        for (key, file) in &run.files {
            if let Some(source) = &file.source
                && !is_own_rust(key)
            {
                texts.entry(key.clone()).or_insert(source);
            }
        }
        let files = texts.into_par_iter().map(|(key, text)| {
            let source = text.to_owned();
            let file = match counted.get(&key) {
                Some((file, hits)) => IndexedFile::new(source, file.bodies.clone(), hits),
                None => IndexedFile::new(source, Vec::new(), &EncodedHits::default()),
            };
            (key, file)
        });
        Index {
            files: files.collect(),
            tests: self.tests,
            state: project.state,
            run: run.encode(),
        }
    }
}

/// The tests of a listing. Doctests are listed as one test, so those that ran apart are added.
fn ids_of(listing: &Listing<'_>, each: &HashMap<TestId, CounterSums>) -> Vec<TestId> {
    let tests = listing.tests.iter();
    let mut ids: Vec<_> = tests.map(|test| TestId::new(listing.suite, test)).collect();
    if listing.protocol == Protocol::Rustdoc {
        let of_suite = each.keys().filter(|id| id.binary == listing.suite.id);
        ids.extend(of_suite.cloned());
        ids.sort_unstable();
        ids.dedup();
    }
    ids
}
