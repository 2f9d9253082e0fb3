//! The arguments of a subcommand that runs tests.

use clap::Args;
use covsnap::{HarnessOptions, TestOptions, Workspace};

use crate::cargo_args::CargoArgs;
use crate::tool::Tool;

/// The flags that choose the tests and say how to build and run them.
#[derive(Args, Clone, Default)]
#[group(id = "tests_to_run")]
pub struct TestArgs {
    /// Run only the tests whose names contain this
    #[arg(value_name = "FILTER", help_heading = None)]
    pub filter: Option<String>,
    /// Arguments for the test binaries
    #[arg(last = true, value_name = "HARNESS-ARGS", help_heading = None)]
    harness_args: Vec<String>,
    /// The flags of the test harness, before a profile is applied.
    #[command(flatten)]
    pub harness: HarnessOptions,
    /// Run all tests whatever fails, which is the default
    #[arg(long, conflicts_with = "fail_fast", help_heading = "Harness")]
    no_fail_fast: bool,
    #[command(flatten)]
    cargo: CargoArgs,
}

impl TestArgs {
    /// Finds the workspace, and merges the flags with the workspace's profile for this tool.
    pub fn load(&self, tool: Tool) -> covsnap::Result<(Workspace, TestOptions)> {
        let mut options = TestOptions::default();
        options.cargo = self.cargo.options();
        let workspace = Workspace::load_to_build(&options.cargo)?;

        options.harness = self.harness.with_profile(&workspace, tool.name())?;
        if self.no_fail_fast {
            options.harness.never_fail_fast();
        }
        if let Some(filter) = &self.filter {
            options.args.push(filter.clone());
        }
        options.args.extend_from_slice(&self.harness_args);
        Ok((workspace, options))
    }
}
