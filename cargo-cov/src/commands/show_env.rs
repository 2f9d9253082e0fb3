//! `cargo cov show-env` prints the environment variables under which a shell is measured.

use covsnap::{CoverageRunner, MeasureDefaults, Workspace};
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
        let mut cargo = self.packages.options();
        let mut workspace = Workspace::load(&cargo)?;
        let defaults = MeasureDefaults::load(&workspace)?;
        defaults.choose_packages(&mut cargo, &mut workspace);
        let scope = &self.instrument.scope;
        scope.choose_dependencies(&cargo, &mut workspace)?;
        let options = self.instrument.options(&defaults);
        let runner = CoverageRunner::open(&workspace, console)?;
        for (name, value) in runner.shell_environment(&cargo, &options)? {
            let quoted = shlex::bytes::try_quote(value.as_encoded_bytes())?;
            let line = [b"export ", name.as_bytes(), b"=", &quoted, b"\n"].concat();
            console.print_bytes(&line)?;
        }
        Ok(Exit::Success)
    }
}
