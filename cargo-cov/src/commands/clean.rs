//! `cargo cov clean` removes the files that `cargo cov` made.

use covsnap::{CoverageRunner, Workspace};
use covsnap_cli::{CommonArgs, Console, Exit};

/// The arguments of `cargo cov clean`.
#[derive(clap::Args)]
pub(super) struct Clean {
    /// Accepted from cargo-llvm-cov; the whole workspace is always cleaned
    #[arg(long, hide = true)]
    workspace: bool,
    #[command(flatten)]
    common: CommonArgs,
}

impl Clean {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        let workspace = Workspace::load(&self.common.options())?;
        CoverageRunner::open(&workspace, console)?.clean()?;
        Ok(Exit::Success)
    }
}
