//! `cargo cov show-env` prints the environment variables under which a shell is measured.

use covsnap::{CoverageRunner, Workspace};
use covsnap_cli::{Console, Exit, PackageArgs};

use crate::args::InstrumentArgs;

/// The arguments of `cargo cov show-env`.
#[derive(clap::Args)]
pub(super) struct ShowEnv {
    /// Accepted from cargo-llvm-cov; the lines are always for a POSIX shell
    #[arg(long, alias = "export-prefix", hide = true)]
    sh: bool,
    #[command(flatten)]
    instrument: InstrumentArgs,
    #[command(flatten)]
    packages: PackageArgs,
}

impl ShowEnv {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        let cargo = self.packages.options();
        let workspace = Workspace::load(&cargo)?;
        let runner = CoverageRunner::open(&workspace, console)?;
        for (name, value) in runner.shell_environment(&cargo, &self.instrument.options())? {
            let quoted = shlex::bytes::try_quote(value.as_encoded_bytes())?;
            let line = [b"export ", name.as_bytes(), b"=", &quoted, b"\n"].concat();
            console.print_bytes(&line)?;
        }
        Ok(Exit::Success)
    }
}
