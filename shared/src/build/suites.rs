//! From the calls that cargo would have made to the suites that the harness runs.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, Target};

use super::Builder;
use super::roles::{Call, RUNNER_WORDS, Role};
use crate::build::{Protocol, Suite};
use crate::system::{Error, Result, paths};
use crate::workspace::manifest;

impl Builder<'_> {
    /// `ours` are the variables that we set for cargo, which tests get back as the user had them.
    pub(super) fn suites(
        &self,
        artifacts: &[Artifact],
        calls: Vec<Call>,
        ours: &[OsString],
    ) -> Result<Vec<Suite>> {
        let by_executable: HashMap<PathBuf, &Artifact> = artifacts
            .iter()
            .filter_map(|artifact| {
                Some((
                    paths::normalize(artifact.executable.as_ref()?.as_ref()),
                    artifact,
                ))
            })
            .collect();
        if calls.is_empty() && artifacts.iter().any(|artifact| artifact.profile.test) {
            let help = "set the runner in .cargo/config.toml or in CARGO_TARGET_<TRIPLE>_RUNNER, not with --config";
            return Err(Error::with_help("cargo ran the tests without us", help));
        }
        let mut suites = Vec::new();
        for mut call in calls {
            let mut env = std::mem::take(&mut call.env);
            env.retain(|(name, value)| {
                !ours.contains(name) && std::env::var_os(name).as_ref() != Some(value)
            });
            let variable = |wanted: &str| {
                env.iter()
                    .find(|(name, _)| name == wanted)
                    .map(|(_, value)| value.clone())
            };
            let package = variable("CARGO_PKG_NAME")
                .or_else(|| std::env::var_os("CARGO_PKG_NAME"))
                .unwrap_or_default();
            let suite = Suite {
                id: String::new(),
                package: package.to_string_lossy().into_owned(),
                selector: Vec::new(),
                protocol: Protocol::Libtest,
                command: Vec::new(),
                executable: None,
                folder: call.folder.into(),
                env,
            };
            suites.push(match call.role {
                Role::Rustdoc => self.doctests(suite, call.args)?,
                _ => self.binary(suite, &call.args, &by_executable)?,
            });
        }
        Ok(suites)
    }

    fn binary(
        &self,
        mut suite: Suite,
        args: &[OsString],
        artifacts: &HashMap<PathBuf, &Artifact>,
    ) -> Result<Suite> {
        let executable = paths::normalize(
            &suite
                .folder
                .join(args.first().map_or(Path::new(""), Path::new)),
        );
        let Some(artifact) = artifacts.get(&executable) else {
            return Err(Error::input(format!(
                "cargo would run {}, which it did not build",
                executable.display()
            )));
        };
        let (kind, name) = (kind_of(&artifact.target), &artifact.target.name);
        suite.selector = selector(&artifact.target);
        suite.id = match kind {
            "lib" => suite.package.clone(),
            "test" => format!("{}::{name}", suite.package),
            _ => format!("{}::{kind}/{name}", suite.package),
        };
        if manifest::read::<manifest::Targets>(artifact.manifest_path.as_ref())?
            .has_own_harness(kind, name)
        {
            suite.protocol = Protocol::ExitCode;
        }
        let targets = self.toolchain.targets();
        let triple = targets
            .iter()
            .find(|triple| executable.iter().any(|part| part == triple.as_str()))
            .unwrap_or(&targets[0]);
        if targets.len() > 1 {
            suite.id = format!("{}@{triple}", suite.id);
        }
        suite.command = self.toolchain.runner(triple);
        suite.command.push(executable.clone().into());
        suite.executable = Some(executable);
        Ok(suite)
    }

    fn doctests(&self, mut suite: Suite, args: Vec<OsString>) -> Result<Suite> {
        (suite.id, suite.selector) = (
            format!("{}::doctests", suite.package),
            vec!["--doc".to_owned()],
        );
        suite.protocol = Protocol::Rustdoc;
        suite.command.push(self.toolchain.rustdoc.clone().into());
        let target = args
            .iter()
            .skip_while(|arg| *arg != "--target")
            .nth(1)
            .and_then(|triple| triple.to_str());
        let mut runner = self
            .toolchain
            .runner(target.unwrap_or(&self.toolchain.host));
        if let Some(instrumented) = self.instrumented {
            suite.command.extend(
                instrumented
                    .plan
                    .flags(&instrumented.folder, target, false)
                    .into_iter()
                    .map(OsString::from),
            );
            suite
                .env
                .push((RUNNER_WORDS.into(), runner.len().to_string().into()));
            runner.insert(
                0,
                Role::Doctest.install(&self.scratch.work("tools")?)?.into(),
            );
        }
        // Cargo passes on the runner, which is us. Before 1.89 it passes none, and rustdoc takes none.
        let mut args = args.into_iter();
        while let Some(arg) = args.next() {
            if arg == "--test-runtool" {
                args.next();
            } else {
                suite.command.push(arg);
            }
        }
        let flags =
            std::iter::once("--test-runtool").chain(std::iter::repeat("--test-runtool-arg"));
        if self.toolchain.takes_doctest_runner() {
            suite.command.extend(
                flags
                    .zip(runner)
                    .flat_map(|(flag, word)| [flag.into(), word]),
            );
        }
        Ok(suite)
    }
}

/// The arguments that make cargo choose a target within its package.
pub(crate) fn selector(target: &Target) -> Vec<String> {
    let kind = kind_of(target);
    std::iter::once(format!("--{kind}"))
        .chain((kind != "lib").then(|| target.name.clone()))
        .collect()
}

fn kind_of(target: &Target) -> &'static str {
    let kinds = [
        ("bin", target.is_bin()),
        ("test", target.is_test()),
        ("bench", target.is_bench()),
        ("example", target.is_example()),
    ];
    kinds
        .into_iter()
        .find_map(|(kind, is)| is.then_some(kind))
        .unwrap_or("lib")
}
