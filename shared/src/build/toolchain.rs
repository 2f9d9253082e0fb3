//! The compiler in use, and what cargo's configuration says to run around it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::cargo_platform::CfgExpr;

use super::error::BuildError;
use super::plan::MCDC_FLAG;
use super::role::Role;
use super::shell_rustdoc::USER_RUSTDOC;
use super::wrapper::USER_WRAPPER;
use crate::system::{Result, paths};
use crate::workspace::{CargoConfig, CargoOptions, Workspace, compiler};

/// The first Rust in which rustdoc starts doctests through a runner.
const DOCTEST_RUNNER_SINCE: u32 = 89;

/// Rusts before this one recorded MC/DC in a form that we do not read.
const READABLE_MCDC_SINCE: u32 = 83;

/// The compiler, the targets, and the user's wrapper and runners.
pub(crate) struct Toolchain {
    /// Everything that `rustc -vV` prints.
    pub(crate) description: String,
    /// The 95 of 1.95.
    pub(super) minor: u32,
    pub(super) host: String,
    /// The targets that were asked for. A build with no `--target` has none.
    pub(super) triples: Vec<String>,
    /// The user's own rustc wrapper.
    pub(super) wrapper: Option<PathBuf>,
    pub(crate) rustdoc: PathBuf,
    /// The configuration names a folder for intermediate files.
    pub(super) sets_build_dir: bool,
    pub(super) config: CargoConfig,
    /// The user's runner for each target. It has no words where there is none.
    runners: HashMap<String, Vec<OsString>>,
}

impl Toolchain {
    pub(crate) fn find(workspace: &Workspace, options: &CargoOptions) -> Result<Self> {
        let config = CargoConfig::load(options)?;
        let description = match &workspace.compiler {
            Some(description) => description.clone(),
            None => compiler::description(&config)?,
        };
        let Some(Version { minor, host }) = Version::parse(&description) else {
            return Err(BuildError::UnreadableVersion { description }.into());
        };

        let mut triples = Vec::new();
        let mut runners = HashMap::new();
        for target in wanted_targets(&config, options) {
            let triple = target_name(&target, &host).to_owned();
            if !triples.contains(&triple) {
                runners.insert(triple.clone(), users_runner(&config, &target, &host)?);
                triples.push(triple);
            }
        }
        if !triples.contains(&host) {
            runners.insert(host.clone(), users_runner(&config, &host, &host)?);
        }

        Ok(Self {
            wrapper: users_wrapper(&config),
            rustdoc: users_rustdoc(&config).unwrap_or_else(|| "rustdoc".into()),
            sets_build_dir: config.get(&["build", "build-dir"]).is_some(),
            config,
            description,
            minor,
            host,
            triples,
            runners,
        })
    }

    /// The targets that tests are built for. There is always at least one.
    pub(super) fn targets(&self) -> &[String] {
        if self.triples.is_empty() {
            std::slice::from_ref(&self.host)
        } else {
            &self.triples
        }
    }

    /// The targets that anything is built for. Proc macros are built for the host.
    pub(super) fn targets_and_host(&self) -> impl Iterator<Item = &String> {
        self.triples.iter().chain([&self.host])
    }

    /// Whether all that is built is for the processor that we run on.
    pub(crate) fn builds_for_our_processor(&self) -> bool {
        let mut triples = self.targets_and_host();
        triples.all(|triple| triple.starts_with(std::env::consts::ARCH))
    }

    pub(super) fn is_nightly(&self) -> bool {
        self.description.contains("-nightly") || self.description.contains("-dev")
    }

    /// Whether rustdoc lets us see each doctest's binary, which measuring them needs.
    pub(crate) fn takes_doctest_runner(&self) -> bool {
        self.minor >= DOCTEST_RUNNER_SINCE
    }

    /// Rust 1.91 removed MC/DC, and a later one may have it again, so this asks the compiler.
    pub(super) fn has_mcdc(&self) -> bool {
        self.minor >= READABLE_MCDC_SINCE && compiler::knows_unstable_flag(&self.config, MCDC_FLAG)
    }

