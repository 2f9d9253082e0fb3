//! One call of cargo: its command line, its messages and its chatter.

use std::ffi::OsString;
use std::process::{Command, Stdio};

use cargo_metadata::Message as CargoMessage;

use super::roles::{Call, Role};
use super::{Build, Instrumented, Toolchain};
use crate::system::{Error, Host, Message, Result, Scratch, process};
use crate::workspace::{self, CargoOptions, Workspace};

pub(crate) struct Builder<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) options: &'a CargoOptions,
    pub(crate) toolchain: &'a Toolchain,
    /// `None` shares the ordinary build.
    pub(crate) instrumented: Option<&'a Instrumented>,
    pub(crate) scratch: &'a Scratch,
    pub(crate) host: &'a dyn Host,
}

impl Builder<'_> {
    /// Runs `cargo test` with ourselves in place of every test binary and of rustdoc.
    pub(crate) fn tests(&self) -> Result<Build> {
        self.capturing("test")
    }

    /// The same for `cargo run`: the one suite is the program.
    pub(crate) fn program(&self) -> Result<Build> {
        self.capturing("run")
    }

    /// A cargo command that builds as we do, before its own arguments.
    fn command(&self, words: &[&str]) -> Command {
        let mut command = workspace::cargo();
        command.args(words);
        match self.instrumented {
            Some(instrumented) => {
                _ = command.envs(instrumented.cargo_env(self.workspace, self.toolchain))
            }
            None => {
                _ = command.args(
                    self.options
                        .target_dir
                        .iter()
                        .flat_map(|dir| ["--target-dir".into(), dir.clone()]),
                )
            }
        }
        command
    }

    /// `cargo nextest run` on the same build, before nextest's own arguments.
    pub(crate) fn nextest(&self) -> Command {
        let mut command = self.command(&["nextest", "run"]);
        // To nextest, `--profile` is one of its own.
        command.args(
            CargoOptions {
                profile: None,
                ..self.options.clone()
            }
            .args(),
        );
        command.args(
            self.options
                .profile
                .iter()
                .map(|profile| format!("--cargo-profile={profile}")),
        );
        command
    }

    fn capturing(&self, subcommand: &str) -> Result<Build> {
        let tools = self.scratch.work("tools")?;
        let mut command = self.command(&[subcommand, "--message-format=json-render-diagnostics"]);
        command
            .args(self.options.args())
            .arg(if self.host.uses_color() {
                "--color=always"
            } else {
                "--color=never"
            });
        let runner = Role::Runner.install(&tools)?;
        for triple in self.toolchain.targets() {
            // A variable replaces a configured runner, where `--config` would be merged with it.
            command.env(
                format!(
                    "CARGO_TARGET_{}_RUNNER",
                    triple.to_uppercase().replace(['-', '.'], "_")
                ),
                &runner,
            );
        }
        if subcommand == "test" && self.options.includes_doctests() {
            command.env("RUSTDOC", Role::Rustdoc.install(&tools)?);
        }
        if let (Some(instrumented), None) =
            (self.instrumented, std::env::var_os("LLVM_PROFILE_FILE"))
        {
            // A build script that uses a member would leave a profile among the sources.
            command.env(
                "LLVM_PROFILE_FILE",
                instrumented.pattern_in(&self.scratch.work("build-scripts")?),
            );
        }
        if let (Some(width), None) = (
            self.host.terminal_width(),
            std::env::var_os("CARGO_TERM_PROGRESS_WHEN"),
        ) {
            command
                .env("CARGO_TERM_PROGRESS_WHEN", "always")
                .env("CARGO_TERM_PROGRESS_WIDTH", width.to_string());
        }

        let mut build = self.run(&mut command)?;
        let ours: Vec<OsString> = command
            .get_envs()
            .map(|(name, _)| name.to_owned())
            .collect();
        build.suites = self.suites(&build.artifacts, Call::take_all(&tools)?, &ours)?;
        Ok(build)
    }

    fn run(&self, command: &mut Command) -> Result<Build> {
        let (mut json, mut chatter) = (Vec::new(), Chatter::default());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let status = process::run(command, self.host, |stream, bytes| match stream {
            0 => json.extend_from_slice(bytes),
            _ => chatter.pass_on(bytes, self.host),
        })?;
        self.host.say(Message::Cargo(&chatter.unfinished));

        let (mut build, mut began) = (Build::default(), false);
        for line in json.split(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(CargoMessage::CompilerArtifact(artifact)) => build.artifacts.push(artifact),
                Ok(CargoMessage::BuildScriptExecuted(script)) => build.scripts.push(script),
                Ok(CargoMessage::BuildFinished(_)) => began = true,
                _ => {}
            }
        }
        match status.code() {
            Some(0) => Ok(build),
            Some(1) if !began => Err(Error::input(format!(
                "cargo refused `{}`",
                process::describe(command)
            ))),
            _ => Err(Error::Build),
        }
    }
}

/// Cargo's standard error, less its claims to be running the tests.
#[derive(Default)]
struct Chatter {
    unfinished: Vec<u8>,
}

impl Chatter {
    fn pass_on(&mut self, bytes: &[u8], host: &dyn Host) {
        // The progress bar ends in a carriage return.
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            self.unfinished.extend_from_slice(piece);
            if matches!(piece.last(), Some(b'\n' | b'\r')) {
                let line = std::mem::take(&mut self.unfinished);
                let plain = strip_ansi_escapes::strip(&line);
                let runs_us = plain.starts_with(b"     Running ")
                    && (plain.ends_with(b")\n")
                        || memchr::memmem::find(&plain, b"covsnap-runner").is_some());
                if !runs_us && !plain.starts_with(b"   Doc-tests ") {
                    host.say(Message::Cargo(&line));
                }
            }
        }
    }
}
