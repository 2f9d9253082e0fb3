//! One run of either command: its lock, its scratch folder, its build and its tests.

use std::path::PathBuf;

use crate::build::{Build, Builder, Instrumentation, Instrumented, Protocol, Toolchain};
use crate::guard::{Guard, GuardConfig};
use crate::harness::{Check, Harness, Listing, Reporter, Settings, Summary, TestArgs, TestId};
use crate::llvm;
use crate::run::options::{HarnessOptions, TestOptions};
use crate::system::files::{self, Lock};
use crate::system::{Error, Host, Result, Scratch};
use crate::workspace::Tool;
use crate::workspace::{CargoOptions, Workspace};

/// How the tests went, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    /// A filter matched no test.
    NoMatch,
    Failed,
}

impl Verdict {
    /// From the exit code of `cargo nextest run`, after a build that succeeded.
    pub(crate) fn of_nextest(code: Option<i32>) -> Result<Self> {
        match code {
            Some(0) => Ok(Self::Passed),
            Some(4) => Ok(Self::NoMatch),
            Some(100) | None => Ok(Self::Failed),
            // This is cargo, not knowing the command.
            Some(101) => Err(Error::with_help(
                "cannot run nextest",
                "install it with `cargo install cargo-nextest --locked`",
            )),
            Some(code) => Err(Error::input(format!("nextest exited with {code}"))),
        }
    }
}

pub(crate) struct Session<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) cargo: &'a CargoOptions,
    pub(crate) host: &'a dyn Host,
    pub(crate) toolchain: Toolchain,
    pub(crate) scratch: Scratch,
    pub(crate) instrumented: Option<Instrumented>,
    /// Before the compiler read any source.
    pub(crate) began: std::time::SystemTime,
    tool: Tool,
    wanted: Option<Instrumentation>,
    _lock: Option<Lock>,
}

/// Keeps other runs of a command out of this workspace.
pub(crate) fn lock(workspace: &Workspace, tool: Tool, host: &dyn Host) -> Result<Lock> {
    Lock::take(&workspace.state_dir(tool).join("lock"), host)
}

pub(crate) fn scratch_memo(workspace: &Workspace, tool: Tool) -> PathBuf {
    workspace.state_dir(tool).join("scratch")
}

impl<'a> Session<'a> {
    /// The caller holds the [`lock`] of `tool`.
    pub(crate) fn open(
        tool: Tool,
        workspace: &'a Workspace,
        cargo: &'a CargoOptions,
        wanted: Option<Instrumentation>,
        host: &'a dyn Host,
    ) -> Result<Self> {
        // Instrumented builds are in the folder of `cov`, whoever makes them.
        let _lock = wanted
            .filter(|_| tool != Tool::Cov)
            .map(|_| lock(workspace, Tool::Cov, host))
            .transpose()?;
        let toolchain = Toolchain::find(workspace, cargo)?;
        let scratch = Scratch::create(&scratch_memo(workspace, tool))?;
        let instrumented = wanted
            .map(|wanted| Instrumented::prepare(workspace, cargo, &toolchain, wanted))
            .transpose()?;
        Ok(Self {
            workspace,
            cargo,
            host,
            toolchain,
            scratch,
            instrumented,
            began: std::time::SystemTime::now(),
            tool,
            wanted,
            _lock,
        })
    }

