//! `cargo cov clean` removes the files that `cargo cov` made.

use covsnap::{CoverageRunner, Workspace};
use covsnap_cli::{CommonArgs, Console, Exit};

use crate::idle_args::RepeatedArgs;

/// The arguments of `cargo cov clean`.
#[derive(clap::Args)]
pub(super) struct Clean {
    /// Forget only the counts, and keep the builds
    #[arg(long)]
    profraw_only: bool,
    /// Accepted from cargo-llvm-cov; the whole workspace is always cleaned
    #[arg(long, alias = "all", hide = true)]
    workspace: bool,
    /// The same
    #[arg(short, long, hide = true)]
    package: Vec<String>,
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    repeated: RepeatedArgs,
}

impl Clean {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        let workspace = Workspace::load(&self.common.options())?;
        let runner = CoverageRunner::open(&workspace, console)?;
        if self.profraw_only {
            runner.forget_counts()?;
        } else {
            runner.clean()?;
        }
        Ok(Exit::Success)
    }
}
