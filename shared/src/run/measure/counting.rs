//! From an instrumented build and the counters that it gave to a run.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use super::catalog::{Bodies, Catalog, binaries_below};
use super::judge::AssertionChecker;
use super::sources::{Sources, was_saved_since};
use super::tally::CounterSums;
use crate::build::{Build, Instrumented};
use crate::coverage::Run;
use crate::run::options::TestOptions;
use crate::run::session::Session;
use crate::system::files::FileStamp;
use crate::system::{Error, Host, Result};
use crate::workspace::Workspace;

pub(crate) struct Built<'a> {
    pub(crate) session: &'a Session<'a>,
    pub(crate) instrumented: &'a Instrumented,
    pub(crate) build: &'a Build,
    began: SystemTime,
    /// As they were when the build ended.
    binaries: Vec<(PathBuf, Option<FileStamp>)>,
}

/// What the binaries and the source files say, which does not depend on any test.
pub(crate) struct Code<'a> {
    pub(crate) catalog: Catalog,
    pub(crate) bodies: Bodies,
    pub(crate) sources: Sources<'a>,
}

impl<'a> Built<'a> {
    /// `None` for a session that does not instrument.
    pub(crate) fn new(session: &'a Session<'a>, build: &'a Build) -> Option<Self> {
        let binaries = build
            .binaries(session.workspace)
            .into_iter()
            .map(|path| (FileStamp::of(&path), path));
        let binaries = binaries.map(|(stamp, path)| (path, stamp)).collect();
        Some(Self {
            session,
            instrumented: session.instrumented.as_ref()?,
            build,
            began: session.began,
            binaries,
        })
    }

    pub(crate) fn binaries(&self) -> Vec<PathBuf> {
        self.binaries.iter().map(|(path, _)| path.clone()).collect()
    }

    pub(crate) fn read_code(&self) -> Result<Code<'a>> {
        Code::read(self.session.workspace, &self.binaries())
    }

    /// `None` unless assertions are required.
    pub(crate) fn judge<'c>(
        &self,
        code: &'c Code<'c>,
        tests: &TestOptions,
    ) -> Option<AssertionChecker<'c>> {
        tests.harness.requires_assertions().then(|| {
            AssertionChecker::new(
                code,
                self.session.workspace.root.clone(),
                &tests.harness.assertion,
            )
        })
    }

    pub(super) fn was_saved_meanwhile(&self, path: &std::path::Path) -> bool {
        was_saved_since(path, self.began)
    }

    /// What proc macros ran while the build was made.
    pub(crate) fn compile_time_tally(&self) -> Result<CounterSums> {
        let made = self
            .build
            .artifacts
            .iter()
            .flat_map(|artifact| &artifact.filenames)
            .map(PathBuf::from);
        read_all(self.instrumented.compile_time_profiles(made))
    }

    /// What programs ran that had no test's folder to write to.
    pub(crate) fn loose_tally(&self) -> Result<CounterSums> {
        let tally = CounterSums::read(&self.instrumented.loose_profiles());
        crate::system::files::empty_folder(&self.instrumented.loose_profiles())?;
        tally
    }

    /// Makes the code know every binary that ran: doctests, and what tests built, were not in cargo's messages.
    pub(crate) fn complete(&self, code: &mut Code<'_>, total: &CounterSums) -> Result<()> {
        if let Some((path, _)) = self
            .binaries
            .iter()
            .find(|(path, stamp)| FileStamp::of(path) != *stamp)
        {
            let message = format!(
                "{} changed during the run, so its counts cannot be trusted",
                path.display()
            );
            return Err(Error::with_help(
                message,
                "run again, and keep other builds and tests from writing to it",
            ));
        }
        let doctests = self.session.scratch.work("doctests")?;
        let mut others: Vec<_> = crate::system::files::entries(&doctests);
        code.catalog.load(&others)?;
        if total.binaries.keys().any(|id| !code.catalog.knows(id)) {
            let ran = |id: &Option<_>| {
                id.as_ref()
                    .is_some_and(|id| total.binaries.contains_key(id) && !code.catalog.knows(id))
            };
            let found = binaries_below(&self.instrumented.folder)
                .into_iter()
                .filter(|(_, id)| ran(id));
            let found: Vec<_> = found.map(|(path, _)| path).collect();
            code.catalog.load(&found)?;
            others.extend(found);
        }
        if !others.is_empty() {
            code.bodies = code.catalog.bodies();
        }
        for (_, profile) in total
            .binaries
            .iter()
            .filter(|(id, _)| !code.catalog.knows(id))
        {
            self.session.host.warn(&format!(
                "skipped the profile {profile}: the program that wrote it is not in the build"
            ));
        }
        Ok(())
    }

    pub(crate) fn count(
        &self,
        mut code: Code<'_>,
        total: &CounterSums,
        branches: bool,
    ) -> Result<Run> {
        code.add(total, self.session.host)?;
        self.run_of(&code, branches)
    }

    pub(crate) fn run_of(&self, code: &Code<'_>, branches: bool) -> Result<Run> {
        let run = code.sources.run_of(
            &code.bodies.files,
            selected(self.session.workspace),
            self.began,
            self.session.host,
        )?;
        Ok(Run { branches, ..run })
    }
}

impl<'a> Code<'a> {
    pub(super) fn read(workspace: &'a Workspace, binaries: &[PathBuf]) -> Result<Self> {
        let mut catalog = Catalog::default();
        let (loaded, sources) = rayon::join(
            || catalog.load(binaries).map(|()| catalog.bodies()),
            || Sources::read(workspace),
        );
        Ok(Self {
            bodies: loaded?,
            catalog,
            sources,
        })
    }

    pub(super) fn with_sources(sources: Sources<'a>, binaries: &[PathBuf]) -> Result<Self> {
        let mut catalog = Catalog::default();
        catalog.load(binaries)?;
        Ok(Self {
            bodies: catalog.bodies(),
            catalog,
            sources,
        })
    }

    /// Adds counters to the bodies' counts.
    pub(super) fn add(&mut self, tally: &CounterSums, host: &dyn Host) -> Result<()> {
        tally.losses.iter().for_each(|warning| host.warn(warning));
        for ((file, body), counts) in self.catalog.evaluate(tally, &self.bodies)? {
            self.bodies.files[file as usize].1[body as usize].add(&counts);
        }
        Ok(())
    }
}

pub(super) fn read_all(folders: Vec<PathBuf>) -> Result<CounterSums> {
    let mut total = CounterSums::default();
    for folder in folders {
        total.add(CounterSums::read(&folder)?);
    }
    Ok(total)
}

pub(super) fn selected(workspace: &Workspace) -> BTreeSet<String> {
    workspace
        .packages
        .iter()
        .filter(|package| package.selected)
        .map(|package| package.name.clone())
        .collect()
}
