//! The flags and variables of cargo-llvm-cov that have no work to do here.
//!
//! They are hidden from the help. One that would change a report there gets a remark, or is refused.

use anyhow::{Result, bail};
use clap::Args;
use covsnap::{CargoOptions, Host};

/// The flags that tune how cargo-llvm-cov builds.
#[derive(Args, Clone, Copy)]
pub(crate) struct IdleBuildArgs {
    /// Where it can be had, a killed program always keeps its counts
    #[arg(long, hide = true)]
    continuous_mode: bool,
    /// Our wrapper calls the user's own, so it is in nobody's way
    #[arg(long, hide = true)]
    no_rustc_wrapper: bool,
}

/// The flags that tune how cargo-llvm-cov calls LLVM's tools.
#[derive(Args, Clone)]
pub(crate) struct IdleReportArgs {
    /// A damaged profile always gets a warning, and the others count
    #[arg(long, value_parser = ["any", "all"], hide = true)]
    failure_mode: Option<String>,
    #[arg(long, hide = true)]
    show_instantiations: bool,
    #[arg(long, hide = true)]
    hide_instantiations: bool,
    #[arg(long, alias = "disable-default-ignore-filename-regex", hide = true)]
    no_default_ignore_filename_regex: bool,
}

impl IdleReportArgs {
    /// Says where the report will not be what these flags ask for.
    pub(crate) fn check(&self, host: &dyn Host) -> Result<()> {
        if self.no_default_ignore_filename_regex {
            bail!(
                "--no-default-ignore-filename-regex is not supported: a run keeps no counts of tests/, benches/ or the standard library\n  \
                 help: add what you need with --raw, --include-examples, --include-build-script or --dep-coverage"
            );
        }
        if self.show_instantiations {
            host.note("--show-instantiations changes nothing: a function is shown once, with the sum of its instantiations");
        }
        for variable in ["LLVM_COV_FLAGS", "LLVM_PROFDATA_FLAGS"] {
            if std::env::var_os(variable).is_some_and(|flags| !flags.is_empty()) {
                host.note(&format!(
                    "{variable} changes nothing, because LLVM's tools are not used"
                ));
            }
        }
        Ok(())
    }
}

/// Cargo's flags, which cargo-llvm-cov's users repeat for the subcommands that build nothing.
#[derive(Args)]
pub(crate) struct RepeatedArgs {
    #[arg(short, long, hide = true)]
    release: bool,
    #[arg(long, hide = true)]
    profile: Option<String>,
    #[arg(long, hide = true)]
    target: Vec<String>,
    #[arg(short = 'F', long, hide = true)]
    features: Vec<String>,
    #[arg(long, hide = true)]
    all_features: bool,
    #[arg(long, hide = true)]
    no_default_features: bool,
    #[arg(short, long, allow_negative_numbers = true, hide = true)]
    jobs: Option<String>,
}

impl RepeatedArgs {
    /// Passes on what a shell's build folder is prepared for.
    pub(crate) fn choose_variant(&self, cargo: &mut CargoOptions) {
        cargo.triples.clone_from(&self.target);
        cargo.profile = if self.release {
            Some("release".to_owned())
        } else {
            self.profile.clone()
        };
    }
}
