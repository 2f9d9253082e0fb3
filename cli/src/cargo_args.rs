//! The flags that are passed on to cargo.

use std::path::PathBuf;

use clap::{ArgAction, Args, ColorChoice, ValueEnum};
use covsnap::CargoOptions;

/// The flags that every subcommand takes.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Project")]
pub struct CommonArgs {
    /// Path to Cargo.toml
    #[arg(short, long, value_name = "PATH")]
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
    /// Converts the flags to the core's options. This also decides, for the whole process, whether
    /// colours are used.
    pub fn options(&self) -> CargoOptions {
        self.apply_color_choice();

        let mut options = CargoOptions::default();
        options.manifest_path = self.manifest_path();
        options.target_dir = self.target_dir.clone();
        options.general = given_switches(&[
            ("--locked", self.locked),
            ("--offline", self.offline),
            ("--frozen", self.frozen),
        ]);
        push_values(&mut options.general, "--config=", &self.config);
        push_values(&mut options.general, "-Z", &self.unstable);
        options.building = given_switches(&[
            ("--quiet", self.quiet),
            ("--verbose", self.verbose > 0),
            ("--verbose", self.verbose > 1),
        ]);
        options
    }

    fn manifest_path(&self) -> Option<PathBuf> {
        if let Some(path) = &self.manifest_path {
            return Some(path.clone());
        }
        let root = self.workspace_root.as_ref()?;
        Some(root.join("Cargo.toml"))
    }

    fn apply_color_choice(&self) {
        match self.color.or_else(color_from_environment) {
            Some(ColorChoice::Always) => anstream::ColorChoice::Always.write_global(),
            Some(ColorChoice::Never) => anstream::ColorChoice::Never.write_global(),
            Some(ColorChoice::Auto) | None => {}
        }
    }
}

fn color_from_environment() -> Option<ColorChoice> {
    let value = std::env::var("CARGO_TERM_COLOR").ok()?;
    let ignore_case = true;
    ColorChoice::from_str(&value, ignore_case).ok()
}

/// The flags that choose packages, together with the common flags.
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
    /// Converts the flags to the core's options, as [`CommonArgs::options`] does.
    pub fn options(&self) -> CargoOptions {
        let mut options = self.common.options();
        options.packages = self.package.clone();
        options.workspace = self.workspace;
        options.exclude = self.exclude.clone();
        options
    }
}

/// The flags of a subcommand that builds, together with the package flags and the common flags.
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
    /// Have cargo report code that a later compiler will refuse
    #[arg(long, hide = true)]
    future_incompat_report: bool,
    /// Accepted from cargo-llvm-cov; nothing runs after a failed build
    #[arg(long, hide = true)]
    keep_going: bool,
    #[command(flatten)]
    packages: PackageArgs,
}

impl CargoArgs {
    /// Converts the flags to the core's options, as [`CommonArgs::options`] does.
    pub fn options(&self) -> CargoOptions {
        let mut options = self.packages.options();
        options.targets = self.target_flags();
        options.features = self.feature_flags();
        options.profile = if self.release {
            Some("release".to_owned())
        } else {
            self.profile.clone()
        };
        options.triples = self.target.clone();
        options.building.extend(self.build_flags());
        options
    }

    fn target_flags(&self) -> Vec<String> {
        let mut flags = given_switches(&[
            ("--lib", self.lib),
            ("--bins", self.bins),
            ("--examples", self.examples),
            ("--tests", self.tests),
            ("--benches", self.benches),
            ("--all-targets", self.all_targets),
            ("--doc", self.doc),
        ]);
        push_values(&mut flags, "--bin=", &self.bin);
        push_values(&mut flags, "--example=", &self.example);
        push_values(&mut flags, "--test=", &self.test);
        push_values(&mut flags, "--bench=", &self.bench);
        flags
    }

    fn feature_flags(&self) -> Vec<String> {
        let mut flags = given_switches(&[
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
        ]);
        push_values(&mut flags, "--features=", &self.features);
        flags
    }

    fn build_flags(&self) -> Vec<String> {
        let mut flags = given_switches(&[
            ("--ignore-rust-version", self.ignore_rust_version),
            ("--timings", self.timings),
            ("--future-incompat-report", self.future_incompat_report),
        ]);
        if let Some(jobs) = &self.jobs {
            flags.push(format!("--jobs={jobs}"));
        }
        flags
    }
}

/// Takes switches, each with whether the user gave it, and returns those that were given.
fn given_switches(switches: &[(&str, bool)]) -> Vec<String> {
    switches
        .iter()
        .filter(|&&(_, is_given)| is_given)
        .map(|&(switch, _)| switch.to_owned())
        .collect()
}

/// Adds one flag for each value, made of the prefix and the value.
fn push_values(flags: &mut Vec<String>, prefix: &str, values: &[String]) {
    for value in values {
        flags.push(format!("{prefix}{value}"));
    }
}
