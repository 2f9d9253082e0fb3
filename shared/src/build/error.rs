//! The ways in which a build cannot be set up or understood.

use std::path::PathBuf;
use std::process::ExitStatus;

use crate::system::InputError;

/// A failure other than that of the user's code to compile.
#[derive(Debug, thiserror::Error)]
pub(super) enum BuildError {
    #[error("cargo refused `{command}`")]
    CargoRefused { command: String },
    #[error("cargo ran the tests without us")]
    RunnerBypassed,
    #[error("cargo would run {}, which it did not build", executable.display())]
    UnknownExecutable { executable: PathBuf },
    #[error("{packages} was compiled without instrumentation, so nothing in it would be counted")]
    NotInstrumented { packages: String },
    #[error(
        "{packages} cannot be counted: it holds code of {origin} that another tool instrumented"
    )]
    ForeignInstrumentation { packages: String, origin: String },
    #[error("cargo's configuration has several `cfg` runners for {target}")]
    SeveralRunners { target: String },
    #[error("measuring needs Rust 1.78 or later, not 1.{minor}")]
    RustTooOld { minor: u32 },
    #[error("{target} cannot be measured: its standard library has no profiler runtime")]
    NoProfilerRuntime { target: String },
    #[error("measuring conditions needs Rust 1.80 or later, not 1.{minor}")]
    RustTooOldForConditions { minor: u32 },
    #[error("--include-build-script works only on Linux, and for Linux targets")]
    BuildScriptsNeedLinux,
    #[error("cannot read the compiler's version: {description}")]
    UnreadableVersion { description: String },
    #[error("only cargo may start this program")]
    NotStartedByCargo,
    #[error("only rustdoc may start this program")]
    NotStartedByRustdoc,
    #[error("{} ended with {status}", program.display())]
    CompilerKilled {
        program: PathBuf,
        status: ExitStatus,
    },
}

impl InputError for BuildError {
    fn help(&self) -> Option<String> {
        match self {
            Self::RunnerBypassed => Some(
                "set the runner in .cargo/config.toml or in CARGO_TARGET_<TRIPLE>_RUNNER"
                    .to_owned(),
            ),
            Self::NotInstrumented { .. } => Some(
                "a rustc wrapper may drop `-C instrument-coverage`, or a script in cargo's place \
                 may replace RUSTC_WRAPPER; the next run compiles it again"
                    .to_owned(),
            ),
            Self::ForeignInstrumentation { .. } => Some(
                "take the coverage flags out of your rustc wrapper or CFLAGS, \
                 or set COVSNAP_PROFILE_RECORDS=1; --include-ffi measures C and C++"
                    .to_owned(),
            ),
            Self::NoProfilerRuntime { .. } => Some(
                "measure with another --target, or use a toolchain that has `profiler_builtins` \
                 for this one"
                    .to_owned(),
            ),
            _ => None,
        }
    }
}
