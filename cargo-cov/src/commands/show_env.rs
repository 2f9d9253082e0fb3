//! `cargo cov show-env` prints the environment variables under which a shell is measured.

use covsnap::{CoverageRunner, MeasureDefaults, Workspace};
use covsnap_cli::{Console, Exit, PackageArgs};

use crate::args::InstrumentArgs;
use crate::idle_args::RepeatedArgs;
use crate::shell_syntax::Shell;

/// The arguments of `cargo cov show-env`.
#[derive(clap::Args)]
pub(super) struct ShowEnv {
    /// Measure the doctests that the shell runs too
    #[arg(long, help_heading = "Measuring")]
    doctests: bool,
    /// Accepted from cargo-llvm-cov; paths are relative anyway
    #[arg(long, hide = true)]
    remap_path_prefix: bool,
    #[command(flatten)]
    shell: ShellArgs,
    #[command(flatten)]
    instrument: InstrumentArgs,
    #[command(flatten)]
    packages: PackageArgs,
    #[command(flatten)]
    repeated: RepeatedArgs,
}

/// The flags that choose the shell.
#[derive(clap::Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Shell")]
struct ShellArgs {
    /// For sh, bash and zsh, which is the default
    #[arg(long, alias = "export-prefix")]
    sh: bool,
    /// For PowerShell
    #[arg(long, alias = "with-pwsh-env-prefix")]
    pwsh: bool,
    /// For cmd.exe
    #[arg(long)]
    cmd: bool,
    /// For csh and tcsh
    #[arg(long)]
    csh: bool,
    /// For fish
    #[arg(long)]
    fish: bool,
    /// For Nushell
    #[arg(long)]
    nu: bool,
    /// For xonsh
    #[arg(long)]
    xonsh: bool,
    /// NAME=value with no quotes, as for $GITHUB_ENV
    #[arg(long)]
    plain: bool,
}

impl ShellArgs {
    fn chosen(&self) -> Shell {
        let flags = [
            (self.pwsh, Shell::Pwsh),
            (self.cmd, Shell::Cmd),
            (self.csh, Shell::Csh),
            (self.fish, Shell::Fish),
            (self.nu, Shell::Nushell),
            (self.xonsh, Shell::Xonsh),
            (self.plain, Shell::Plain),
        ];
        let given = flags.into_iter().find(|&(is_given, _)| is_given);
        given.map_or(Shell::Posix, |(_, shell)| shell)
    }
}

impl ShowEnv {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        let mut cargo = self.packages.options();
        self.repeated.choose_variant(&mut cargo);
        let mut workspace = Workspace::load(&cargo)?;
        let defaults = MeasureDefaults::load(&workspace)?;
        defaults.choose_packages(&mut cargo, &mut workspace);
        let scope = &self.instrument.scope;
        scope.choose_dependencies_of_any_feature(&cargo, &mut workspace)?;
        let mut options = self.instrument.options(&defaults);
        options.doctests = self.doctests;
        let runner = CoverageRunner::open(&workspace, console)?;
        let mut lines = Vec::new();
        for (name, value) in runner.shell_environment(&cargo, &options)? {
            lines.extend(self.shell.chosen().line(name, &value)?);
        }
        console.print_bytes(&lines)?;
        Ok(Exit::Success)
    }
}
