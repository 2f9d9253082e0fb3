//! The entry point of every command that measures.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::archive::{self, Archive};
use super::audit_findings::Audit;
use super::error::MeasureError;
use super::instrumented_build::selected_packages;
use super::measured::Measured;
use super::notes::note_other_members;
use super::options::MeasureOptions;
use super::saved_runs::{LastRun, SavedRuns};
use super::setup::note_setup;
use super::shell_counts::ShellCounts;
use super::{audit, external, test_run};
use crate::affected::AffectedTest;
use crate::build::{Conditions, Instrumentation, Instrumented};
use crate::coverage::{Run, Settings};
use crate::harness::Reporter;
use crate::run::options::TestOptions;
use crate::run::session::{self, LOCK_FILE, Session};
use crate::system::{Host, Result, Scratch, paths};
use crate::system::{Lock, files};
use crate::workspace::{CargoOptions, Tool, Workspace};

/// Measures coverage in a workspace. Only one process has a runner for a workspace at a time.
pub struct CoverageRunner<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) host: &'a dyn Host,
    saved: SavedRuns,
    _lock: Lock,
}

/// Who starts cargo.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BuiltBy {
    Covsnap,
    /// The user's own commands do, under the variables that we give them.
    User,
}

impl<'a> CoverageRunner<'a> {
    /// Makes a runner, after waiting for any other run in the workspace to end.
    pub fn open(workspace: &'a Workspace, host: &'a dyn Host) -> Result<Self> {
        Ok(Self {
            workspace,
            host,
            saved: SavedRuns::of(workspace),
            _lock: session::lock(workspace, Tool::Cov, host)?,
        })
    }

    /// Builds the tests, runs them and counts what they ran.
    pub fn test(
        &self,
        tests: &'a TestOptions,
        options: &MeasureOptions,
        reporter: &mut dyn Reporter,
    ) -> Result<Measured> {
        if test_run::measures_doctests(tests, options) {
            tests.check_doctests()?;
        }
        let mut session = self.begin(&tests.cargo, options, BuiltBy::Covsnap)?;
        note_other_members(self.workspace, &tests.cargo, self.host);
        let measured = test_run::measure_tests(&mut session, tests, options, reporter)?;
        self.end(measured, &tests.cargo, options)
    }

    /// Builds the tests, and returns those that [`test`](Self::test) would run with these options.
    ///
    /// No test runs, and the last run stays as it is.
    pub fn affected_tests(
        &self,
        tests: &'a TestOptions,
        options: &MeasureOptions,
    ) -> Result<Vec<AffectedTest>> {
        let mut session = self.open_session(&tests.cargo, options, BuiltBy::Covsnap)?;
        test_run::affected_tests(&mut session, tests, options)
    }

    /// Measures a program, as `cargo run` would run it. Its standard output goes to `stdout`.
    pub fn run(
        &self,
        cargo: &'a CargoOptions,
        args: &[OsString],
        stdout: Stdio,
        options: &MeasureOptions,
    ) -> Result<Measured> {
        let mut session = self.begin(cargo, options, BuiltBy::Covsnap)?;
        let measured = external::measure_program(&mut session, args, stdout, options)?;
        self.end(measured, cargo, options)
    }

    /// Measures `cargo nextest run`. `args` are the arguments that cargo does not know.
    pub fn nextest(
        &self,
        cargo: &'a CargoOptions,
        args: &[OsString],
        options: &MeasureOptions,
    ) -> Result<Measured> {
        self.nextest_with_stdout(cargo, args, Stdio::inherit(), options)
    }

    /// Does what [`nextest`](Self::nextest) does, with nextest's standard output going to `stdout`.
    pub fn nextest_with_stdout(
        &self,
        cargo: &'a CargoOptions,
        args: &[OsString],
        stdout: Stdio,
        options: &MeasureOptions,
    ) -> Result<Measured> {
        let mut session = self.begin(cargo, options, BuiltBy::Covsnap)?;
        note_other_members(self.workspace, cargo, self.host);
        let measured = external::measure_nextest(&mut session, args, stdout, options)?;
        self.end(measured, cargo, options)
    }

    /// Builds the tests for measuring, and has nextest pack them into `archive`.
    pub fn nextest_archive(
        &self,
        cargo: &'a CargoOptions,
        archive: &Path,
        args: &[OsString],
        options: &MeasureOptions,
    ) -> Result<()> {
        let mut session = self.open_session(cargo, options, BuiltBy::Covsnap)?;
        note_other_members(self.workspace, cargo, self.host);
        archive::make(&mut session, archive, args, options)
    }

