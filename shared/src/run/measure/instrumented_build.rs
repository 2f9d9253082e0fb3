//! An instrumented build, and the steps that turn its counters into a run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::build_scripts;
use super::error::MeasureError;
use super::unlinked::note_unlinked;
use crate::affected::BinaryKeys;
use crate::build::{Build, Compilations, Instrumented};
use crate::coverage::Run;
use crate::profiles::{
    AssertionChecker, CounterSums, DOCTESTS_FOLDER, MeasuredCode, binaries_below,
};
use crate::run::options::TestOptions;
use crate::run::session::Session;
use crate::system::Result;
use crate::system::files::{self, FileStamp};
use crate::workspace::Workspace;

/// A finished build whose binaries have counters.
pub(crate) struct InstrumentedBuild<'a> {
    pub(super) session: &'a Session<'a>,
    pub(super) instrumented: &'a Instrumented,
    pub(super) build: &'a Build,
    binaries: Vec<StampedBinary>,
}

/// A binary, as it was when the build ended.
struct StampedBinary {
    path: PathBuf,
    stamp: Option<FileStamp>,
}

impl<'a> InstrumentedBuild<'a> {
    /// Takes note of a build's binaries. It returns `None` if the session does not instrument.
    pub(crate) fn new(session: &'a Session<'a>, build: &'a Build) -> Option<Self> {
        let instrumented = session.instrumented.as_ref()?;
        let mut paths = build.binaries(session.workspace);
        if instrumented.measures_build_scripts() {
            paths.extend(build.build_scripts(session.workspace));
            paths.sort();
        }
        let mut binaries = Vec::new();
        for path in paths {
            let stamp = FileStamp::of(&path);
            binaries.push(StampedBinary { path, stamp });
        }
        Some(Self {
            session,
            instrumented,
            build,
            binaries,
        })
    }

    /// The paths of the binaries, in order.
    pub(super) fn binaries(&self) -> Vec<PathBuf> {
        let binaries = self.binaries.iter();
        binaries.map(|binary| binary.path.clone()).collect()
    }

    /// What the index calls the binaries.
    pub(super) fn binary_keys(&self) -> BinaryKeys {
        BinaryKeys::new(&self.instrumented.folder, &self.build.suites)
    }

    /// A value's `Debug` form, with a word in place of the path of the build or the repository.
    pub(super) fn portable(&self, value: &impl std::fmt::Debug) -> String {
        let mut text = format!("{value:?}");
        for (path, word) in [
            (&self.instrumented.folder, "<build>"),
            (&self.session.workspace.repository, "<repository>"),
        ] {
            text = text.replace(format!("{path:?}").trim_matches('"'), word);
        }
        text
    }

    /// Reads the binaries and the source files.
    pub(crate) fn read_code(&self) -> Result<MeasuredCode<'a>> {
        MeasuredCode::read(self.session.workspace, &self.binaries())
    }

    /// Makes a checker of assertions, if the options require each test to execute one.
    pub(crate) fn assertion_checker<'c>(
        &self,
        code: &'c MeasuredCode<'c>,
        tests: &TestOptions,
    ) -> Option<AssertionChecker<'c>> {
        if !tests.harness.requires_assertions() {
            return None;
        }
        let root = self.session.workspace.root.clone();
        Some(AssertionChecker::new(code, root, &tests.harness.assertion))
    }

    /// The folder in which the binaries of doctests are kept after they have run.
    pub(super) fn doctest_folder(&self) -> Result<PathBuf> {
        self.session.scratch.work(DOCTESTS_FOLDER)
    }

    /// Reads what proc macros and measured build scripts ran while the build was made.
    pub(super) fn compile_time_sums(&self) -> Result<CounterSums> {
        let artifacts = self.build.artifacts.iter();
        let made = artifacts
            .flat_map(|artifact| &artifact.filenames)
            .map(PathBuf::from);
        let mut sums = CounterSums::read_all(&self.instrumented.compile_time_profiles(made))?;
        if self.instrumented.measures_build_scripts() {
            let scripts = self.build.build_scripts(self.session.workspace);
            sums.add(build_scripts::sums_of(&scripts, self.instrumented)?);
        }
        Ok(sums)
    }

    /// Reads and removes the profiles of programs that had no test's folder to write to.
    pub(super) fn take_loose_sums(&self) -> Result<CounterSums> {
        let folder = self.instrumented.loose_profiles();
        let sums = CounterSums::read(&folder);
        files::empty_folder(&folder)?;
        sums
    }

    /// Adds to `code` the binaries that ran and were not in cargo's messages.
    ///
    /// Those are the doctests, and the programs that tests built. It is an error if a binary of
    /// the build has changed meanwhile.
    pub(super) fn load_other_binaries(
        &self,
        code: &mut MeasuredCode<'_>,
        ran: &CounterSums,
    ) -> Result<()> {
        self.check_binaries_unchanged()?;
        let doctests = files::entries(&self.doctest_folder()?);
        code.catalog.load(&doctests)?;
        let built_by_tests = self.find_unknown_binaries(code, ran);
        code.catalog.load(&built_by_tests)?;
        if !doctests.is_empty() || !built_by_tests.is_empty() {
            code.reset_bodies()?;
        }
        for profile in code.unknown_profiles(ran) {
            self.session.host.warn(&format!(
                "skipped the profile {profile}: the program that wrote it is not in the build"
            ));
        }
        Ok(())
    }

    fn check_binaries_unchanged(&self) -> Result<(), MeasureError> {
        for binary in &self.binaries {
            if FileStamp::of(&binary.path) != binary.stamp {
                let path = binary.path.clone();
                return Err(MeasureError::BinaryChangedDuringRun { path });
            }
        }
        Ok(())
    }

    /// Searches the build folder for the binaries that ran and that `code` does not know.
    fn find_unknown_binaries(&self, code: &MeasuredCode<'_>, ran: &CounterSums) -> Vec<PathBuf> {
        let mut found = Vec::new();
        if code.unknown_profiles(ran).is_empty() {
            return found;
        }
        for binary in binaries_below(&self.instrumented.folder) {
            if let Some(id) = &binary.build_id
                && ran.binaries.contains_key(id)
                && !code.catalog.knows(id)
            {
                found.push(binary.path);
            }
        }
        found
    }

    /// Adds `total` to the code's counts, and makes a run of the selected packages.
    pub(super) fn count(&self, code: &mut MeasuredCode<'_>, total: &CounterSums) -> Result<Run> {
        let session = self.session;
        code.add(total, session.host)?;
        let packages = selected_packages(session.workspace);
        let compilations = Compilations::of(
            self.build,
            session.workspace,
            &session.toolchain,
            self.instrumented,
        );
        let run = code.to_run(packages, &compilations, session.began, session.host)?;
        if compilations.has_native_code {
            note_unlinked(self.build, &run, session.workspace, session.host);
        }
        Ok(run)
    }
}

/// The names of the packages that the user selected.
pub(super) fn selected_packages(workspace: &Workspace) -> BTreeSet<String> {
    if !workspace.measured_dependencies.is_empty() {
        return workspace.measured_dependencies.clone();
    }
    workspace
        .packages
        .iter()
        .filter(|package| package.selected)
        .map(|package| package.name.clone())
        .collect()
}
