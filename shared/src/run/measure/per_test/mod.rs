//! A run that records what each test ran, and reruns only what a change can affect.

mod carry;
mod impact;
mod state;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use rayon::prelude::*;

use super::catalog::BodyId;
use super::collector::{Collector, Gathered};
use super::counting::{Built, Code};
use super::sources::Sources;
use super::tally::CounterSums;
use crate::affected::{COMPILER, Hit, Index, IndexedFile, IndexedTest, State};
use crate::build::Protocol;
use crate::coverage::Run;
use crate::harness::{Listing, Reporter, Status, Summary, TestId};
use crate::run::measure::MeasureOptions;
use crate::run::options::TestOptions;
use crate::run::session::Tests;
use crate::system::{Result, Stored, paths};
use carry::Carried;
use impact::Impact;

/// The text of each source file of the workspace that was compiled, by its path in the repository.
type Texts<'a> = BTreeMap<String, &'a str>;

pub(super) struct PerTest<'a> {
    pub(super) built: &'a Built<'a>,
    pub(super) harness: &'a Tests<'a>,
    pub(super) tests: &'a TestOptions,
    pub(super) options: &'a MeasureOptions,
}

impl PerTest<'_> {
    /// Takes the tests that need not run out of `listings`.
    pub(super) fn run(
        &self,
        listings: &mut [Listing<'_>],
        reporter: &mut dyn Reporter,
    ) -> Result<(Run, Summary)> {
        let (workspace, host) = (self.built.session.workspace, self.built.session.host);
        let (loaded, sources) = rayon::join(|| Index::load(workspace), || Sources::read(workspace));
        let (state, texts) = self.state(&sources, loaded.as_ref().ok().and_then(Option::as_ref))?;
        let earlier = match loaded {
            _ if !self.options.affected => None,
            Ok(Some(index)) => Some(index),
            Ok(None) => {
                host.note("running all tests, because none has been recorded yet");
                None
            }
            Err(error) => {
                host.note(&format!(
                    "running all tests: {}",
                    error.to_string().lines().next().unwrap_or_default()
                ));
                None
            }
        };
        let parsed = earlier
            .as_ref()
            .map(|index| impact::parse_edited(index, &texts))
            .unwrap_or_default();
        let mut impact = earlier
            .as_ref()
            .map(|index| Impact::assess(index, &state, &texts, &parsed));
        if let Some(run) = impact
            .as_ref()
            .and_then(|impact| impact.unchanged_run(listings))
        {
            host.note(&format!(
                "nothing has changed, so none of the {} is run",
                crate::system::text::counted(listed(listings).count(), "test")
            ));
            return Ok((run, self.harness.run(&[], &[], reporter)?));
        }

        let mut code = Code::with_sources(sources.clone(), &self.built.binaries())?;
        let carried = impact
            .as_mut()
            .map(|impact| Carried::choose(impact, &code, listings, self.built))
            .unwrap_or_default();
        let judge = self.built.judge(&code, self.tests);
        let collector =
            Collector::new(self.built, &self.tests.harness, judge.as_ref())?.keeping_each();
        let summary = self.harness.run(listings, &[&collector], reporter)?;
        let Gathered {
            mut total, each, ..
        } = collector.finish()?;
        drop(judge);

        let (compile_time, loose) = (self.built.compile_time_tally()?, self.built.loose_tally()?);
        let is_anyones = !loose.binaries.is_empty();
        total.add(compile_time.clone());
        total.add(loose);
        self.built.complete(&mut code, &total)?;
        let mut record = Record {
            hits: vec![Vec::new(); code.bodies.files.len()],
            tests: carried.tests.clone(),
        };
        if let Some(impact) = &impact {
            carried.add(impact, &mut code, &mut record, workspace);
        }
        record.add_tests(self.built, &code, listings, &summary, &each)?;
        record.add(
            COMPILER,
            code.catalog.evaluate(&compile_time, &code.bodies)?,
        );
        if is_anyones {
            host.note("a program ran without its test's environment, so what it ran is counted, but for no test");
            record
                .tests
                .iter_mut()
                .for_each(|test| test.is_opaque = true);
        }
        code.add(&total, host)?;
        let mut run = self.built.run_of(&code, self.options.branches)?;
        run.partial = self.tests.is_partial() || summary.stopped_early;
        record
            .into_index(&code, &texts, state, &run, self.built)
            .store(&Index::path(workspace))?;
        Ok((run, summary))
    }
}