    /// Measures the tests in an archive of [`nextest_archive`](Self::nextest_archive), with no build.
    pub fn nextest_from_archive(
        &self,
        cargo: &CargoOptions,
        archive: &Path,
        args: &[OsString],
        stdout: Stdio,
        options: &MeasureOptions,
    ) -> Result<Measured> {
        let archive = Archive::open(archive, options, self.workspace, self.host)?;
        self.saved.set_aside(options)?;
        self.end(archive.measure(cargo, args, stdout)?, cargo, options)
    }

    /// Measures a command that builds with cargo and runs the result.
    pub fn exec(
        &self,
        cargo: &'a CargoOptions,
        command: &mut Command,
        options: &MeasureOptions,
    ) -> Result<Measured> {
        let session = self.begin(cargo, options, BuiltBy::User)?;
        note_other_members(self.workspace, cargo, self.host);
        let measured = external::measure_command(&session, command, options)?;
        self.end(measured, cargo, options)
    }

    /// Returns the variables under which a shell is measured from now on.
    ///
    /// [`last_run`](Self::last_run) gathers what has run under them.
    pub fn shell_environment(
        &self,
        cargo: &'a CargoOptions,
        options: &MeasureOptions,
    ) -> Result<Vec<(&'static str, OsString)>> {
        let earlier_shell = self.saved.shell_folder();
        let session = self.begin(cargo, options, BuiltBy::User)?;
        note_other_members(self.workspace, cargo, self.host);
        let environment = external::Environment::prepare(&session, options)?;
        let counts = ShellCounts::of(environment.instrumented);
        if earlier_shell.as_ref() == Some(&environment.instrumented.folder) {
            counts.resume(self.workspace, self.host)?;
        } else {
            counts.clear()?;
        }
        self.saved.store_last(&LastRun::Shell {
            folder: environment.instrumented.folder.clone(),
            packages: Vec::from_iter(selected_packages(self.workspace)),
            branches: options.branches,
        })?;
        Ok(environment.variables)
    }

    /// Runs the tests `repeats` times, to find those that cannot be relied on.
    ///
    /// `tests` must isolate each test.
    pub fn audit(
        &self,
        tests: &'a TestOptions,
        repeats: usize,
        reporter: &mut dyn Reporter,
    ) -> Result<Audit> {
        let settings = Settings::load(self.workspace)?;
        let options = MeasureOptions::default();
        let mut session = self.open_session(&tests.cargo, &options, BuiltBy::Covsnap)?;
        note_other_members(self.workspace, &tests.cargo, self.host);
        audit::audit_tests(&mut session, tests, &settings, repeats, reporter)
    }

    /// Returns the last run, or the sum of the runs with `accumulate`.
    ///
    /// The next run then starts from nothing.
    pub fn last_run(&self) -> Result<Run> {
        self.last_run_with(&[])
    }

    /// Does what [`last_run`](Self::last_run) does. `objects` are binaries that a shell has built
    /// outside its build folder.
    pub fn last_run_with(&self, objects: &[PathBuf]) -> Result<Run> {
        let last = self.saved.load_last()?;
        self.saved.forget_unreported()?;
        if !objects.is_empty() && matches!(last, LastRun::Counted(_)) {
            self.host.warn(
                "--object is not used: only a shell under `show-env` is counted when it is reported",
            );
        }
        self.counts_of(last, objects)
    }

    /// Forgets what has been counted, and keeps the builds. A shell goes on being measured.
    pub fn forget_counts(&self) -> Result<()> {
        if let Some(shell) = self.shell()? {
            ShellCounts::of(&shell).clear()?;
        }
        self.saved.forget_counts()
    }

    /// The build of the last run, if that is a shell.
    fn shell(&self) -> Result<Option<Instrumented>> {
        match self.saved.shell_folder() {
            Some(folder) => Instrumented::reopen(folder),
            None => Ok(None),
        }
    }

    /// Removes all that measuring has made in this workspace.
    ///
    /// A shell under `show-env` that calls this keeps what it needs to go on.
    pub fn clean(self) -> Result<()> {
        self.remove_scratch()?;
        let state_folder = self.workspace.state_dir(Tool::Cov);
        if let Ok(Some(shell)) = self.shell()
            && let Some(wrapper) = std::env::var_os("RUSTC_WRAPPER")
            && Path::new(&wrapper).starts_with(&shell.folder)
        {
            for path in files::entries(&state_folder) {
                let is_needed = path == shell.folder || self.saved.is_last(&path);
                if !is_needed && paths::file_name(&path) != LOCK_FILE {
                    files::remove(&path)?;
                }
            }
            return ShellCounts::of(&shell).clear_with_programs();
        }
        for path in files::entries(&state_folder) {
            if path.is_dir()
                && let Ok(Some(instrumented)) = Instrumented::reopen(path)
            {
                instrumented.remove_link()?;
            }
        }
        // The lock is removed last, along with its folder.
        for path in files::entries(&state_folder) {
            if paths::file_name(&path) != LOCK_FILE {
                files::remove(&path)?;
            }
        }
        let report_folder = self.workspace.target_dir.join(Tool::Cov.name());
        files::remove(&report_folder.join("html"))?;
        files::remove(&report_folder.join("junit.xml"))?;
        files::remove(&state_folder.join(LOCK_FILE))?;
        // Windows may keep the file until it is closed.
        drop(self);
        // These folders stay if anything else is in them.
        _ = std::fs::remove_dir(state_folder);
        _ = std::fs::remove_dir(report_folder);
        Ok(())
    }

