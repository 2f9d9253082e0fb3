//! The other names under which cargo and rustdoc start our own executable.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::system::{IoContext, Result, files, os};

/// A job that our executable does when it is started under that job's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    /// Cargo's `RUSTC_WRAPPER`.
    Compiler,
    /// Cargo's target runner. It records the call and runs nothing.
    Runner,
    /// Cargo's `RUSTDOC`. It also only records the call.
    Rustdoc,
    /// Rustdoc's runner. It runs a doctest's binary, and may keep it, as rustdoc would delete it.
    Doctest,
    /// Cargo's `RUSTDOC` under `exec` and `show-env`. It runs the user's rustdoc.
    ShellRustdoc,
    /// The C compiler of build scripts.
    C,
    /// Their C++ compiler.
    Cxx,
    /// Rustc's linker, in place of `cc`.
    Linker,
    /// The same in place of `gcc` or `clang`, to which rustc gives other flags.
    NamedLinker,
}

impl Role {
    const ALL: [Self; 9] = [
        Self::Compiler,
        Self::Runner,
        Self::Rustdoc,
        Self::Doctest,
        Self::ShellRustdoc,
        Self::C,
        Self::Cxx,
        Self::Linker,
        Self::NamedLinker,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Compiler => "covsnap-rustc",
            Self::Runner => "covsnap-runner",
            Self::Rustdoc => "covsnap-rustdoc",
            Self::Doctest => "covsnap-doctest",
            Self::ShellRustdoc => "covsnap-shell-rustdoc",
            // Some build tools tell a compiler's family by its name.
            Self::C => "covsnap-clang",
            Self::Cxx => "covsnap-clang++",
            Self::Linker => "covsnap-linker",
            Self::NamedLinker => "covsnap-linker-gcc",
        }
    }

    /// The role that a program's name stands for.
    pub(super) fn of(program: &Path) -> Option<Self> {
        let stem = program.file_stem()?;
        Self::ALL.into_iter().find(|role| stem == role.name())
    }

    /// Where [`install`](Self::install) puts this role in a folder.
    pub(super) fn path(self, folder: &Path) -> PathBuf {
        folder
            .join(self.name())
            .with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// Puts our executable in a folder under this role's name, and returns that path.
    pub(super) fn install(self, folder: &Path) -> Result<PathBuf> {
        let executable = std::env::current_exe().during("find", "our own executable")?;
        let path = self.path(folder);
        if !os::is_alias(&executable, &path) {
            files::remove(&path)?;
            os::alias(&executable, &path).during("create", &path)?;
        }
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_role_is_known_again_by_its_path() {
        for role in Role::ALL {
            assert_eq!(Role::of(&role.path(Path::new("tools"))), Some(role));
        }
    }

    #[test]
    fn the_programs_own_name_is_no_role() {
        assert_eq!(Role::of(Path::new("bin/cargo-cov")), None);
    }
}
