//! The few cases in which one run of the tests cannot tell the whole truth, and a part is run again, unseen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::TestRun;
use super::insta_check::{InstaCheck, Mode, Seen};
use crate::build::Protocol;
use crate::harness::{Check, Listing, Silent, TestArgs};
use crate::system::Result;
use crate::system::files::FileStamp;
use crate::system::paths::file_name;

impl TestRun<'_> {
    fn again(
        &self,
        listings: &[Listing<'_>],
        mode: Mode,
        others: &[&dyn Check],
        args: fn(TestArgs) -> TestArgs,
    ) -> Result<Seen> {
        let insta = InstaCheck::new(self, mode)?;
        if !listings.is_empty() {
            let mut harness = self.session.tests(self.tests);
            harness.args = args(harness.args);
            // Under nextest, names depend on each test having a process to itself.
            let isolate = self.options.nextest.is_some();
            harness.settings = crate::harness::Settings {
                isolate,
                timeout: harness.settings.timeout,
                ..Default::default()
            };
            harness.run(listings, &[others, &[&insta]].concat(), &mut Silent)?;
        }
        Ok(insta.into_seen())
    }

    /// Tests that share a function get `f`, `f-2` and so on in one process, but all get `f` when isolated. Those are
    /// run again in one process, in the order of their names, and only that run's snapshots count.
    pub(super) fn rerun_shared_names(
        &self,
        listings: &[Listing<'_>],
        others: &[&dyn Check],
        seen: &mut Seen,
    ) -> Result<()> {
        let mut users: BTreeMap<(&str, &PathBuf), BTreeSet<&str>> = BTreeMap::new();
        for process in &seen.processes {
            let Some((suite, test)) = process.suite.as_deref().zip(process.test.as_deref()) else {
                continue;
            };
            process
                .references
                .iter()
                .for_each(|path| _ = users.entry((suite, path)).or_default().insert(test));
        }
        let shared = users.into_iter().filter(|(_, tests)| tests.len() > 1);
        let sharing: BTreeSet<_> = shared
            .flat_map(|((suite, _), tests)| {
                tests
                    .into_iter()
                    .map(move |test| (suite.to_owned(), test.to_owned()))
            })
            .collect();
        if sharing.is_empty() {
            return Ok(());
        }
        let mut listings = listings.to_vec();
        for listing in &mut listings {
            let suite = &listing.suite.id;
            listing.pick(|test| sharing.contains(&(suite.clone(), test.name.clone())));
        }
        let replaced = seen.processes.extract_if(.., |process| {
            process
                .suite
                .clone()
                .zip(process.test.clone())
                .is_some_and(|id| sharing.contains(&id))
        });
        seen.discarded.extend(replaced);
        seen.processes.extend(
            self.again(&listings, Mode::CollectAll, others, |args| args.serial())?
                .processes,
        );
        Ok(())
    }

    /// A doctest stopped at its first mismatch, and may have more.
    pub(super) fn rerun_doctests(
        &self,
        listings: &[Listing<'_>],
        others: &[&dyn Check],
        seen: &mut Seen,
    ) -> Result<()> {
        let stopped: Vec<_> = listings
            .iter()
            .filter(|listing| seen.stopped_doctests.contains(&listing.suite.id))
            .cloned()
            .collect();
        seen.processes.extend(
            self.again(&stopped, Mode::CollectAll, others, |args| args)?
                .processes,
        );
        Ok(())
    }

    /// Before a success is claimed, runs strictly what may have hidden a mismatch. Gives those that it finds.
    ///
    /// A doctest may have had an inline mismatch after its first. And where two assertions share a file, the one that
    /// passes deletes what the other wrote, which leaves no trace but in the folder's time.
    pub(super) fn recheck(
        &self,
        listings: &[Listing<'_>],
        others: &[&dyn Check],
        seen: &Seen,
    ) -> Result<Vec<String>> {
        let mut users: BTreeMap<&PathBuf, Vec<Option<&str>>> = BTreeMap::new();
        let is_doctests = |suite: &str| {
            listings
                .iter()
                .any(|listing| listing.suite.id == suite && listing.protocol == Protocol::Rustdoc)
        };
        for process in seen
            .processes
            .iter()
            .filter(|process| !process.suite.as_deref().is_some_and(is_doctests))
        {
            process.references.iter().for_each(|path| {
                users
                    .entry(path)
                    .or_default()
                    .push(process.suite.as_deref())
            });
        }
        let was_written_in = |path: &PathBuf| {
            path.parent()
                .and_then(FileStamp::of)
                .is_some_and(|stamp| stamp.modified >= self.session.began)
        };
        users.retain(|path, suites| suites.len() > 1 && was_written_in(path));
        let suites: BTreeSet<_> = users.values().flatten().collect();
        let is_suspect = |listing: &&Listing<'_>| match listing.protocol {
            Protocol::Rustdoc => seen.stopped_doctests.contains(&listing.suite.id),
            _ => suites.contains(&Some(&*listing.suite.id)) || suites.contains(&None),
        };
        let suspects: Vec<_> = listings.iter().filter(is_suspect).cloned().collect();
        let strict = self.again(&suspects, Mode::Strict, others, |args| args)?;
        // The binaries still hold the inline values from before any accept, so only the shared files' names count.
        let is_shared = |name: &str| {
            users.keys().any(|path| {
                file_name(path).ends_with(&format!("{}.snap", name.replace(['/', '\\'], "__")))
            })
        };
        let found = strict.mismatches.into_iter().filter(|(name, told)| {
            is_shared(name) || told.split(' ').next().is_some_and(is_doctests)
        });
        Ok(found.map(|(_, told)| told).collect())
    }
}
