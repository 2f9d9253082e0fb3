//! Joins the build, the harness, LLVM's formats and the model into one measured run.

mod audit;
mod catalog;
mod changed_lines;
mod collector;
mod counting;
mod external;
mod judge;
mod per_test;
mod sources;
mod tally;
mod test_run;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use audit::Audit;
pub(crate) use changed_lines::changed_lines_run;
pub(crate) use collector::Collector;
pub(crate) use counting::Built;

use crate::build::{Instrumentation, Instrumented};
use crate::coverage::Run;
use crate::run::session::{self, Session, Verdict};
use crate::system::files::{self, Lock};
use crate::system::{Error, Host, Result, Scratch, Stored, paths};
use crate::workspace::Tool;
use crate::workspace::{CargoOptions, Workspace};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeasureOptions {
    pub doctests: bool,
    pub branches: bool,
    pub no_cfg_coverage: bool,
    /// Keep the counts for the next runs to add to, until one is reported.
    pub accumulate: bool,
    /// Record what each test runs. The tests must be isolated.
    pub per_test: bool,
    /// The same, and run only the tests that a change since their last run can affect.
    pub affected: bool,
    /// The absolute paths that reports go to, whose changes affect no test.
    pub outputs: Vec<PathBuf>,
}

#[non_exhaustive]
pub struct Measured {
    pub run: Run,
    pub verdict: Verdict,
}

/// The right to measure in a workspace, which one process has at a time.
pub struct CoverageRunner<'a> {
    workspace: &'a Workspace,
    host: &'a dyn Host,
    state: PathBuf,
    _lock: Lock,
}

/// What `report` has to go on.
#[derive(Serialize, Deserialize)]
enum Last {
    Run(Run),
    /// A shell under `show-env` builds in this folder, and its counts are not gathered yet.
    Shell {
        folder: PathBuf,
        packages: Vec<String>,
        branches: bool,
    },
}

impl Stored for Last {
    const KIND: &str = "last run";
    /// Raise it with that of [`Run`].
    const VERSION: u32 = 1;
}

impl<'a> CoverageRunner<'a> {
    /// Waits for any other run in the workspace to end.
    pub fn open(workspace: &'a Workspace, host: &'a dyn Host) -> Result<Self> {
        Ok(Self {
            workspace,
            host,
            state: workspace.state_dir(Tool::Cov),
            _lock: session::lock(workspace, Tool::Cov, host)?,
        })
    }

    fn last_path(&self) -> PathBuf {
        self.state.join("last-run")
    }

    /// The sum of the runs that have not been reported yet.
    fn unreported_path(&self) -> PathBuf {
        self.state.join("unreported")
    }

    /// Forgets the last run first, so that a failed build leaves nothing to report.
    fn begin(
        &self,
        cargo: &'a CargoOptions,
        options: &MeasureOptions,
        external: bool,
    ) -> Result<Session<'a>> {
        files::remove(&self.last_path())?;
        if !options.accumulate {
            files::remove(&self.unreported_path())?;
        }
        self.session(cargo, options, external)
    }

    fn session(
        &self,
        cargo: &'a CargoOptions,
        options: &MeasureOptions,
        external: bool,
    ) -> Result<Session<'a>> {
        let wanted = Instrumentation {
            branches: options.branches,
            no_cfg_coverage: options.no_cfg_coverage,
            external,
        };
        Session::open(Tool::Cov, self.workspace, cargo, Some(wanted), self.host)
    }

    fn end(&self, mut run: Run, verdict: Verdict, options: &MeasureOptions) -> Result<Measured> {
        if options.accumulate {
            if let Some(earlier) = Run::restore(&self.unreported_path())? {
                run.add(earlier).map_err(|file| {
                    let message =
                        format!("{file} has changed since the earlier runs with --no-report");
                    Error::with_help(
                        message,
                        "start again with `cargo cov clean`, or with a run that reports",
                    )
                })?;
            }
            run.store(&self.unreported_path())?;
        }
        let last = Last::Run(run);
        last.store(&self.last_path())?;
        Ok(Measured {
            run: self.resolve(last)?,
            verdict,
        })
    }

    /// The last run, or the sum of those with `accumulate`. The next run starts from nothing.
    pub fn last_run(&self) -> Result<Run> {
        let last = Last::restore(&self.last_path())?;
        let last = last.ok_or_else(|| {
            Error::with_help("there is no run to report", "run `cargo cov` first")
        })?;
        files::remove(&self.unreported_path())?;
        self.resolve(last)
    }

    fn resolve(&self, last: Last) -> Result<Run> {
        match last {
            Last::Run(run) => Ok(run),
            Last::Shell {
                folder,
                packages,
                branches,
            } => {
                let gone = || {
                    Error::with_help(
                        "the build of `show-env` is gone",
                        "run `cargo cov show-env` again",
                    )
                };
                let instrumented = Instrumented::reopen(folder)?.ok_or_else(gone)?;
                self.gather_external(&instrumented, packages.into_iter().collect(), branches)
            }
        }
    }

    /// Removes all that measuring has made in this workspace.
    pub fn clean(self) -> Result<()> {
        Scratch::remove_earlier(&session::scratch_memo(self.workspace, Tool::Cov))?;
        for folder in files::entries(&self.state)
            .into_iter()
            .filter(|path| path.is_dir())
        {
            Instrumented::reopen(folder)
                .ok()
                .flatten()
                .map(|instrumented| instrumented.remove_link())
                .transpose()?;
        }
        let shared = self.workspace.target_dir.join(Tool::Cov.name());
        // The lock goes last.
        let own = files::entries(&self.state)
            .into_iter()
            .filter(|path| paths::file_name(path) != "lock");
        own.chain([
            shared.join("html"),
            shared.join("junit.xml"),
            self.state.clone(),
        ])
        .try_for_each(|path| files::remove(&path))?;
        _ = std::fs::remove_dir(shared);
        Ok(())
    }
}
