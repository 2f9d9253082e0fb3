//! The private build folder, and the plan by which the wrapper instruments what is built there.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::roles::Role;
use super::{Toolchain, ledger, seed, wrapper};
use crate::llvm;
use crate::system::temporary_root;
use crate::system::{Digest, Error, IoContext, Result, Stored, files, os, paths};
use crate::workspace::Tool;
use crate::workspace::{CargoOptions, Workspace};

/// Set by a user to have profiles carry their own records.
const WANTS_RECORDS: &str = "COVSNAP_PROFILE_RECORDS";
/// Left in the state folder once a linker has been seen to strip DWARF.
const STRIPPED: &str = "linker-strips";

/// What the user asked to have measured. Cargo cannot see these flags, so each set has its own folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Instrumentation {
    pub(crate) branches: bool,
    pub(crate) no_cfg_coverage: bool,
    /// The user's own commands do the building, so all that is in the folder is theirs.
    pub(crate) external: bool,
}

/// Everything that the wrapper's flags depend on. When it changes, the folder is started afresh.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) members: Vec<PathBuf>,
    pub(super) host: String,
    pub(super) linux: bool,
    pub(super) nightly: bool,
    /// Whether the runtime can put the build id in a profile's name.
    names_by_build_id: bool,
    pub(super) counters_only: bool,
    pub(super) branches: bool,
    pub(super) cfg_coverage: bool,
    /// A path with no `%`.
    pub(super) profiles: PathBuf,
}

impl Stored for Plan {
    const KIND: &str = "build plan";
    /// Raise it when the wrapper's flags change, too.
    const VERSION: u32 = 1;
}

impl Plan {
    pub(super) fn path(folder: &Path) -> PathBuf {
        folder.join("plan")
    }

    pub(super) fn startup_path(folder: &Path, triple: &str) -> PathBuf {
        folder.join(format!("startup-{}.o", paths::file_name(Path::new(triple))))
    }

    /// `%m` makes the processes of a binary add into one file, and `%c` maps their counters into it.
    pub(super) fn profile_name(&self) -> &'static str {
        match (self.linux, self.names_by_build_id) {
            (true, true) => "%b-%m%c.profraw",
            (true, false) => "%p-%m%c.profraw",
            (false, _) => "%p-%m.profraw",
        }
    }
}

pub(crate) struct Instrumented {
    pub(crate) folder: PathBuf,
    pub(super) plan: Plan,
}

impl Instrumented {
    pub(crate) fn prepare(
        workspace: &Workspace,
        options: &CargoOptions,
        toolchain: &Toolchain,
        wanted: Instrumentation,
    ) -> Result<Self> {
        if toolchain.minor < 78 {
            return Err(Error::input(format!(
                "measuring needs Rust 1.78 or later, not 1.{}",
                toolchain.minor
            )));
        }
        let state = workspace.state_dir(Tool::Cov);
        let triples = || toolchain.targets().iter().chain([&toolchain.host]);
        let linux = triples().all(|triple| triple.contains("linux"));
        let names_by_build_id = toolchain.minor >= 91;
        let wants_records = std::env::var_os(WANTS_RECORDS).is_some_and(|value| value == "1")
            || state.join(STRIPPED).exists();
        let counters_only = linux && names_by_build_id && !wants_records;
        let nightly =
            toolchain.description.contains("-nightly") || toolchain.description.contains("-dev");
        let traits = [
            (wanted.external, "-exec"),
            (wanted.branches, "-branch"),
            (wanted.no_cfg_coverage, "-no-cfg"),
            (!counters_only, "-records"),
            (nightly, "-nightly"),
        ];
        let name: String = traits
            .iter()
            .filter_map(|&(has, word)| has.then_some(word))
            .collect();
        let folder = state.join(format!("build{name}"));
        let mut members: Vec<_> = workspace
            .packages
            .iter()
            .map(|package| package.folder.clone())
            .collect();
        members.sort();
        let plan = Plan {
            members,
            host: toolchain.host.clone(),
            linux,
            nightly,
            names_by_build_id,
            counters_only,
            branches: wanted.branches,
            cfg_coverage: !wanted.no_cfg_coverage,
            profiles: profiles_path(&folder),
        };
        let this = Self { folder, plan };
        this.lay_out(triples().filter(|_| linux))?;
        // Cargo puts a target's files in a folder named after it, and the host's at the top.
        for triple in toolchain.triples.iter().map(String::as_str).chain([""]) {
            let part = Path::new(triple).join(options.profile_folder());
            seed::copy_dependencies(
                workspace,
                &workspace.build_dir.join(&part),
                &this.folder.join(&part),
            );
        }
        Ok(this)
    }

