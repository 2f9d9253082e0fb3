//! One call of cargo: its command line, its environment and its messages.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use cargo_metadata::Message as CargoMessage;

use super::cargo_stderr::CargoStderr;
use super::error::BuildError;
use super::instrumented::Instrumented;
use super::output::Build;
use super::profile_variable::direct_profiles;
use super::receipt::BUILD_TOKEN;
use super::recorded_call::RecordedCall;
use super::role::Role;
use super::suites::SuiteMaker;
use super::toolchain::Toolchain;
use super::verify::verify;
use crate::system::process::{self, Stream};
use crate::system::{Digest, Error, Host, Message, Result, Scratch};
use crate::workspace::{self, CargoOptions, Workspace, config_variable};

/// Calls cargo for one workspace, with one set of options.
pub(crate) struct Builder<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) options: &'a CargoOptions,
    pub(crate) toolchain: &'a Toolchain,
    /// The private folder to build in. Without one, the ordinary build is used.
    pub(crate) instrumented: Option<&'a Instrumented>,
    pub(crate) scratch: &'a Scratch,
    pub(crate) host: &'a dyn Host,
}

/// The subcommands of cargo that build something and then start it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subcommand {
    Test,
    Run,
}

impl Subcommand {
    fn name(self) -> &'static str {
        match self {
            Self::Test => "test",
            Self::Run => "run",
        }
    }
}

