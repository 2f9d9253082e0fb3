//! The arguments of a subcommand that runs tests.

use clap::Args;
use covsnap::{HarnessOptions, TestOptions, Workspace};

use crate::CargoArgs;

#[derive(Args, Clone, Default)]
#[group(id = "tests_to_run")]
pub struct TestArgs {
    /// Run only the tests whose names contain this
    #[arg(value_name = "FILTER", help_heading = None)]
    pub filter: Option<String>,
    /// Arguments for the test binaries
    #[arg(last = true, value_name = "HARNESS-ARGS", help_heading = None)]
    harness_args: Vec<String>,
    #[command(flatten)]
    pub harness: HarnessOptions,
    /// Run all tests whatever fails, which is the default
    #[arg(long, conflicts_with = "fail_fast", help_heading = "Harness")]
    no_fail_fast: bool,
    #[command(flatten)]
    cargo: CargoArgs,
}

impl TestArgs {
    /// The files that reporters write.
    pub fn outputs(options: &TestOptions) -> impl Iterator<Item = std::path::PathBuf> {
        options
            .harness
            .reporters()
            .filter_map(|choice| std::path::absolute(choice.path.as_ref()?).ok())
    }

    /// Finds the workspace, and merges the flags with its profile. `command` is `cov` or `snap`.
    pub fn load(&self, command: &str) -> covsnap::Result<(Workspace, TestOptions)> {
        let mut options = TestOptions::default();
        options.cargo = self.cargo.options();
        let workspace = Workspace::load_to_build(&options.cargo)?;
        options.harness = self.harness.with_profile(&workspace, command)?;
        if self.no_fail_fast {
            options.harness.never_fail_fast();
        }
        options.args = self
            .filter
            .iter()
            .chain(&self.harness_args)
            .cloned()
            .collect();
        Ok((workspace, options))
    }
}
