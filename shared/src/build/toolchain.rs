//! The compiler in use, and what cargo's configuration says to run around it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_config2::Config;

use super::error::BuildError;
use super::role::Role;
use super::wrapper::USER_WRAPPER;
use crate::system::{Result, paths};
use crate::workspace::compiler::{self, UnreadableConfig};
use crate::workspace::{CargoOptions, Workspace};

/// The first Rust in which rustdoc starts doctests through a runner.
const DOCTEST_RUNNER_SINCE: u32 = 89;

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
    pub(super) rustdoc: PathBuf,
    /// The user's runner for each target that has one.
    runners: HashMap<String, Vec<OsString>>,
}

impl Toolchain {
    pub(crate) fn find(workspace: &Workspace, options: &CargoOptions) -> Result<Self> {
        let config = compiler::config()?;
        let description = match &workspace.compiler {
            Some(description) => description.clone(),
            None => compiler::description()?,
        };
        let Some(Version { minor, host }) = Version::parse(&description) else {
            return Err(BuildError::UnreadableVersion { description }.into());
        };

        let mut triples = Vec::new();
        for target in wanted_targets(&config, options) {
            triples.push(target_name(target, &host).to_owned());
        }

        let mut runners = HashMap::new();
        for triple in triples.iter().chain([&host]) {
            if let Some(runner) = config.runner(triple.as_str()).map_err(UnreadableConfig)? {
                let mut words = vec![OsString::from(runner.path)];
                words.extend(runner.args);
                runners.insert(triple.clone(), words);
            }
        }

        Ok(Self {
            wrapper: users_wrapper(&config),
            rustdoc: config.build.rustdoc.unwrap_or_else(|| "rustdoc".into()),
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

    pub(super) fn is_nightly(&self) -> bool {
        self.description.contains("-nightly") || self.description.contains("-dev")
    }

    /// Whether rustdoc lets us see each doctest's binary, which measuring them needs.
    pub(crate) fn takes_doctest_runner(&self) -> bool {
        self.minor >= DOCTEST_RUNNER_SINCE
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
fn wanted_targets<'a>(config: &'a Config, options: &'a CargoOptions) -> Vec<&'a str> {
    if !options.triples.is_empty() {
        return options.triples.iter().map(String::as_str).collect();
    }
    let configured = config.build.target.iter().flatten();
    configured.map(|target| target.triple()).collect()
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

fn users_wrapper(config: &Config) -> Option<PathBuf> {
    let mut wrapper = config.build.rustc_wrapper.clone()?;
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