    /// Removes the temporary folders that the last run left, as after a failed test.
    pub(crate) fn remove_scratch(&self) -> Result<()> {
        Scratch::remove_earlier(&session::scratch_memo(self.workspace, Tool::Cov))
    }

    /// Starts a run. The last one is set aside first, so a failed build leaves nothing to report.
    fn begin(
        &self,
        cargo: &'a CargoOptions,
        options: &MeasureOptions,
        built_by: BuiltBy,
    ) -> Result<Session<'a>> {
        self.saved.set_aside(options)?;
        self.open_session(cargo, options, built_by)
    }

    fn open_session(
        &self,
        cargo: &'a CargoOptions,
        options: &MeasureOptions,
        built_by: BuiltBy,
    ) -> Result<Session<'a>> {
        let wanted = Instrumentation {
            branches: options.branches,
            no_cfg_coverage: options.no_cfg_coverage,
            conditions: match (options.mcdc, options.conditions) {
                (true, _) => Conditions::Mcdc,
                (false, true) => Conditions::All,
                (false, false) => Conditions::AsBranches,
            },
            build_scripts: options.build_scripts,
            no_cfg_coverage_nightly: options.no_cfg_coverage_nightly,
            systems: options.systems,
            native_code: options.native_code,
            external: built_by == BuiltBy::User,
        };
        let session = Session::open(Tool::Cov, self.workspace, cargo, Some(wanted), self.host)?;
        let instrumented = session.instrumented.as_ref();
        if options.mcdc && !instrumented.is_some_and(Instrumented::records_mcdc_of_rust) {
            self.host.warn(
                "this rustc has no MC/DC, so Rust code gets condition coverage only\n  \
                 help: Rust 1.83 to 1.90 have it, and so has clang for --include-ffi",
            );
        }
        Ok(session)
    }

    /// Saves a run for `report`. With `accumulate`, the earlier runs are first added to it.
    ///
    /// A run whose filter matched nothing leaves the last run in its place.
    fn end(
        &self,
        mut measured: Measured,
        cargo: &CargoOptions,
        options: &MeasureOptions,
    ) -> Result<Measured> {
        note_setup(&mut measured, cargo, options);
        if measured.filter_matched_nothing() {
            self.saved.bring_back()?;
            return Ok(measured);
        }
        let Measured { mut run, verdict } = measured;
        if options.add_last_run {
            // The last run holds the unreported ones.
            self.saved.add_last(&mut run, self.host)?;
            self.saved.forget_unreported()?;
        }
        self.saved.forget_set_aside()?;
        if options.accumulate {
            self.saved.accumulate(&mut run)?;
        }
        let last = LastRun::Counted(run);
        self.saved.store_last(&last)?;
        let run = self.counts_of(last, &[])?;
        Ok(Measured { run, verdict })
    }

    /// The counts of a saved run. Those of a shell are gathered now.
    fn counts_of(&self, last: LastRun, objects: &[PathBuf]) -> Result<Run> {
        match last {
            LastRun::Counted(run) => Ok(run),
            LastRun::Shell {
                folder,
                packages,
                branches,
            } => {
                let Some(instrumented) = Instrumented::reopen(folder)? else {
                    return Err(MeasureError::ShellBuildGone.into());
                };
                let is_known = |name: &&String| {
                    let mut known = self.workspace.packages.iter();
                    known.any(|package| package.name == **name)
                };
                if let Some(name) = packages.iter().find(|name| !is_known(name)) {
                    let name = name.clone();
                    return Err(MeasureError::ShellPackageUnknown { name }.into());
                }
                let packages = packages.into_iter().collect();
                ShellCounts::of(&instrumented).begin_report(self.host)?;
                let run =
                    external::gather(&instrumented, self.workspace, packages, objects, self.host)?;
                Ok(Run { branches, ..run })
            }
        }
    }
}
