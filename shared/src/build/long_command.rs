//! Runs a compiler whose command line our own flags have made longer than the system allows.
//!
//! Windows allows 32,767 characters. Cargo moves its arguments to a file only if they alone are more.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};

/// A longer line is not even tried there, since Wine cuts it short where Windows refuses it.
const SAFE_ON_WINDOWS: usize = 30_000;

/// Runs rustc, with its flags in a file if it cannot be started otherwise.
pub(super) fn status(command: &mut Command) -> io::Result<ExitStatus> {
    let length: usize = command.get_args().map(|arg| arg.len() + 1).sum();
    if !cfg!(windows) || length < SAFE_ON_WINDOWS {
        match command.status() {
            Err(error) if is_too_long(&error) => {}
            result => return result,
        }
    }
    let mut file = tempfile::NamedTempFile::new()?;
    let (mut shorter, flags) = with_flags_in(file.path(), command);
    file.write_all(&flags)?;
    // The file is removed when this path is dropped.
    let _path = file.into_temp_path();
    shorter.status()
}

fn is_too_long(error: &io::Error) -> bool {
    // Windows speaks of a file name that is too long.
    matches!(
        error.kind(),
        io::ErrorKind::ArgumentListTooLong | io::ErrorKind::InvalidFilename
    )
}

/// The same command with `@file` in place of its flags, and what that file must hold.
fn with_flags_in(file: &Path, command: &Command) -> (Command, Vec<u8>) {
    let args: Vec<&OsStr> = command.get_args().collect();
    // What comes before the first flag names the programs behind a wrapper.
    let programs = args.iter().take_while(|arg| !is_flag(arg)).count();
    let mut shorter = Command::new(command.get_program());
    shorter.args(&args[..programs]);
    shorter.arg(format!("@{}", file.display()));
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shorter.env(name, value),
            None => shorter.env_remove(name),
        };
    }

    let mut flags = Vec::new();
    for arg in &args[programs..] {
        flags.extend_from_slice(arg.as_encoded_bytes());
        flags.push(b'\n');
    }
    (shorter, flags)
}

fn is_flag(arg: &OsStr) -> bool {
    arg.as_encoded_bytes().starts_with(b"-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapper_keeps_the_compilers_name_and_its_environment() {
        let mut command = Command::new("sccache");
        command.args(["rustc", "--edition", "2024"]).env("A", "1");
        let (shorter, flags) = with_flags_in(Path::new("file"), &command);
        assert_eq!(Vec::from_iter(shorter.get_args()), ["rustc", "@file"]);
        assert!(shorter.get_envs().eq(command.get_envs()));
        assert_eq!(flags, b"--edition\n2024\n");
    }

    #[test]
    fn rustc_runs_with_an_argument_that_no_system_takes() {
        let folder = tempfile::tempdir().unwrap();
        let printed = folder.path().join("printed");
        let value = "x".repeat(2 << 20);
        let mut command = Command::new("rustc");
        command.arg(format!("--cfg=long=\"{value}\""));
        command.arg(format!("--print=cfg={}", printed.display()));
        assert!(status(&mut command).unwrap().success());
        assert!(std::fs::read_to_string(printed).unwrap().contains(&value));
    }
}