    /// The program and arguments that the user wants before each test binary.
    pub(super) fn runner(&self, triple: &str) -> Vec<OsString> {
        self.runners.get(triple).cloned().unwrap_or_default()
    }
}

/// What we need from `rustc -vV`.
#[derive(Debug, PartialEq, Eq)]
struct Version {
    minor: u32,
    host: String,
}

impl Version {
    fn parse(description: &str) -> Option<Self> {
        let field = |name| description.lines().find_map(|line| line.strip_prefix(name));
        Some(Self {
            minor: field("release: 1.")?.split('.').next()?.parse().ok()?,
            host: field("host: ")?.to_owned(),
        })
    }
}

/// The values of `--target`, or else those of `build.target`.
fn wanted_targets(config: &CargoConfig, options: &CargoOptions) -> Vec<String> {
    if !options.triples.is_empty() {
        return options.triples.clone();
    }
    let settings = config.joined(&["build", "target"]);
    settings
        .iter()
        .flat_map(|setting| setting.targets())
        .collect()
}

/// The runner that is set for a target by its name, or else by a `cfg(..)` that it meets.
fn users_runner(config: &CargoConfig, target: &str, host: &str) -> Result<Vec<OsString>> {
    let name = target_name(target, host);
    let runner_of = |table: &str| config.get(&["target", table, "runner"]);
    if let Some(runner) = runner_of(name) {
        return Ok(runner.command());
    }

    let mut conditions = config.target_conditions();
    conditions.retain(|condition| runner_of(condition).is_some());
    if conditions.is_empty() {
        return Ok(Vec::new());
    }
    let is_specification = target.ends_with(".json");
    let values = compiler::cfg_values(config, if is_specification { target } else { name })?;
    conditions.retain(|condition| CfgExpr::matches_key(condition, &values));
    if conditions.len() > 1 {
        let target = name.to_owned();
        return Err(BuildError::SeveralRunners { target }.into());
    }
    let runner = conditions.first().and_then(|table| runner_of(table));
    Ok(runner.map(|runner| runner.command()).unwrap_or_default())
}

/// The name that cargo uses for a target in folders and variables.
fn target_name<'a>(target: &'a str, host: &'a str) -> &'a str {
    if let Some(specification) = target.strip_suffix(".json") {
        paths::file_name(Path::new(specification))
    } else if target == "host-tuple" {
        host
    } else {
        target
    }
}

fn users_rustdoc(config: &CargoConfig) -> Option<PathBuf> {
    let rustdoc = config.tool("rustdoc")?;
    if Role::of(&rustdoc) == Some(Role::ShellRustdoc) {
        return std::env::var_os(USER_RUSTDOC).map(PathBuf::from);
    }
    Some(rustdoc)
}

fn users_wrapper(config: &CargoConfig) -> Option<PathBuf> {
    let mut wrapper = config.tool("rustc-wrapper")?;
    if Role::of(&wrapper) == Some(Role::Compiler) {
        // In a shell under `show-env`, `RUSTC_WRAPPER` names ours, and the user's has moved.
        wrapper = std::env::var_os(USER_WRAPPER)?.into();
    }
    if wrapper.as_os_str().is_empty() {
        return None;
    }
    Some(wrapper)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_has_the_minor_number_and_the_host() {
        let version = Version::parse("rustc\nhost: a-b-c\nrelease: 1.97.0-nightly\n");
        let host = "a-b-c".to_owned();
        assert_eq!(version, Some(Version { minor: 97, host }));
    }

    #[test]
    fn a_description_with_no_release_has_no_version() {
        assert_eq!(Version::parse("host: a-b-c\n"), None);
    }

    #[test]
    fn a_target_is_named_as_cargo_names_its_folder() {
        assert_eq!(target_name("specs/board.json", "a-b-c"), "board");
        assert_eq!(target_name("host-tuple", "a-b-c"), "a-b-c");
        assert_eq!(target_name("x-y-z", "a-b-c"), "x-y-z");
    }
}
