use covsnap::{Meter, Workspace};
use covsnap_cli::{Console, Exit, PackageArgs};

use crate::args::InstrumentArgs;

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
        for (name, value) in Meter::open(&workspace, console)?
            .shell_environment(&cargo, &self.instrument.options())?
        {
            let quoted = shlex::bytes::try_quote(value.as_encoded_bytes())?;
            console.print_bytes(&[b"export ", name.as_bytes(), b"=", &quoted, b"\n"].concat())?;
        }
        Ok(Exit::Success)
    }
}
