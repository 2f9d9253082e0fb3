//! Makes a new index from what the tests ran.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::path::Path;

use rayon::prelude::*;

use super::built_code::BuiltCode;
use super::file_reads::FileRead;
use super::index::{Doubt, Index, IndexedTest};
use super::indexed_file::{COMPILER, EncodedHits, Hit, IndexedFile};
use super::read_recorder::TestReads;
use super::state::{Project, State};
use crate::build::Protocol;
use crate::coverage::Run;
use crate::harness::{Listing, Status, Summary, TestId};
use crate::llvm::ProgramCode;
use crate::profiles::{Bodies, BodyId, CounterSums, CountsByBody, FunctionId, MeasuredCode};
use crate::system::{Result, Stored};
use crate::workspace::Workspace;

/// How many tests are evaluated at once. Evaluated counts take far more memory than encoded ones.
const TESTS_PER_BATCH: usize = 64;

/// An index that is being filled.
pub(crate) struct IndexBuilder<'a> {
    workspace: &'a Workspace,
    built: &'a BuiltCode,
    state: &'a State,
    tests: Vec<IndexedTest>,
    functions: Numbered<FunctionId>,
    reads: Numbered<FileRead>,
    /// The hits of each file of the code's bodies.
    hits: Vec<EncodedHits>,
}

/// What the checks have of the tests that ran.
pub(crate) struct Observations<'a> {
    pub(crate) summary: &'a Summary,
    pub(crate) sums: &'a HashMap<TestId, CounterSums>,
    /// It is empty if reads are not observed.
    pub(crate) reads: &'a HashMap<TestId, TestReads>,
    /// Some program has left a profile that belongs to no test.
    pub(crate) has_loose_profiles: bool,
}

/// A test that has just run.
struct FinishedTest<'a> {
    listing: &'a Listing<'a>,
    id: TestId,
    status: Status,
    sums: &'a CounterSums,
    reads: Option<&'a TestReads>,
}

impl FinishedTest<'_> {
    fn may_have_started_a_program(&self) -> bool {
        let may_have = |reads: &TestReads| reads.starts_program || reads.is_incomplete;
        self.status != Status::Ignored && self.reads.is_none_or(may_have)
    }
}

/// Gives each value a number, so that the many tests that have it store only that.
struct Numbered<T> {
    values: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn new() -> Self {
        Self {
            values: Vec::new(),
            numbers: HashMap::new(),
        }
    }

    fn number(&mut self, value: &T) -> u32 {
        if let Some(&number) = self.numbers.get(value) {
            return number;
        }
        let number = self.values.len() as u32;
        self.values.push(value.clone());
        self.numbers.insert(value.clone(), number);
        number
    }

    fn number_all<'v>(&mut self, values: impl IntoIterator<Item = &'v T>) -> Vec<u32>
    where
        T: 'v,
    {
        values.into_iter().map(|it| self.number(it)).collect()
    }
}

impl<'a> IndexBuilder<'a> {
    /// Starts an index for these bodies.
    pub(crate) fn new(
        workspace: &'a Workspace,
        built: &'a BuiltCode,
        state: &'a State,
        bodies: &Bodies,
    ) -> Self {
        Self {
            workspace,
            built,
            state,
            tests: Vec::new(),
            functions: Numbered::new(),
            reads: Numbered::new(),
            hits: vec![EncodedHits::default(); bodies.files.len()],
        }
    }

    /// Adds a test, and returns the number that its hits must have.
    fn add_test(&mut self, test: IndexedTest) -> u32 {
        self.tests.push(test);
        self.tests.len() as u32 - 1
    }

