//! Cargo's own options, as flags.

use std::path::PathBuf;

use clap::{ArgAction, Args, ColorChoice, ValueEnum};
use covsnap::CargoOptions;

/// What every subcommand takes.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Project")]
pub struct CommonArgs {
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Cargo's target folder
    #[arg(long, value_name = "DIR")]
    target_dir: Option<PathBuf>,
    /// cargo-insta's way to say where Cargo.toml is
    #[arg(
        long,
        value_name = "DIR",
        hide = true,
        conflicts_with = "manifest_path"
    )]
    workspace_root: Option<PathBuf>,
    /// Assert that Cargo.lock stays unchanged
    #[arg(long)]
    locked: bool,
    /// Run without the network
    #[arg(long)]
    offline: bool,
    /// Both --locked and --offline
    #[arg(long)]
    frozen: bool,
    /// Override a value of cargo's configuration
    #[arg(long, value_name = "KEY=VALUE")]
    config: Vec<String>,
    /// Unstable flags for cargo
    #[arg(short = 'Z', value_name = "FLAG")]
    unstable: Vec<String>,
    /// When to use colours
    #[arg(long, value_name = "WHEN")]
    color: Option<ColorChoice>,
    /// Have cargo say less
    #[arg(short, long)]
    quiet: bool,
    /// Have cargo say more
    #[arg(short, long, action = ArgAction::Count)]
    verbose: u8,
}

impl CommonArgs {
    /// Also settles whether colours are used.
    pub fn options(&self) -> CargoOptions {
        let from_env =
            || ColorChoice::from_str(&std::env::var("CARGO_TERM_COLOR").ok()?, true).ok();
        match self.color.or_else(from_env) {
            Some(ColorChoice::Always) => anstream::ColorChoice::Always.write_global(),
            Some(ColorChoice::Never) => anstream::ColorChoice::Never.write_global(),
            _ => {}
        }
        let mut options = CargoOptions::default();
        options.manifest_path = self
            .manifest_path
            .clone()
            .or_else(|| Some(self.workspace_root.as_ref()?.join("Cargo.toml")));
        options.target_dir.clone_from(&self.target_dir);
        options.general = switches([
            ("--locked", self.locked),
            ("--offline", self.offline),
            ("--frozen", self.frozen),
        ]);
        options
            .general
            .extend(valued("--config=", &self.config).chain(valued("-Z", &self.unstable)));
        options.building = switches([
            ("--quiet", self.quiet),
            ("--verbose", self.verbose > 0),
            ("--verbose", self.verbose > 1),
        ]);
        options
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Packages")]
pub struct PackageArgs {
    /// Only this package; repeatable
    #[arg(short, long, value_name = "SPEC")]
    package: Vec<String>,
    /// All packages in the workspace
    #[arg(long, alias = "all")]
    workspace: bool,
    /// With --workspace, not this package
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    exclude: Vec<String>,
    #[command(flatten)]
    common: CommonArgs,
}

impl PackageArgs {
    pub fn options(&self) -> CargoOptions {
        let mut options = self.common.options();
        (options.packages, options.workspace, options.exclude) =
            (self.package.clone(), self.workspace, self.exclude.clone());
        options
    }
}

/// What a subcommand that builds takes.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Build")]
pub struct CargoArgs {
    /// Only the library
    #[arg(long)]
    lib: bool,
    /// Only this binary
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// All binaries
    #[arg(long)]
    bins: bool,
    /// Only this example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// All examples
    #[arg(long)]
    examples: bool,
    /// Only this test target
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// All targets that have tests
    #[arg(long)]
    tests: bool,
    /// Only this bench target
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// All bench targets
    #[arg(long)]
    benches: bool,
    /// All targets
    #[arg(long)]
    all_targets: bool,
    /// Only the doctests
    #[arg(long)]
    doc: bool,
    /// Features to activate, separated by spaces or commas
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Activate all features
    #[arg(long)]
    all_features: bool,
    /// Do not activate the `default` feature
    #[arg(long)]
    no_default_features: bool,
    /// Build with the release profile
    #[arg(short, long, conflicts_with = "profile")]
    release: bool,
    /// Build with this profile
    #[arg(long, alias = "cargo-profile", value_name = "NAME")]
    profile: Option<String>,
    /// Build for this target
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<String>,
    /// How many jobs cargo runs at once
    #[arg(short, long, value_name = "N", allow_negative_numbers = true)]
    jobs: Option<String>,
    /// Ignore `rust-version` in the manifests
    #[arg(long)]
    ignore_rust_version: bool,
    /// Have cargo write a report of the build's timing
    #[arg(long)]
    timings: bool,
    #[command(flatten)]
    packages: PackageArgs,
}

impl CargoArgs {
    pub fn options(&self) -> CargoOptions {
        let mut options = self.packages.options();
        options.targets = switches([
            ("--lib", self.lib),
            ("--bins", self.bins),
            ("--examples", self.examples),
            ("--tests", self.tests),
            ("--benches", self.benches),
            ("--all-targets", self.all_targets),
            ("--doc", self.doc),
        ]);
        for (flag, names) in [
            ("--bin=", &self.bin),
            ("--example=", &self.example),
            ("--test=", &self.test),
            ("--bench=", &self.bench),
        ] {
            options.targets.extend(valued(flag, names));
        }
        options.features = switches([
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
        ]);
        options
            .features
            .extend(valued("--features=", &self.features));
        options.profile = self
            .release
            .then(|| "release".to_owned())
            .or_else(|| self.profile.clone());
        options.triples.clone_from(&self.target);
        options.building.extend(switches([
            ("--ignore-rust-version", self.ignore_rust_version),
            ("--timings", self.timings),
        ]));
        options
            .building
            .extend(valued("--jobs=", self.jobs.as_slice()));
        options
    }
}

fn switches<const N: usize>(flags: [(&str, bool); N]) -> Vec<String> {
    flags
        .into_iter()
        .filter(|&(_, given)| given)
        .map(|(flag, _)| flag.to_owned())
        .collect()
}

fn valued(flag: &str, values: &[String]) -> impl Iterator<Item = String> {
    values.iter().map(move |value| format!("{flag}{value}"))
}
