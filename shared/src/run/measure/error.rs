//! The ways in which a measured run can be refused.

use std::path::PathBuf;

use crate::system::InputError;

/// Why a run cannot be measured or reported.
#[derive(Debug, thiserror::Error)]
pub(super) enum MeasureError {
    #[error("measuring doctests needs Rust 1.89 or later")]
    ToolchainTooOldForDoctests,
    #[error("cargo ran the program without us")]
    RunnerBypassed,
    #[error("{} changed during the run, so its counts cannot be trusted", path.display())]
    BinaryChangedDuringRun { path: PathBuf },
    #[error("the program that wrote {profile}, or its source, has changed since it ran")]
    ProgramChangedSinceRun { profile: String },
    #[error("{file} has changed since the earlier runs with --no-report")]
    SourceChangedBetweenRuns { file: String },
    #[error("the archive was built without {flag}")]
    ArchiveLacks { flag: &'static str },
    #[error("the archive measures the package `{name}`, which is no member of the workspace")]
    ArchivePackageUnknown { name: String },
    #[error("there is no run to report")]
    NothingToReport,
    #[error("the build of `show-env` is gone")]
    ShellBuildGone,
    #[error("`show-env` was given the package `{name}`, which is no member of the workspace")]
    ShellPackageUnknown { name: String },
}

impl InputError for MeasureError {
    fn help(&self) -> Option<String> {
        let help = match self {
            Self::ToolchainTooOldForDoctests | Self::RunnerBypassed => return None,
            Self::BinaryChangedDuringRun { .. } => {
                "run again, and keep other builds and tests from writing to it"
            }
            Self::ProgramChangedSinceRun { .. } => {
                "start again with `cargo cov show-env` or `exec`, and report before editing"
            }
            Self::SourceChangedBetweenRuns { .. } => {
                "start again with `cargo cov clean`, or with a run that reports"
            }
            Self::ArchiveLacks { .. } => "give that flag to `cargo cov nextest-archive` too",
            Self::ArchivePackageUnknown { .. } => {
                "run it in its own workspace, with the same --dep-coverage"
            }
            Self::NothingToReport => "run `cargo cov` first",
            Self::ShellPackageUnknown { .. } => "give `report` the same --dep-coverage",
            Self::ShellBuildGone => "run `cargo cov show-env` again",
        };
        Some(help.to_owned())
    }
}