fn listed<'a>(listings: &'a [Listing<'_>]) -> impl Iterator<Item = TestId> + 'a {
    listings.iter().flat_map(|listing| {
        listing
            .tests
            .iter()
            .map(|test| TestId::new(listing.suite, test))
    })
}

/// An index in the making.
struct Record {
    tests: Vec<IndexedTest>,
    /// For each file of the catalog.
    hits: Vec<Vec<u8>>,
}

impl Record {
    fn add(&mut self, test: u32, counts: BTreeMap<BodyId, Vec<i64>>) {
        counts.into_iter().for_each(|((file, body), counts)| {
            Hit { test, body, counts }.append_to(&mut self.hits[file as usize])
        });
    }

    fn add_tests(
        &mut self,
        built: &Built<'_>,
        code: &Code<'_>,
        listings: &[Listing<'_>],
        summary: &Summary,
        each: &HashMap<TestId, CounterSums>,
    ) -> Result<()> {
        let (workspace, of_build, none) = (
            built.session.workspace,
            built.binaries(),
            CounterSums::default(),
        );
        let all = listings.iter().flat_map(|listing| {
            listing
                .tests
                .iter()
                .map(move |test| (listing, TestId::new(listing.suite, test)))
        });
        let all: Vec<_> = all
            .filter(|(listing, id)| {
                summary.statuses.contains_key(id) || listing.protocol == Protocol::Rustdoc
            })
            .collect();
        // A few at a time, as evaluated counts take far more room than encoded ones.
        for some in all.chunks(64) {
            let evaluated = some.par_iter().map(|(_, id)| {
                code.catalog
                    .evaluate(each.get(id).unwrap_or(&none), &code.bodies)
            });
            for ((listing, id), counts) in some.iter().zip(evaluated.collect::<Result<Vec<_>>>()?) {
                let (tally, status) = (
                    each.get(id).unwrap_or(&none),
                    summary.statuses.get(id).copied().unwrap_or_default(),
                );
                let ran: Vec<_> = tally
                    .binaries
                    .keys()
                    .map(|id| {
                        code.catalog
                            .path_of(id)
                            .filter(|path| of_build.binary_search(&PathBuf::from(path)).is_ok())
                    })
                    .collect();
                let is_lost = status != Status::Ignored
                    && (ran.is_empty() || ran.contains(&None) || !tally.losses.is_empty());
                let mut binaries: Vec<_> = ran
                    .into_iter()
                    .flatten()
                    .chain(listing.suite.executable.as_deref())
                    .map(|path| workspace.relative(path))
                    .collect();
                binaries.sort();
                binaries.dedup();
                self.add(self.tests.len() as u32, counts);
                self.tests.push(IndexedTest {
                    id: id.clone(),
                    status,
                    is_opaque: is_lost || listing.protocol == Protocol::Rustdoc,
                    binaries,
                });
            }
        }
        Ok(())
    }

    fn into_index(
        self,
        code: &Code<'_>,
        texts: &Texts<'_>,
        mut state: State,
        run: &Run,
        built: &Built<'_>,
    ) -> Index {
        let workspace = built.session.workspace;
        let counted: HashMap<_, _> = code
            .bodies
            .files
            .iter()
            .zip(&self.hits)
            .map(|((path, bodies), hits)| (workspace.relative(path), (bodies, hits)))
            .collect();
        let files = texts.par_iter().map(|(key, &text)| {
            let (bodies, hits) = counted
                .get(key)
                .map_or((Vec::new(), &[][..]), |&(bodies, hits)| {
                    (bodies.clone(), hits)
                });
            (key.clone(), IndexedFile::new(text.to_owned(), bodies, hits))
        });
        // What was compiled may then not be what was read.
        if texts.keys().any(|key| {
            built.was_saved_meanwhile(&paths::normalize(&workspace.repository.join(key)))
        }) {
            state.settings.insert(
                "a file that was saved during the last run".to_owned(),
                crate::system::Digest::of(""),
            );
        }
        Index {
            tests: self.tests,
            files: files.collect(),
            state,
            run: run.encode(),
        }
    }
}
