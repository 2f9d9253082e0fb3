//! From the calls that cargo would have made to the suites that the harness runs.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, Target};

use super::block_counters;
use super::doctest_runner::{RUNNER_WORDS, runner_flags};
use super::error::BuildError;
use super::instrumented::Instrumented;
use super::plan::DebugInfo;
use super::recorded_call::{PACKAGE_NAME, RecordedCall};
use super::role::Role;
use super::rustc_call::RustcCall;
use super::suite::{Protocol, Suite};
use super::toolchain::Toolchain;
use super::user_flags::Unwanted;
use crate::system::{Result, files};
use crate::workspace::TargetKind;
use crate::workspace::manifest::{self, Targets};

type Variables = Vec<(OsString, OsString)>;

/// What is needed, besides the recorded calls, to describe each suite.
pub(super) struct SuiteMaker<'a> {
    pub(super) toolchain: &'a Toolchain,
    pub(super) instrumented: Option<&'a Instrumented>,
    /// The folder that holds our stand-in programs.
    pub(super) tools: &'a Path,
    /// The variables that we set for cargo. Tests get them back as the user had them.
    pub(super) our_variables: &'a [OsString],
}

impl SuiteMaker<'_> {
    /// One suite for each call, in the same order.
    pub(super) fn suites(
        &self,
        artifacts: &[Artifact],
        calls: Vec<RecordedCall>,
    ) -> Result<Vec<Suite>> {
        if calls.is_empty() && artifacts.iter().any(|artifact| artifact.profile.test) {
            return Err(BuildError::RunnerBypassed.into());
        }

        let mut by_executable = HashMap::new();
        for artifact in artifacts {
            if let Some(executable) = &artifact.executable {
                by_executable.insert(files::resolve_dots(executable.as_ref()), artifact);
            }
        }

        let mut suites = Vec::new();
        for call in calls {
            suites.push(match call.role {
                Role::Rustdoc => self.doctest_suite(call)?,
                _ => self.binary_suite(call, &by_executable)?,
            });
        }
        Ok(suites)
    }

    fn binary_suite(
        &self,
        call: RecordedCall,
        by_executable: &HashMap<PathBuf, &Artifact>,
    ) -> Result<Suite> {
        let folder = PathBuf::from(call.folder);
        let program = call.args.first().cloned().unwrap_or_default();
        let executable = files::resolve_dots(&folder.join(program));
        let Some(artifact) = by_executable.get(&executable) else {
            return Err(BuildError::UnknownExecutable { executable }.into());
        };

        let package = package_name(&call.env);
        let kind = TargetKind::of(&artifact.target);
        let name = &artifact.target.name;
        let triple = self.triple_of(&executable);
        let mut id = suite_id(&package, kind, name);
        if self.toolchain.targets().len() > 1 {
            id = format!("{id}@{triple}");
        }

        let targets: Targets = manifest::read(artifact.manifest_path.as_ref())?;
        let protocol = if targets.has_own_harness(kind, name) {
            Protocol::ExitCode
        } else {
            Protocol::Libtest
        };

        let mut command = self.toolchain.runner(triple);
        command.push(executable.clone().into());
        Ok(Suite {
            id,
            package,
            selector: selector(&artifact.target),
            protocol,
            command,
            executable: Some(executable),
            folder,
            env: self.added_by_cargo(call.env),
        })
    }

    fn doctest_suite(&self, call: RecordedCall) -> Result<Suite> {
        let package = package_name(&call.env);
        let mut env = self.added_by_cargo(call.env);
        let target = value_after(&call.args, "--target");
        let mut runner = self
            .toolchain
            .runner(target.unwrap_or(&self.toolchain.host));

        let mut command = vec![OsString::from(&self.toolchain.rustdoc)];
        let mut args = call.args.clone();
        if let Some(Instrumented { folder, plan }) = self.instrumented {
            args = Unwanted::Instrumentation.remove(&args, Path::new(&call.folder), folder)?;
            let flags = plan.rustc_flags(folder, target, DebugInfo::Absent);
            let flags = RustcCall::of_rustdoc(&args).suit_linker(flags);
            command.extend(flags.into_iter().map(OsString::from));
            let flags = block_counters::rustdoc_flags(&args, plan, folder);
            command.extend(flags.into_iter().map(OsString::from));
        }
        env.push((RUNNER_WORDS.into(), runner.len().to_string().into()));
        runner.insert(0, Role::Doctest.install(self.tools)?.into());
        // Cargo passes on its runner, which is our stand-in. Before 1.89 it passes none, and rustdoc
        // takes none.
        command.extend(without_runner(args));
        if self.toolchain.takes_doctest_runner() {
            command.extend(runner_flags(runner));
        }

        Ok(Suite {
            id: format!("{package}::doctests"),
            package,
            selector: vec!["--doc".to_owned()],
            protocol: Protocol::Rustdoc,
            command,
            executable: None,
            folder: call.folder.into(),
            env,
        })
    }

    /// The variables of a call that neither we nor the user set.
    fn added_by_cargo(&self, mut env: Variables) -> Variables {
        env.retain(|(name, value)| {
            let is_inherited = std::env::var_os(name).as_ref() == Some(value);
            !is_inherited && !self.our_variables.contains(name)
        });
        env
    }

    /// The target that an executable was built for. Cargo names a folder after it.
    fn triple_of(&self, executable: &Path) -> &str {
        let targets = self.toolchain.targets();
        targets
            .iter()
            .find(|triple| executable.iter().any(|part| part == triple.as_str()))
            .unwrap_or(&targets[0])
    }
}

