//! The compiler in use, and what cargo's configuration says to run around it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_config2::Config;

use super::roles::Role;
use crate::system::{Error, Result};
use crate::workspace::compiler::{self, unreadable};
use crate::workspace::{CargoOptions, Workspace};

pub(crate) struct Toolchain {
    /// All that `rustc -vV` says.
    pub(crate) description: String,
    /// The 95 of 1.95.
    pub(super) minor: u32,
    pub(super) host: String,
    /// Empty for a build with no `--target`.
    pub(super) triples: Vec<String>,
    pub(super) wrapper: Option<PathBuf>,
    pub(super) rustdoc: PathBuf,
    runners: HashMap<String, Vec<OsString>>,
}

impl Toolchain {
    pub(crate) fn find(workspace: &Workspace, options: &CargoOptions) -> Result<Self> {
        let config = compiler::config()?;
        let description = workspace
            .compiler
            .clone()
            .map_or_else(compiler::description, Ok)?;
        let field = |name| description.lines().find_map(|line| line.strip_prefix(name));
        let minor = field("release: 1.").and_then(|rest| rest.split('.').next()?.parse().ok());
        let (Some(minor), Some(host)) = (minor, field("host: ").map(str::to_owned)) else {
            return Err(Error::input(format!(
                "cannot read the compiler's version: {description}"
            )));
        };
        let configured = config
            .build
            .target
            .iter()
            .flatten()
            .map(|target| target.triple().to_owned());
        let triples = if options.triples.is_empty() {
            configured.collect()
        } else {
            options.triples.clone()
        };
        let folder_name = |triple: String| match triple.strip_suffix(".json") {
            Some(spec) => crate::system::paths::file_name(Path::new(spec)).to_owned(),
            None if triple == "host-tuple" => host.clone(),
            None => triple,
        };
        let triples: Vec<String> = triples.into_iter().map(folder_name).collect();
        let mut runners = HashMap::new();
        for triple in triples.iter().chain([&host]) {
            let runner = config.runner(triple.as_str()).map_err(unreadable)?;
            runners.extend(runner.map(|runner| {
                (
                    triple.clone(),
                    [vec![runner.path.into()], runner.args].concat(),
                )
            }));
        }
        let rustdoc = config
            .build
            .rustdoc
            .clone()
            .unwrap_or_else(|| "rustdoc".into());
        Ok(Self {
            wrapper: users_wrapper(&config),
            description,
            minor,
            host,
            triples,
            rustdoc,
            runners,
        })
    }

    /// The targets that tests are built for.
    pub(super) fn targets(&self) -> &[String] {
        if self.triples.is_empty() {
            std::slice::from_ref(&self.host)
        } else {
            &self.triples
        }
    }

    /// Whether rustdoc lets us see each doctest's binary, as measuring them needs.
    pub(crate) fn takes_doctest_runner(&self) -> bool {
        self.minor >= 89
    }

    /// The program and arguments that the user wants before each test binary.
    pub(super) fn runner(&self, triple: &str) -> Vec<OsString> {
        self.runners.get(triple).cloned().unwrap_or_default()
    }
}

/// In a shell under `show-env`, `RUSTC_WRAPPER` names ours, and the user's is in a variable of its own.
fn users_wrapper(config: &Config) -> Option<PathBuf> {
    let configured = config.build.rustc_wrapper.clone();
    let inherited = || std::env::var_os(super::wrapper::USER_WRAPPER).map(PathBuf::from);
    let users = if configured.as_deref().and_then(Role::of) == Some(Role::Compiler) {
        inherited()
    } else {
        configured
    };
    users.filter(|path| !path.as_os_str().is_empty())
}
