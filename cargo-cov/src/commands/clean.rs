use covsnap::{Meter, Workspace};
use covsnap_cli::{CommonArgs, Console, Exit};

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
        Meter::open(&Workspace::load(&self.common.options())?, console)?.clean()?;
        Ok(Exit::Success)
    }
}