    /// Adds a test of an earlier index, without its hits, and returns its new number.
    pub(super) fn add_carried_test(&mut self, old: &Index, number: u32) -> u32 {
        let test = &old.tests[number as usize];
        let functions = test.functions.iter().map(|&it| &old.functions[it as usize]);
        let reads = test.known_reads().iter().map(|&it| &old.reads[it as usize]);
        let carried = IndexedTest {
            functions: self.functions.number_all(functions),
            reads: test.reads.is_some().then(|| self.reads.number_all(reads)),
            ..test.clone()
        };
        self.add_test(carried)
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

    /// Adds the listed tests that ran.
    pub(crate) fn add_finished_tests(
        &mut self,
        code: &MeasuredCode<'_>,
        listings: &[Listing<'_>],
        observed: &Observations<'_>,
    ) -> Result<()> {
        let nothing = CounterSums::default();
        let mut finished = Vec::new();
        for listing in listings {
            for id in ids_of(listing, observed.sums) {
                let status = observed.summary.statuses.get(&id).copied();
                // Doctests are listed as one test, which has no status of its own.
                if status.is_some() || listing.protocol == Protocol::Rustdoc {
                    finished.push(FinishedTest {
                        listing,
                        status: status.unwrap_or_default(),
                        sums: observed.sums.get(&id).unwrap_or(&nothing),
                        reads: observed.reads.get(&id),
                        id,
                    });
                }
            }
        }

        let ids = &self.built.functions;
        for batch in finished.chunks(TESTS_PER_BATCH) {
            let evaluated: Vec<(CountsByBody, Vec<FunctionId>)> = batch
                .par_iter()
                .map(|test| Ok((code.evaluate(test.sums)?, ids.entered(code, test.sums))))
                .collect::<Result<_>>()?;
            for (test, (counts, entered)) in batch.iter().zip(evaluated) {
                let mut described = self.describe(test, &entered, code);
                if observed.has_loose_profiles && test.may_have_started_a_program() {
                    described.doubt.get_or_insert(Doubt::UnknownCode);
                }
                let number = self.add_test(described);
                self.add_hits(number, counts);
            }
        }
        Ok(())
    }

    /// Works out which binaries a test ran, and whether all that it ran is known.
    fn describe(
        &mut self,
        test: &FinishedTest<'_>,
        entered: &[FunctionId],
        code: &MeasuredCode<'_>,
    ) -> IndexedTest {
        let key_of = |path: &Path| self.built.keys.of(path);
        let own = test.listing.suite.executable.as_deref().map(key_of);
        let started = test.reads.iter().flat_map(|reads| &reads.programs);
        let mut others: BTreeSet<String> = started.map(|path| key_of(path)).collect();
        let starts_itself = own.as_ref().is_some_and(|own| others.contains(own));
        let mut ran_unknown_binary = false;
        for id in test.sums.binaries.keys() {
            match code.catalog.path_of(id).map(key_of) {
                Some(key) if self.state.binaries.contains_key(&key) => _ = others.insert(key),
                _ => ran_unknown_binary = true,
            }
        }
        others.retain(|key| Some(key) != own.as_ref());

        let lacks_profiles = test.sums.binaries.is_empty() || !test.sums.losses.is_empty();
        let lacks_reads = test.reads.is_none_or(|reads| reads.is_incomplete);
        let doubt = if test.listing.protocol == Protocol::Rustdoc {
            Some(Doubt::Doctest)
        } else if test.status == Status::Ignored {
            None
        } else if test.reads.is_some_and(|reads| reads.starts_build_tool) {
            Some(Doubt::StartsBuildTool)
        } else if ran_unknown_binary || lacks_profiles {
            Some(Doubt::UnknownCode)
        } else {
            (self.state.observes_reads && lacks_reads).then_some(Doubt::UnknownReads)
        };
        let reads = test.reads.iter().flat_map(|reads| &reads.files);
        IndexedTest {
            id: test.id.clone(),
            status: test.status,
            doubt,
            binaries: own.into_iter().chain(others).collect(),
            may_start_itself: starts_itself || !self.state.observes_reads,
            functions: self.functions.number_all(entered),
            reads: self
                .state
                .observes_reads
                .then(|| self.reads.number_all(reads)),
        }
    }

    /// Records these tests as failed, whatever the harness said.
    pub(crate) fn fail(&mut self, failed: &BTreeSet<TestId>) {
        for test in &mut self.tests {
            if failed.contains(&test.id) && test.status != Status::Ignored {
                test.status = Status::Failed;
            }
        }
    }

    /// Compresses the hits of each source file, in parallel, and returns the index.
    pub(crate) fn finish(self, bodies: &Bodies, project: &Project, run: &Run) -> Index {
        let mut functions = vec![Vec::new(); bodies.files.len()];
        for (id, body) in self.built.functions.with_bodies(bodies) {
            if self.functions.numbers.contains_key(&id) {
                functions[body.file as usize].push((id, body.body));
            }
        }
        let mut numbers = HashMap::new();
        for (number, file) in bodies.files.iter().enumerate() {
            numbers.insert(self.workspace.relative(&file.path), number);
        }
        // C files, and the files of dependencies, are among the counted ones but are no modules.
        let mut texts: BTreeMap<&String, &String> = project.texts.iter().collect();
        for (key, file) in &run.files {
            if let Some(source) = &file.source {
                texts.entry(key).or_insert(source);
            }
        }
        let files = texts.into_par_iter().map(|(key, text)| {
            let source = text.clone();
            let file = match numbers.get(key) {
                Some(&number) => IndexedFile {
                    functions: functions[number].clone(),
                    ..IndexedFile::new(
                        source,
                        bodies.files[number].bodies.clone(),
                        &self.hits[number],
                    )
                },
                None => IndexedFile::new(source, Vec::new(), &EncodedHits::default()),
            };
            (key.clone(), file)
        });
        Index {
            files: files.collect(),
            programs: self.entered_code(),
            links: self.built.links.clone(),
            tests: self.tests,
            functions: self.functions.values,
            reads: self.reads.values,
            state: project.state.clone(),
            run: run.encode(),
        }
    }

    /// The fingerprints of the programs that tests ran, without the functions that none entered.
    fn entered_code(&self) -> BTreeMap<String, ProgramCode> {
        let programs = self.built.programs.par_iter().map(|(key, program)| {
            let mut is_entered = vec![false; self.functions.values.len()];
            for test in self.tests.iter().filter(|test| test.binaries.contains(key)) {
                for &function in &test.functions {
                    is_entered[function as usize] = true;
                }
            }
            let functions = self.functions.values.iter().zip(is_entered);
            let names = functions.filter_map(|(id, is_entered)| is_entered.then_some(id.name));
            (key.clone(), program.with_only(names))
        });
        programs.collect()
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
