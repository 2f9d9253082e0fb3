//! The session, which holds what building and testing share for the length of one run.

use std::path::Path;
use std::time::SystemTime;

use super::state_files::{lock, scratch_memo, test_times};
use super::test_runner::TestRunner;
use crate::build::{Build, Builder, Instrumentation, Instrumented, Toolchain};
use crate::guard::{Guard, GuardConfig};
use crate::harness::TestArgs;
use crate::llvm::Binary;
use crate::run::options::{HarnessOptions, TestOptions};
use crate::system::{Host, Result, Scratch};
use crate::system::{Lock, files};
use crate::workspace::{CargoOptions, Tool, Workspace};

/// One run of `cargo cov` or `cargo snap`.
pub(crate) struct Session<'a> {
    /// The workspace that is built and tested.
    pub(crate) workspace: &'a Workspace,
    /// The options that cargo is given.
    pub(crate) cargo: &'a CargoOptions,
    /// Where notes and warnings go.
    pub(crate) host: &'a dyn Host,
    /// The compiler that cargo will use.
    pub(crate) toolchain: Toolchain,
    /// The run's temporary folders.
    pub(crate) scratch: Scratch,
    /// The folder of the instrumented build, if the run needs counters.
    pub(crate) instrumented: Option<Instrumented>,
    /// A time before the compiler read any source.
    pub(crate) began: SystemTime,
    tool: Tool,
    instrumentation: Option<Instrumentation>,
    _cov_lock: Option<Lock>,
}

impl<'a> Session<'a> {
    /// Prepares a run. The caller must hold the [`lock`] of `tool`.
    pub(crate) fn open(
        tool: Tool,
        workspace: &'a Workspace,
        cargo: &'a CargoOptions,
        instrumentation: Option<Instrumentation>,
        host: &'a dyn Host,
    ) -> Result<Self> {
        // Instrumented builds are in the folder of `cov`, whichever command makes them.
        let cov_lock = if instrumentation.is_some() && tool != Tool::Cov {
            Some(lock(workspace, Tool::Cov, host)?)
        } else {
            None
        };
        let toolchain = Toolchain::find(workspace, cargo)?;
        let scratch = Scratch::create(&scratch_memo(workspace, tool))?;
        let instrumented = match instrumentation {
            Some(wanted) => Some(Instrumented::prepare(workspace, cargo, &toolchain, wanted)?),
            None => None,
        };
        Ok(Self {
            workspace,
            cargo,
            host,
            toolchain,
            scratch,
            instrumented,
            began: SystemTime::now(),
            tool,
            instrumentation,
            _cov_lock: cov_lock,
        })
    }

    /// Returns what runs cargo for this session.
    pub(crate) fn builder(&self) -> Builder<'_> {
        Builder {
            workspace: self.workspace,
            options: self.cargo,
            toolchain: &self.toolchain,
            instrumented: self.instrumented.as_ref(),
            scratch: &self.scratch,
            host: self.host,
        }
    }

    /// Builds. If the linker turns out to spoil what the counters need, this builds again in a way
    /// that does without.
    pub(crate) fn build(&mut self, build: fn(&Builder<'_>) -> Result<Build>) -> Result<Build> {
        let built = build(&self.builder())?;
        let (Some(instrumented), Some(wanted)) = (&self.instrumented, self.instrumentation) else {
            return Ok(built);
        };
        let binaries = built.binaries(self.workspace);
        let any = |is_so| binaries.iter().any(|path| binary_is(path, is_so));
        let note = if any(|binary| binary.lacks_dwarf()) && instrumented.give_up_dwarf()? {
            "the linker strips debug info, so from now on profiles carry their own records"
        } else if any(|binary| binary.has_crowded_counters()) && instrumented.give_up_mapping()? {
            "the linker gives the counters no pages of their own, so from now on a program that is \
             killed loses its counts"
        } else {
            return Ok(built);
        };
        self.host.note(note);
        let afresh = Instrumented::prepare(self.workspace, self.cargo, &self.toolchain, wanted)?;
        self.instrumented = Some(afresh);
        build(&self.builder())
    }

    /// Sets up the harness as the user's options say.
    pub(crate) fn tests(&self, options: &TestOptions) -> TestRunner<'_> {
        let partition = options.harness.partition.as_ref();
        TestRunner {
            settings: options.settings(&format!("cargo {}", self.tool.name())),
            args: TestArgs::parse(&options.args),
            partition: partition.map(|written| written.value),
            guard: Guard::new(self.guard_config(&options.harness), &self.scratch),
            times_file: test_times(self.workspace, self.tool),
            scratch: &self.scratch,
            host: self.host,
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

/// Whether a file is a binary of which something holds.
fn binary_is(path: &Path, is_so: fn(&Binary<'_>) -> bool) -> bool {
    let Ok(bytes) = files::map(path) else {
        return false;
    };
    Binary::parse(&bytes).is_ok_and(|binary| is_so(&binary))
}