    /// The folder of an earlier [`prepare`](Self::prepare).
    pub(crate) fn reopen(folder: PathBuf) -> Result<Option<Self>> {
        Ok(Plan::restore(&Plan::path(&folder))?.map(|plan| Self { folder, plan }))
    }

    fn lay_out<'a>(&self, triples: impl Iterator<Item = &'a String>) -> Result<()> {
        let Self { folder, plan } = self;
        if Plan::restore(&Plan::path(folder)).ok().flatten().as_ref() != Some(plan) {
            files::remove(folder)?;
            plan.store(&Plan::path(folder))?;
        }
        let profiles = folder.join("profiles");
        files::create_folder(&profiles)?;
        if plan.profiles != profiles
            && std::fs::read_link(&plan.profiles).ok().as_ref() != Some(&profiles)
        {
            os::alias(&profiles, &plan.profiles).during("create", &plan.profiles)?;
        }
        for triple in triples.filter(|triple| !Plan::startup_path(folder, triple).exists()) {
            let object = llvm::startup_object(
                triple,
                &self.pattern_in(&self.loose_profiles()).to_string_lossy(),
            );
            object
                .map(|bytes| files::write_file(&Plan::startup_path(folder, triple), &bytes))
                .transpose()?;
        }
        Role::Compiler.install(folder).map(drop)
    }

    /// Has later builds keep the records in the profiles. Gives whether that changes anything.
    pub(crate) fn give_up_dwarf(&self) -> Result<bool> {
        files::write_file(&self.folder.with_file_name(STRIPPED), b"")?;
        Ok(self.plan.counters_only)
    }

    /// What has any cargo build here, through the wrapper.
    pub(crate) fn cargo_env(
        &self,
        workspace: &Workspace,
        toolchain: &Toolchain,
    ) -> Vec<(&'static str, OsString)> {
        let mut env = vec![
            ("RUSTC_WRAPPER", Role::Compiler.path(&self.folder).into()),
            (
                wrapper::USER_WRAPPER,
                toolchain.wrapper.clone().unwrap_or_default().into(),
            ),
            ("CARGO_TARGET_DIR", self.folder.clone().into()),
        ];
        if workspace.build_dir != workspace.target_dir {
            env.push(("CARGO_BUILD_BUILD_DIR", self.folder.clone().into()));
        }
        env
    }

    /// The value of `LLVM_PROFILE_FILE` that puts profiles in a folder.
    pub(crate) fn pattern_in(&self, folder: &Path) -> PathBuf {
        folder.join(self.plan.profile_name())
    }

    /// Where a measured program writes when no test has given it a folder. It must exist beforehand: see
    /// [`direct_profiles`](super::direct_profiles).
    pub(crate) fn loose_profiles(&self) -> PathBuf {
        self.plan.profiles.join("loose")
    }

    /// The folders of what proc macros ran while these files were compiled.
    pub(crate) fn compile_time_profiles(
        &self,
        made: impl Iterator<Item = PathBuf>,
    ) -> Vec<PathBuf> {
        ledger::profiles_of(&self.plan.profiles, made)
    }

    /// Takes away the link that stands in for a path with a `%`.
    pub(crate) fn remove_link(&self) -> Result<()> {
        if self.plan.profiles.is_symlink() {
            files::remove(&self.plan.profiles)
        } else {
            Ok(())
        }
    }
}

fn profiles_path(folder: &Path) -> PathBuf {
    let text = folder.to_string_lossy();
    if text.contains('%') {
        temporary_root().join(format!("covsnap-link-{}", Digest::of(&*text)))
    } else {
        folder.join("profiles")
    }
}
