//! Finds the clang whose instrumentation suits rustc's profiler runtime, for `--include-ffi`.

use std::path::Path;
use std::process::Command;

use super::plan::{Clang, Plan};
use super::role::Role;
use super::toolchain::Toolchain;
use crate::system::{InputError, Result, Stored, process};

#[derive(Debug, thiserror::Error)]
enum ClangError {
    #[error("--include-ffi needs clang {llvm}, to match rustc's LLVM, and {found}")]
    Unsuitable { llvm: u32, found: String },
    #[error("--include-ffi cannot tell which LLVM this rustc has")]
    UnknownLlvm,
    #[error("--include-ffi does not work for MSVC targets")]
    Msvc,
}

impl InputError for ClangError {
    fn help(&self) -> Option<String> {
        let Self::Unsuitable { llvm, .. } = self else {
            return None;
        };
        Some(format!(
            "install it, as with `apt install clang-{llvm}`, `brew install llvm@{llvm}` or \
             `conda install clangxx={llvm}`; then name it in CC and CXX, or unset those and have it on the PATH"
        ))
    }
}

/// What a compiler says that it is.
#[derive(Debug, PartialEq)]
enum Identity {
    Clang(u32),
    /// Its versions are not LLVM's.
    AppleClang,
    Gcc,
    Other,
    Missing,
}

/// The user's compilers if they have named any, or else a clang on the path.
pub(super) fn find(toolchain: &Toolchain) -> Result<Clang> {
    if toolchain.targets().iter().any(|it| it.ends_with("msvc")) {
        return Err(ClangError::Msvc.into());
    }
    let llvm = llvm_of_rustc(&toolchain.description).ok_or(ClangError::UnknownLlvm)?;
    let c = match users_choice("CC", toolchain, llvm)? {
        Some(command) => command,
        None => on_path(llvm)?,
    };
    let cxx = users_choice("CXX", toolchain, llvm)?;
    let cxx = cxx.unwrap_or_else(|| [&c[..], &["--driver-mode=g++".to_owned()]].concat());
    Ok(Clang { c, cxx })
}

/// The variables in which the `cc` crate looks for a tool such as `CC`, with the strongest first.
pub(super) fn variables_for(tool: &str, toolchain: &Toolchain) -> Vec<String> {
    let mut names = Vec::new();
    for triple in toolchain.targets() {
        names.push(format!("{tool}_{triple}"));
        names.push(format!("{tool}_{}", triple.replace(['-', '.'], "_")));
        let side = if *triple == toolchain.host {
            "HOST"
        } else {
            "TARGET"
        };
        names.push(format!("{side}_{tool}"));
    }
    names.push(tool.to_owned());
    names
}

/// The value that build scripts get for a variable, from the environment or from cargo's `[env]`.
pub(super) fn value_of(name: &str, toolchain: &Toolchain) -> Option<String> {
    let from_config = || {
        let config = &toolchain.config;
        let in_table = config.get(&["env", name, "value"]);
        Some(
            in_table
                .or_else(|| config.get(&["env", name]))?
                .words()
                .join(" "),
        )
    };
    let value = std::env::var(name).ok().or_else(from_config)?;
    (!value.trim().is_empty()).then_some(value)
}

/// The command that the user has set for a tool, if any. One that does not suit is an error.
fn users_choice(tool: &str, toolchain: &Toolchain, llvm: u32) -> Result<Option<Vec<String>>> {
    for name in variables_for(tool, toolchain) {
        let Some(value) = value_of(&name, toolchain) else {
            continue;
        };
        let command = command_in(&value)?;
        let identity = identify(&command);
        if identity == Identity::Clang(llvm) {
            return Ok(Some(command));
        }
        let found = format!("{name} is `{value}`, which {}", identity.predicate());
        return Err(ClangError::Unsuitable { llvm, found }.into());
    }
    Ok(None)
}

/// A value is a path, which may hold spaces, or else words such as `ccache clang`.
fn command_in(value: &str) -> Result<Vec<String>> {
    let path = Path::new(value);
    // In a shell under `show-env` the variable names our wrapper, whose plan has the real compiler.
    if let (Some(role), Some(folder)) = (Role::of(path), path.parent())
        && let Some(clang) = Plan::restore(&Plan::path(folder))?.and_then(|plan| plan.clang)
    {
        return Ok(if role == Role::Cxx {
            clang.cxx
        } else {
            clang.c
        });
    }
    if path.is_file() {
        return Ok(vec![value.to_owned()]);
    }
    Ok(value.split_whitespace().map(str::to_owned).collect())
}

fn on_path(llvm: u32) -> Result<Vec<String>> {
    let mut identity = Identity::Missing;
    for program in [format!("clang-{llvm}"), "clang".to_owned()] {
        let command = vec![program];
        identity = identify(&command);
        if identity == Identity::Clang(llvm) {
            return Ok(command);
        }
    }
    let found = match identity {
        Identity::Missing => "there is no clang on the PATH".to_owned(),
        other => format!("the clang on the PATH {}", other.predicate()),
    };
    Err(ClangError::Unsuitable { llvm, found }.into())
}

fn identify(command: &[String]) -> Identity {
    let mut asking = Command::new(&command[0]);
    match process::output(asking.args(&command[1..]).arg("--version")) {
        Ok(printed) => Identity::parse(&String::from_utf8_lossy(&printed)),
        Err(_) => Identity::Missing,
    }
}

impl Identity {
    /// Reads what `--version` prints.
    fn parse(printed: &str) -> Self {
        if printed.contains("Apple clang") {
            Self::AppleClang
        } else if let Some(major) = major_version_after("clang version ", printed) {
            Self::Clang(major)
        } else if printed.contains("Free Software Foundation") {
            Self::Gcc
        } else {
            Self::Other
        }
    }

    /// Completes a sentence about the compiler.
    fn predicate(&self) -> String {
        match self {
            Self::Clang(major) => format!("is clang {major}"),
            Self::AppleClang => "is Apple's, with an LLVM of its own".to_owned(),
            Self::Gcc => "is gcc".to_owned(),
            Self::Other => "is not clang".to_owned(),
            Self::Missing => "cannot be run".to_owned(),
        }
    }
}

fn llvm_of_rustc(description: &str) -> Option<u32> {
    major_version_after("LLVM version: ", description)
}

fn major_version_after(label: &str, text: &str) -> Option<u32> {
    let (_, version) = text.split_once(label)?;
    version.split('.').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiler_is_known_by_what_it_prints() {
        let check = |printed, expected| assert_eq!(Identity::parse(printed), expected);
        check(
            "Debian clang version 14.0.6\nTarget: x",
            Identity::Clang(14),
        );
        check(
            "Apple clang version 17.0.0 (clang-1700)",
            Identity::AppleClang,
        );
        check(
            "cc 12.2.0\nCopyright (C) Free Software Foundation",
            Identity::Gcc,
        );
        check("tcc version 0.9.27", Identity::Other);
    }
}
