//! The parts that our own executable plays when cargo or rustdoc starts it under another name.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use serde::{Deserialize, Serialize};

use crate::system::{Error, IoContext, Result, files, os};

/// Names the folder where [`Role::Doctest`] keeps each binary.
pub(crate) const KEEP_DOCTESTS: &str = "COVSNAP_KEEP_DOCTESTS";
/// How many arguments of [`Role::Doctest`] are the user's runner.
pub(super) const RUNNER_WORDS: &str = "COVSNAP_RUNNER_WORDS";
const CALLS: &str = "calls";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    /// Cargo's `RUSTC_WRAPPER`.
    Compiler,
    /// Cargo's target runner. It notes the call and runs nothing.
    Runner,
    /// Cargo's `RUSTDOC`. It too only notes the call.
    Rustdoc,
    /// Rustdoc's runner. It keeps a doctest's binary, which rustdoc deletes, and runs it.
    Doctest,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Compiler => "covsnap-rustc",
            Self::Runner => "covsnap-runner",
            Self::Rustdoc => "covsnap-rustdoc",
            Self::Doctest => "covsnap-doctest",
        }
    }

    pub(super) fn of(program: &Path) -> Option<Self> {
        let roles = [Self::Compiler, Self::Runner, Self::Rustdoc, Self::Doctest];
        roles
            .into_iter()
            .find(|role| program.file_stem().is_some_and(|stem| stem == role.name()))
    }

    pub(super) fn path(self, folder: &Path) -> PathBuf {
        folder
            .join(self.name())
            .with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// Puts our executable in a folder under this role's name.
    pub(super) fn install(self, folder: &Path) -> Result<PathBuf> {
        let (ourselves, path) = (
            std::env::current_exe().during("find", "our own executable")?,
            self.path(folder),
        );
        if std::fs::read_link(&path).ok().as_ref() != Some(&ourselves) {
            files::remove(&path)?;
            os::alias(&ourselves, &path).during("create", &path)?;
        }
        Ok(path)
    }
}

/// If this process was started by a build under one of our other names, does that job and gives its exit code.
///
/// Every program that builds through this library must call this first.
pub fn play_role() -> Option<Result<u8>> {
    let mut args = std::env::args_os();
    let program = PathBuf::from(args.next()?);
    let (role, folder, args) = (
        Role::of(&program)?,
        program.parent()?,
        args.collect::<Vec<_>>(),
    );
    Some(match role {
        Role::Compiler => super::wrapper::compile(folder, args).map(exit_code),
        Role::Runner | Role::Rustdoc => Call::note(folder, role, args).map(|()| 0),
        Role::Doctest => keep_and_run(&args).map(exit_code),
    })
}

fn exit_code(status: ExitStatus) -> u8 {
    status
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .unwrap_or(101)
}

fn keep_and_run(args: &[OsString]) -> Result<ExitStatus> {
    let runner_words = std::env::var(RUNNER_WORDS)
        .ok()
        .and_then(|count| count.parse().ok())
        .unwrap_or(0usize);
    let (Some(binary), Some(folder)) = (args.get(runner_words), std::env::var_os(KEEP_DOCTESTS))
    else {
        return Err(Error::input("only rustdoc may start this program"));
    };
    let kept =
        Path::new(&folder).join(crate::system::Digest::of(binary.as_encoded_bytes()).to_string());
    std::fs::hard_link(binary, &kept)
        .or_else(|_| std::fs::copy(binary, &kept).map(drop))
        .during("keep", binary)?;
    Command::new(&args[0])
        .args(&args[1..])
        .status()
        .during("start", &args[0])
}

/// How cargo would have started a test binary, or rustdoc.
#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) role: Role,
    pub(super) args: Vec<OsString>,
    pub(super) folder: OsString,
    pub(super) env: Vec<(OsString, OsString)>,
}

impl Call {
    fn note(folder: &Path, role: Role, args: Vec<OsString>) -> Result<()> {
        let here = std::env::current_dir().during("find", ".")?;
        let call = Self {
            role,
            args,
            folder: here.into(),
            env: std::env::vars_os().collect(),
        };
        let bytes = postcard::to_stdvec(&call).map_err(|error| Error::input(error.to_string()))?;
        let path = folder.join(CALLS);
        File::options()
            .create(true)
            .append(true)
            .open(&path)
            .and_then(|mut file| file.write_all(&bytes))
            .during("write", &path)
    }

    /// The calls noted in a folder, in cargo's order. They are then forgotten.
    pub(super) fn take_all(folder: &Path) -> Result<Vec<Self>> {
        let path = folder.join(CALLS);
        let bytes = files::read_if_present(&path)?.unwrap_or_default();
        files::remove(&path)?;
        let (mut calls, mut rest) = (Vec::new(), bytes.as_slice());
        while !rest.is_empty() {
            let (call, after) = postcard::take_from_bytes(rest)
                .map_err(std::io::Error::other)
                .during("read", &path)?;
            calls.push(call);
            rest = after;
        }
        Ok(calls)
    }
}