/// The arguments that make cargo choose a target within its package.
pub(crate) fn selector(target: &Target) -> Vec<String> {
    let kind = TargetKind::of(target);
    let mut words = vec![format!("--{}", kind.name())];
    if kind != TargetKind::Lib {
        words.push(target.name.clone());
    }
    words
}

/// The name of a test binary in reports. Nextest uses the same.
fn suite_id(package: &str, kind: TargetKind, target: &str) -> String {
    match kind {
        TargetKind::Lib => package.to_owned(),
        TargetKind::Test => format!("{package}::{target}"),
        _ => format!("{package}::{}/{target}", kind.name()),
    }
}

fn package_name(env: &Variables) -> String {
    let found = env.iter().find(|(name, _)| name == PACKAGE_NAME);
    found.map_or_else(String::new, |(_, value)| {
        value.to_string_lossy().into_owned()
    })
}

fn value_after<'a>(args: &'a [OsString], flag: &str) -> Option<&'a str> {
    let position = args.iter().position(|arg| arg == flag)?;
    args.get(position + 1)?.to_str()
}

/// Rustdoc's arguments without `--test-runtool` and its value.
fn without_runner(args: Vec<OsString>) -> Vec<OsString> {
    let mut kept = Vec::new();
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        if arg == "--test-runtool" {
            args.next();
        } else {
            kept.push(arg);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split_whitespace().map(OsString::from).collect()
    }

    #[test]
    fn a_suites_name_says_its_package_and_its_target() {
        assert_eq!(suite_id("shop", TargetKind::Lib, "shop"), "shop");
        assert_eq!(suite_id("shop", TargetKind::Test, "api"), "shop::api");
        assert_eq!(suite_id("shop", TargetKind::Bin, "till"), "shop::bin/till");
    }

    #[test]
    fn cargos_runner_is_taken_out_of_rustdocs_arguments() {
        let args = words("--test --test-runtool ours lib.rs");
        assert_eq!(without_runner(args), words("--test lib.rs"));
    }

    #[test]
    fn each_word_of_a_runner_gets_its_own_flag() {
        assert_eq!(runner_flags(words("")), words(""));
        assert_eq!(
            runner_flags(words("qemu -L")),
            words("--test-runtool qemu --test-runtool-arg -L")
        );
    }
}