impl Builder<'_> {
    /// Builds as `cargo test` does, and gives the suites that it would have run.
    pub(crate) fn tests(&self) -> Result<Build> {
        self.build_without_running(Subcommand::Test)
    }

    /// Builds as `cargo run` does. The only suite is the program.
    pub(crate) fn program(&self) -> Result<Build> {
        self.build_without_running(Subcommand::Run)
    }

    /// A subcommand of `cargo nextest` on the same build. The caller adds nextest's own arguments.
    pub(crate) fn nextest(&self, subcommand: &str) -> Command {
        let mut command = workspace::cargo();
        command.arg("nextest");
        self.nextest_from(command, subcommand)
    }

    /// The same, where `command` is another way to start nextest.
    pub(crate) fn nextest_from(&self, mut command: Command, subcommand: &str) -> Command {
        command.arg(subcommand);
        self.choose_folder(&mut command);
        // Nextest has its own `--profile`, and takes cargo's as `--cargo-profile`.
        let without_profile = CargoOptions {
            profile: None,
            ..self.workspace.without_links(self.options)
        };
        command.args(without_profile.args());
        if let Some(profile) = &self.options.profile {
            command.arg(format!("--cargo-profile={profile}"));
        }
        self.keep_build_dir_private(&mut command);
        command
    }

    /// A cargo command that builds in the right folder.
    fn cargo_command(&self, words: &[&str]) -> Command {
        let mut command = workspace::cargo();
        command.args(words);
        self.choose_folder(&mut command);
        command
    }

    fn choose_folder(&self, command: &mut Command) {
        if let Some(instrumented) = self.instrumented {
            command.envs(instrumented.cargo_env(self.workspace, self.toolchain));
        } else if let Some(target_dir) = &self.options.target_dir {
            command.arg("--target-dir").arg(target_dir);
        }
    }

    /// Runs cargo with our own executable in place of the runner and rustdoc. It records how cargo
    /// called it, and starts nothing.
    fn build_without_running(&self, subcommand: Subcommand) -> Result<Build> {
        let tools = self.scratch.work("tools")?;
        let mut command = self.cargo_command(&[
            subcommand.name(),
            "--message-format=json-render-diagnostics",
        ]);
        command.args(self.workspace.without_links(self.options).args());
        self.keep_build_dir_private(&mut command);
        self.match_the_terminal(&mut command);
        self.record_calls(&mut command, subcommand, &tools)?;
        self.catch_build_script_profiles(&mut command)?;

        // The scratch folder has another name in each run.
        let token = Digest::of(tools.as_os_str().as_encoded_bytes()).to_string();
        command.env(BUILD_TOKEN, &token);

        let mut build = self.run(&mut command)?;
        if let Some(instrumented) = self.instrumented {
            if instrumented.measures_build_scripts() {
                instrumented.script_profiles().keep_incoming()?;
            }
            verify(&build.artifacts, self.workspace, instrumented, &token)?;
        }

        let our_variables: Vec<OsString> = command
            .get_envs()
            .map(|(name, _)| name.to_owned())
            .collect();
        let maker = SuiteMaker {
            toolchain: self.toolchain,
            instrumented: self.instrumented,
            tools: &tools,
            our_variables: &our_variables,
        };
        build.suites = maker.suites(&build.artifacts, RecordedCall::take_all(&tools)?)?;
        Ok(build)
    }

    /// The user's `--config` beats our variable, and only a later `--config` beats that.
    fn keep_build_dir_private(&self, command: &mut Command) {
        let given = self
            .toolchain
            .config
            .given_as_argument(&["build", "build-dir"]);
        if let Some(instrumented) = self.instrumented
            && given.is_some()
        {
            let folder = toml_string(&instrumented.folder);
            command.arg(format!("--config=build.build-dir={folder}"));
        }
    }

    /// Cargo writes to our pipe, so it must be told about the colours and the width.
    fn match_the_terminal(&self, command: &mut Command) {
        if self.host.uses_color() {
            command.arg("--color=always");
        } else {
            command.arg("--color=never");
        }
        if let Some(width) = self.host.terminal_width()
            && std::env::var_os("CARGO_TERM_PROGRESS_WHEN").is_none()
        {
            command.env("CARGO_TERM_PROGRESS_WHEN", "always");
            command.env("CARGO_TERM_PROGRESS_WIDTH", width.to_string());
        }
    }

    fn record_calls(
        &self,
        command: &mut Command,
        subcommand: Subcommand,
        tools: &Path,
    ) -> Result<()> {
        let runner = Role::Runner.install(tools)?;
        RecordedCall::prepare(tools)?;
        for triple in self.toolchain.targets() {
            let key = ["target", triple, "runner"];
            command.env(config_variable(&key), &runner);
            // The user's `--config` beats that variable. Ours must be a list if theirs is.
            if let Some(theirs) = self.toolchain.config.given_as_argument(&key) {
                let mut ours = toml_string(&runner);
                if theirs.is_list() {
                    ours = format!("[{ours}]");
                }
                command.arg(format!("--config={}={ours}", key.join(".")));
            }
        }
        if subcommand == Subcommand::Test && self.options.includes_doctests() {
            command.env("RUSTDOC", Role::Rustdoc.install(tools)?);
        }
        Ok(())
    }

    /// A build script that uses a member would otherwise leave a profile among the sources.
    fn catch_build_script_profiles(&self, command: &mut Command) -> Result<()> {
        let Some(instrumented) = self.instrumented else {
            return Ok(());
        };
        if instrumented.measures_build_scripts() {
            // A build that failed has left what its scripts ran, and they may not run again.
            let profiles = instrumented.script_profiles();
            profiles.keep_incoming()?;
            direct_profiles(command, &instrumented.pattern_in(&profiles.incoming()));
        } else if std::env::var_os("LLVM_PROFILE_FILE").is_none() {
            let folder = self.scratch.work("build-scripts")?;
            command.env("LLVM_PROFILE_FILE", instrumented.pattern_in(&folder));
        }
        Ok(())
    }

    fn run(&self, command: &mut Command) -> Result<Build> {
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut json = Vec::new();
        let mut stderr = CargoStderr::default();
        let status = process::run(command, self.host, |stream, bytes| match stream {
            Stream::Stdout => json.extend_from_slice(bytes),
            Stream::Stderr => {
                for line in stderr.lines_to_show(bytes) {
                    self.host.say(Message::Cargo(&line));
                }
            }
        })?;
        self.host.say(Message::Cargo(stderr.unfinished_line()));

        let messages = Messages::parse(&json);
        match status.code() {
            Some(0) => Ok(messages.build),
            Some(1) if !messages.build_finished => {
                let command = process::describe(command);
                Err(BuildError::CargoRefused { command }.into())
            }
            _ => Err(Error::Build),
        }
    }
}

/// What cargo said on its standard output.
#[derive(Default)]
struct Messages {
    build: Build,
    /// Cargo got as far as building, whether or not that succeeded.
    build_finished: bool,
}

impl Messages {
    fn parse(json: &[u8]) -> Self {
        let mut messages = Self::default();
        for line in json.split(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(CargoMessage::CompilerArtifact(artifact)) => {
                    messages.build.artifacts.push(artifact);
                }
                Ok(CargoMessage::BuildScriptExecuted(script)) => {
                    messages.build.scripts.push(script);
                }
                Ok(CargoMessage::BuildFinished(_)) => messages.build_finished = true,
                _ => {}
            }
        }
        messages
    }
}

fn toml_string(path: &Path) -> String {
    toml_edit::Value::from(path.to_string_lossy().as_ref()).to_string()
}