    pub(crate) fn builder(&self) -> Builder<'_> {
        let Self {
            workspace,
            cargo,
            host,
            toolchain,
            scratch,
            instrumented,
            ..
        } = self;
        Builder {
            workspace,
            options: cargo,
            toolchain,
            instrumented: instrumented.as_ref(),
            scratch,
            host: *host,
        }
    }

    /// Builds, and builds again another way if the linker turns out to strip what the counters need.
    pub(crate) fn build(&mut self, build: fn(&Builder<'_>) -> Result<Build>) -> Result<Build> {
        let built = build(&self.builder())?;
        let (Some(instrumented), Some(wanted)) = (&self.instrumented, self.wanted) else {
            return Ok(built);
        };
        let is_stripped = |path: &PathBuf| {
            files::map(path).is_ok_and(|bytes| {
                llvm::Binary::parse(&bytes).is_ok_and(|binary| binary.lacks_dwarf())
            })
        };
        if !built.binaries(self.workspace).iter().any(is_stripped)
            || !instrumented.give_up_dwarf()?
        {
            return Ok(built);
        }
        self.host
            .note("the linker strips debug info, so from now on profiles carry their own records");
        self.instrumented = Some(Instrumented::prepare(
            self.workspace,
            self.cargo,
            &self.toolchain,
            wanted,
        )?);
        build(&self.builder())
    }

    pub(crate) fn tests(&self, options: &TestOptions) -> Tests<'_> {
        let settings = options.settings(&format!("cargo {}", self.tool.name()));
        let partition = options
            .harness
            .partition
            .as_ref()
            .map(|written| written.value);
        Tests {
            session: self,
            settings,
            args: TestArgs::parse(&options.args),
            partition,
            guard: Guard::new(self.guard_config(&options.harness), &self.scratch),
        }
    }

    fn guard_config(&self, options: &HarnessOptions) -> GuardConfig {
        let mut build_folders = Vec::new();
        if let Some(instrumented) = &self.instrumented {
            build_folders.push(instrumented.folder.clone());
        }
        build_folders.push(self.workspace.build_dir.clone());
        build_folders.push(self.workspace.target_dir.clone());
        GuardConfig {
            rules: options.rules(),
            records_effects: options.records_effects(),
            redactions: options.redactions(),
            workspace_root: self.workspace.root.clone(),
            build_folders,
        }
    }
}

/// The harness, as the user's options set it up.
pub(crate) struct Tests<'a> {
    session: &'a Session<'a>,
    pub(crate) settings: Settings,
    pub(crate) args: TestArgs,
    partition: Option<crate::run::options::Partition>,
    guard: Option<Guard<'a>>,
}

/// The tests that the user chose.
pub(crate) struct Chosen<'a> {
    pub(crate) listings: Vec<Listing<'a>>,
    /// Before the partition, and leaving aside doctests, which are not known yet.
    any_matched: bool,
}

impl Tests<'_> {
    fn harness<'a>(&'a self, checks: &'a [&'a dyn Check]) -> Harness<'a> {
        Harness {
            settings: &self.settings,
            args: &self.args,
            checks,
            scratch: &self.session.scratch,
            host: self.session.host,
        }
    }

    pub(crate) fn choose<'b>(&self, build: &'b Build, checks: &[&dyn Check]) -> Result<Chosen<'b>> {
        let mut listings = self.harness(checks).list(&build.suites)?;
        if self.guard.as_ref().is_some_and(Guard::refuses_anything)
            && listings
                .extract_if(.., |listing| listing.protocol == Protocol::Rustdoc)
                .count()
                > 0
        {
            self.session
                .host
                .warn("doctests are not run, because they cannot be guarded");
        }
        let any_matched = listings
            .iter()
            .any(|listing| listing.protocol != Protocol::Rustdoc && !listing.tests.is_empty());
        if let Some(partition) = self.partition {
            for listing in &mut listings {
                let suite = listing.suite;
                listing.retain(|test| partition.has(&TestId::new(suite, test)));
            }
        }
        Ok(Chosen {
            listings,
            any_matched,
        })
    }

    pub(crate) fn run(
        &self,
        listings: &[Listing<'_>],
        checks: &[&dyn Check],
        reporter: &mut dyn Reporter,
    ) -> Result<Summary> {
        let times = self
            .session
            .workspace
            .state_dir(self.session.tool)
            .join("times");
        let checks: Vec<_> = checks
            .iter()
            .copied()
            .chain(self.guard.iter().map(|guard| guard as _))
            .collect();
        self.harness(&checks).run(listings, &times, reporter)
    }

    /// `failures` are the tests that count as not passed.
    pub(crate) fn verdict(
        &self,
        chosen: &Chosen<'_>,
        summary: &Summary,
        failures: usize,
    ) -> Verdict {
        match failures {
            0 if self.args.names_tests() && !chosen.any_matched && summary.totals.tests() == 0 => {
                Verdict::NoMatch
            }
            0 => Verdict::Passed,
            _ => Verdict::Failed,
        }
    }
}
