//! Whether a test executed an assertion, from the regions that it ran.

use std::collections::HashMap;
use std::path::PathBuf;

use rayon::prelude::*;

use super::counting::Code;
use super::tally::CounterSums;
use crate::coverage::Body;
use crate::harness::Test;
use crate::source::{Assertions, Source, Span};
use crate::system::paths;

pub(crate) struct AssertionChecker<'a> {
    code: &'a Code<'a>,
    root: PathBuf,
    /// For each file of the catalog.
    files: Vec<Known>,
    numbers: HashMap<&'a PathBuf, u32>,
}

#[derive(Default)]
struct Known {
    /// For each body, the regions whose running shows that an assertion ran.
    asserting: Vec<Vec<usize>>,
    plain_tests: HashMap<u32, Span>,
}

impl<'a> AssertionChecker<'a> {
    /// `root` is what the tests' places are relative to.
    pub(super) fn new(code: &'a Code<'a>, root: PathBuf, more: &[String]) -> Self {
        let files = code.bodies.files.par_iter().map(|(path, bodies)| {
            match code.sources.modules.get(path) {
                Some(module) => Known::new(
                    Assertions::find(
                        &Source::parse(&module.text),
                        module.test_code || code.sources.is_for_tests_only(path),
                        more,
                    ),
                    bodies,
                ),
                // Generated code, or a dependency's macro: who knows what it checks.
                None => Known {
                    asserting: vec![vec![0]; bodies.len()],
                    ..Known::default()
                },
            }
        });
        Self {
            code,
            root,
            files: files.collect(),
            numbers: code
                .bodies
                .files
                .iter()
                .map(|(path, _)| path)
                .zip(0..)
                .collect(),
        }
    }

    /// Only where that is proven.
    pub(super) fn asserted_nothing(&self, test: &Test, tally: &CounterSums) -> bool {
        let proof = || {
            let (path, line) = test.place.as_ref()?;
            let own_file = *self.numbers.get(&paths::normalize(&self.root.join(path)))?;
            let function = self.files[own_file as usize].plain_tests.get(line)?;
            let is_whole = tally.losses.is_empty()
                && tally.binaries.keys().all(|id| self.code.catalog.knows(id));
            let ran = self
                .code
                .catalog
                .evaluate(tally, &self.code.bodies)
                .ok()
                .filter(|_| is_whole)?;
            let own_bodies = &self.code.bodies.files[own_file as usize].1;
            let was_seen = ran.keys().any(|&(file, body)| {
                file == own_file && function.contains(own_bodies[body as usize].regions[0])
            });
            let asserted = ran.iter().any(|(&(file, body), counts)| {
                self.files[file as usize].asserting[body as usize]
                    .iter()
                    .any(|&region| counts[region] != 0)
            });
            Some(was_seen && !asserted)
        };
        proof() == Some(true)
    }
}

impl Known {
    fn new(assertions: Assertions, bodies: &[Body]) -> Self {
        let mut asserting = vec![Vec::new(); bodies.len()];
        for site in &assertions.sites {
            // Bodies are in the order of their starts, so these are the function and its closures.
            let within = bodies.partition_point(|body| body.regions[0].start < site.function.start)
                ..bodies.partition_point(|body| body.regions[0].start < site.function.end);
            let innermost = |body: usize| {
                let touching = bodies[body]
                    .regions
                    .iter()
                    .enumerate()
                    .filter(|(_, region)| {
                        site.span
                            .is_some_and(|span| region.start < span.end && span.start < region.end)
                    });
                Some((body, touching.max_by_key(|(_, region)| region.start)?.0))
            };
            let exact: Vec<_> = within.clone().filter_map(innermost).collect();
            let places = if exact.is_empty() {
                within.map(|body| (body, 0)).collect()
            } else {
                exact
            };
            places
                .into_iter()
                .for_each(|(body, region)| asserting[body].push(region));
        }
        Self {
            asserting,
            plain_tests: assertions.plain_tests.into_iter().collect(),
        }
    }
}
