//! The flags that have more measured than the members' own Rust code.

use anyhow::{Result, bail};
use clap::Args;
use covsnap::coverage::Run;
use covsnap::{CargoOptions, MeasureOptions, Workspace};

/// What else to instrument. `report` takes these too, as cargo-llvm-cov needs them repeated.
#[derive(Args, Clone)]
#[command(next_help_heading = "Measuring")]
pub(crate) struct ScopeArgs {
    /// Report these dependencies in place of the workspace's packages; repeatable
    #[arg(long, value_name = "NAME,..")]
    dep_coverage: Vec<String>,
    /// Measure the C and C++ that build scripts compile; needs the clang of rustc's LLVM
    #[arg(long)]
    include_ffi: bool,
    /// Measure build scripts too
    #[arg(long)]
    include_build_script: bool,
}

impl ScopeArgs {
    pub(crate) fn apply(&self, options: &mut MeasureOptions) {
        options.native_code = self.include_ffi;
        options.build_scripts = self.include_build_script;
    }

    /// Adds the named dependencies to the workspace. Call it once the features are chosen.
    pub(crate) fn choose_dependencies(
        &self,
        cargo: &CargoOptions,
        workspace: &mut Workspace,
    ) -> Result<()> {
        Ok(workspace.measure_dependencies(&self.dependencies(), cargo)?)
    }

    /// The same for a command that does not build, and so cannot know which features are on.
    pub(crate) fn choose_dependencies_of_any_feature(
        &self,
        cargo: &CargoOptions,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let mut with_all_features = cargo.clone();
        with_all_features.features = vec!["--all-features".to_owned()];
        // Offline, cargo may lack the packages that only other features need.
        self.choose_dependencies(&with_all_features, workspace)
            .or_else(|_| self.choose_dependencies(cargo, workspace))
    }

    /// Fails if a flag asks a report for code that the run did not measure.
    pub(crate) fn check_measured(&self, run: &Run, workspace: &Workspace) -> Result<()> {
        if self.include_build_script
            && workspace.may_have_build_script()
            && !run.has_build_scripts()
        {
            bail!(
                "the run did not measure build scripts\n  help: give --include-build-script to the command that builds, too"
            );
        }
        for name in self.dependencies() {
            if !run.has_package(&name) {
                bail!(
                    "the run did not measure `{name}`\n  help: give --dep-coverage to the command that builds, too"
                );
            }
        }
        Ok(())
    }

    fn dependencies(&self) -> Vec<String> {
        let lists = self.dep_coverage.iter();
        let names = lists.flat_map(|list| list.split([' ', ',']));
        let names = names.filter(|name| !name.is_empty());
        names.map(str::to_owned).collect()
    }
}
