//! The private folder in which members are built with instrumentation.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::error::BuildError;
use super::plan::{Conditions, Member, Plan};
use super::profile_variable::IS_MEASURED;
use super::role::Role;
use super::script_profiles::ScriptProfiles;
use super::target_system::TargetSystem;
use super::toolchain::Toolchain;
use super::wrapper::USER_WRAPPER;
use super::{c_sources, clang, layout, ledger, profiler_runtime, seed};
use crate::llvm::startup_object;
use crate::system::{
    BlockCounting, Digest, IoContext, Result, Stored, files, os, paths, temporary_root,
};
use crate::workspace::{CargoOptions, Tool, Workspace};

/// A user sets this variable to 1 to have profiles carry their own records.
const WANTS_RECORDS: &str = "COVSNAP_PROFILE_RECORDS";

/// This file is left in the state folder once a linker has been seen to strip DWARF.
const LINKER_STRIPS: &str = "linker-strips";

/// This file is left there once a linker has been seen to put other data on the counters' pages.
const LINKER_CROWDS: &str = "linker-crowds-counters";

/// The start of the name that stands in for a profiles folder whose path LLVM would misread.
const STAND_IN_PREFIX: &str = "covsnap-link-";

/// The first Rust whose raw profiles we read.
const OLDEST_RUST: u32 = 78;

/// The first Rust that measures conditions.
const CONDITIONS_SINCE: u32 = 80;

/// The first Rust whose profiler runtime can put the build id in a profile's name.
const NAMES_BY_BUILD_ID_SINCE: u32 = 91;

/// The last Rust that is known to have the unstable flag `--env-set`.
const ENV_SET_UNTIL: u32 = 97;

/// What the user asked to have measured. Cargo cannot see these flags, so each set has its own
/// folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Instrumentation {
    pub(crate) branches: bool,
    pub(crate) no_cfg_coverage: bool,
    pub(crate) conditions: Conditions,
    pub(crate) build_scripts: bool,
    pub(crate) no_cfg_coverage_nightly: bool,
    pub(crate) systems: Systems,
    /// The C and C++ that build scripts compile.
    pub(crate) native_code: bool,
    /// The user's own commands do the building, so everything in the folder is theirs.
    pub(crate) external: bool,
}

/// Whose code is measured, where a build compiles for several systems.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Systems {
    /// That of every system.
    #[default]
    All,
    /// Only what is compiled for the systems that `--target` names.
    TargetOnly,
    /// Only what is compiled for the system that builds.
    HostOnly,
}

/// A build folder that is ready for cargo.
pub(crate) struct Instrumented {
    pub(crate) folder: PathBuf,
    pub(super) plan: Plan,
}

impl Instrumented {
    /// Sets the folder up, and seeds it with the dependencies that other builds have compiled.
    pub(crate) fn prepare(
        workspace: &Workspace,
        options: &CargoOptions,
        toolchain: &Toolchain,
        wanted: Instrumentation,
    ) -> Result<Self> {
        if toolchain.minor < OLDEST_RUST {
            let minor = toolchain.minor;
            return Err(BuildError::RustTooOld { minor }.into());
        }
        if wanted.conditions != Conditions::AsBranches && toolchain.minor < CONDITIONS_SINCE {
            let minor = toolchain.minor;
            return Err(BuildError::RustTooOldForConditions { minor }.into());
        }
        let mut this = Self::choose(workspace, toolchain, wanted);
        if wanted.native_code {
            this.plan.clang = Some(clang::find(toolchain)?);
        }
        if wanted.build_scripts && !this.plan.linux {
            return Err(BuildError::BuildScriptsNeedLinux.into());
        }
        this.store_plan()?;
        this.create_profiles_folder()?;
        profiler_runtime::require(toolchain, options, &this.folder)?;
        for triple in toolchain.targets_and_host() {
            this.write_startup_object(triple)?;
        }
        Role::Compiler.install(&this.folder)?;
        if this.plan.linux && !wanted.external {
            Role::Linker.install(&this.folder)?;
            Role::NamedLinker.install(&this.folder)?;
        }
        if wanted.native_code {
            Role::C.install(&this.folder)?;
            Role::Cxx.install(&this.folder)?;
            c_sources::mark_changed_stale(workspace, &this.folder)?;
        }
        this.seed(workspace, options, toolchain);
        Ok(this)
    }

    /// Opens the folder of an earlier [`prepare`](Self::prepare), if it is still there.
    pub(crate) fn reopen(folder: PathBuf) -> Result<Option<Self>> {
        let plan = Plan::restore(&Plan::path(&folder))?;
        Ok(plan.map(|plan| Self { folder, plan }))
    }

    /// Decides on the plan and the folder, and changes nothing.
    fn choose(workspace: &Workspace, toolchain: &Toolchain, wanted: Instrumentation) -> Self {
        let state = workspace.state_dir(Tool::Cov);
        let systems: Vec<TargetSystem> = toolchain
            .targets_and_host()
            .map(|triple| TargetSystem::of(triple))
            .collect();
        let linux = systems.iter().all(|&system| system == TargetSystem::Linux);
        let is_crowded =
            systems.contains(&TargetSystem::Apple) && state.join(LINKER_CROWDS).exists();
        let names_by_build_id = toolchain.minor >= NAMES_BY_BUILD_ID_SINCE;
        let has_mcdc = wanted.conditions == Conditions::Mcdc && toolchain.has_mcdc();
        // DWARF does not say whose a bitmap of MC/DC is, and C may be compiled without any.
        let needs_records = wanted.native_code || has_mcdc;
        let wants_records = needs_records
            || std::env::var_os(WANTS_RECORDS).is_some_and(|value| value == "1")
            || state.join(LINKER_STRIPS).exists();
        let members = workspace.packages.iter().map(|package| Member {
            folder: package.folder.clone(),
            name: package.name.clone(),
            is_dependency: !package.is_member,
        });

        let mut plan = Plan {
            members: members.collect(),
            host: toolchain.host.clone(),
            linux,
            maps_counters: systems.iter().all(|system| system.maps_counters()) && !is_crowded,
            nightly: toolchain.is_nightly(),
            takes_env_set: toolchain.minor <= ENV_SET_UNTIL,
            names_by_build_id,
            counters_only: linux && names_by_build_id && !wants_records,
            branches: wanted.branches,
            conditions: wanted.conditions,
            has_mcdc,
            build_scripts: wanted.build_scripts,
            clang: None,
            blocks: BlockCounting::from_env(),
            cfg_coverage: !wanted.no_cfg_coverage,
            cfg_coverage_nightly: toolchain.is_nightly()
                && !wanted.no_cfg_coverage
                && !wanted.no_cfg_coverage_nightly,
            only_triples: match wanted.systems {
                Systems::All => Vec::new(),
                Systems::TargetOnly => toolchain.targets().to_vec(),
                Systems::HostOnly => vec![toolchain.host.clone()],
            },
            profiles: PathBuf::new(),
        };
        let folder = state.join(folder_name(&plan, wanted));
        plan.profiles = profiles_path(&folder, &systems);
        Self { folder, plan }
    }

    /// Whatever was built with other flags than this plan gives it must be built again.
    fn store_plan(&self) -> Result<()> {
        let path = Plan::path(&self.folder);
        match Plan::restore(&path) {
            Ok(Some(stored)) if stored == self.plan => return Ok(()),
            Ok(Some(stored)) if stored.has_same_flags(&self.plan) => {
                let changed = stored.members.symmetric_difference(&self.plan.members);
                let names: Vec<&str> = changed.map(|member| member.name.as_str()).collect();
                layout::mark_stale(&self.folder, &names)?;
            }
            _ => files::remove(&self.folder)?,
        }
        self.plan.store(&path)
    }

    fn create_profiles_folder(&self) -> Result<()> {
        let real = self.folder.join("profiles");
        files::create_folder(&real)?;
        let named = &self.plan.profiles;
        if *named == real || os::is_alias(&real, named) {
            return Ok(());
        }
        if os::LINKS_FOLDERS {
            return os::alias(&real, named).during("create", named);
        }
        if !named.exists() {
            // What proc macros ran in earlier builds was kept there.
            let members = self.plan.members.iter();
            let names: Vec<&str> = members.map(|member| member.name.as_str()).collect();
            layout::mark_stale(&self.folder, &names)?;
        }
        files::create_folder(named)
    }

    fn write_startup_object(&self, triple: &str) -> Result<()> {
        let path = Plan::startup_path(&self.folder, triple);
        if path.exists() {
            return Ok(());
        }
        let default_profile = self.plan.default_profile();
        if let Some(object) = startup_object(triple, &default_profile.to_string_lossy()) {
            files::write_file(&path, &object)?;
        }
        Ok(())
    }

    fn seed(&self, workspace: &Workspace, options: &CargoOptions, toolchain: &Toolchain) {
        // What a sibling has is what cargo made of the ordinary build's files, so it goes first.
        let mut origins = self.siblings(workspace);
        origins.push(workspace.build_dir.clone());

        // Cargo puts a target's files in a folder named after it, and the host's at the top.
        let host_subfolder = "";
        let triples = toolchain.triples.iter().map(String::as_str);
        for subfolder in triples.chain([host_subfolder]) {
            let profile = Path::new(subfolder).join(options.profile_folder());
            let to = self.folder.join(&profile);
            for origin in &origins {
                seed::copy_dependencies(workspace, &origin.join(&profile), &to);
            }
        }
    }

    /// The private folders for other flags. Those flags reach only the members, so the dependencies
    /// in them are the same.
    fn siblings(&self, workspace: &Workspace) -> Vec<PathBuf> {
        let is_sibling = |folder: &PathBuf| {
            *folder != self.folder
                && folder.is_dir()
                && matches!(
                    Plan::restore(&Plan::path(folder)),
                    Ok(Some(plan)) if plan.nightly == self.plan.nightly
                        && !plan.members.iter().any(|member| member.is_dependency)
                )
        };
        let mut folders = files::entries(&workspace.state_dir(Tool::Cov));
        if let Some(lender) = &workspace.lender {
            folders.extend(files::entries(lender));
        }
        folders.retain(is_sibling);
        folders
    }

    /// Makes later builds keep the records in the profiles. Returns whether that is a change.
    pub(crate) fn give_up_dwarf(&self) -> Result<bool> {
        files::write_file(&self.folder.with_file_name(LINKER_STRIPS), b"")?;
        Ok(self.plan.counters_only)
    }

    /// Makes the programs of later builds write their counters as they exit. Returns whether that
    /// is a change.
    pub(crate) fn give_up_mapping(&self) -> Result<bool> {
        files::write_file(&self.folder.with_file_name(LINKER_CROWDS), b"")?;
        Ok(self.plan.maps_counters)
    }

    /// Environment variables that make cargo build in this folder, through our rustc wrapper.
    pub(crate) fn cargo_env(
        &self,
        workspace: &Workspace,
        toolchain: &Toolchain,
    ) -> Vec<(&'static str, OsString)> {
        let users_wrapper = toolchain.wrapper.clone().unwrap_or_default();
        let mut env = vec![
            ("RUSTC_WRAPPER", Role::Compiler.path(&self.folder).into()),
            (USER_WRAPPER, users_wrapper.into()),
            ("CARGO_TARGET_DIR", self.folder.clone().into()),
            (IS_MEASURED, "1".into()),
        ];
        if toolchain.sets_build_dir || workspace.build_dir != workspace.target_dir {
            env.push(("CARGO_BUILD_BUILD_DIR", self.folder.clone().into()));
        }
        if self.plan.clang.is_some() {
            env.extend(self.c_compiler_env("CC", Role::C, toolchain));
            env.extend(self.c_compiler_env("CXX", Role::Cxx, toolchain));
        }
        env
    }

    /// Names our wrapper in a tool's plain variable, and in each stronger one that the user has set.
    fn c_compiler_env(
        &self,
        tool: &'static str,
        role: Role,
        toolchain: &Toolchain,
    ) -> Vec<(&'static str, OsString)> {
        let wrapper = OsString::from(role.path(&self.folder));
        let mut env = vec![(tool, wrapper.clone())];
        for name in clang::variables_for(tool, toolchain) {
            if name != tool && clang::value_of(&name, toolchain).is_some() {
                // `shell_environment` gives its names as `&'static str`. They are few and short.
                env.push((name.leak(), wrapper.clone()));
            }
        }
        env
    }

    /// The value of `LLVM_PROFILE_FILE` that puts profiles in a folder.
    pub(crate) fn pattern_in(&self, folder: &Path) -> PathBuf {
        folder.join(self.plan.profile_name())
    }

    /// Where a measured program writes when no test has given it a folder.
    ///
    /// The folder must exist beforehand: see [`direct_profiles`](super::direct_profiles).
    pub(crate) fn loose_profiles(&self) -> PathBuf {
        self.plan.loose_profiles()
    }

    /// The folders that hold what proc macros ran while these artifacts were compiled.
    pub(crate) fn compile_time_profiles(
        &self,
        artifacts: impl Iterator<Item = PathBuf>,
    ) -> Vec<PathBuf> {
        ledger::profiles_of(&self.plan.profiles, artifacts)
    }

    pub(crate) fn records_mcdc_of_rust(&self) -> bool {
        self.plan.has_mcdc
    }

    pub(crate) fn measures_build_scripts(&self) -> bool {
        self.plan.build_scripts
    }

    pub(crate) fn script_profiles(&self) -> ScriptProfiles {
        ScriptProfiles::below(&self.plan.profiles)
    }

    /// Removes what stands in for a path that LLVM would misread.
    pub(crate) fn remove_link(&self) -> Result<()> {
        if paths::file_name(&self.plan.profiles).starts_with(STAND_IN_PREFIX) {
            files::remove(&self.plan.profiles)?;
        }
        Ok(())
    }
}

/// `build`, with a word for each way in which the flags differ from the usual ones.
fn folder_name(plan: &Plan, wanted: Instrumentation) -> String {
    let mut name = String::from("build");
    if wanted.external {
        name.push_str("-exec");
    }
    if plan.branches {
        name.push_str("-branch");
    }
    match plan.conditions {
        Conditions::AsBranches => {}
        Conditions::All => name.push_str("-condition"),
        Conditions::Mcdc => name.push_str("-mcdc"),
    }
    if wanted.native_code {
        name.push_str("-ffi");
    }
    if plan.build_scripts {
        name.push_str("-scripts");
    }
    if !plan.cfg_coverage {
        name.push_str("-no-cfg");
    }
    if plan.nightly && plan.cfg_coverage && !plan.cfg_coverage_nightly {
        name.push_str("-one-cfg");
    }
    match wanted.systems {
        Systems::All => {}
        Systems::TargetOnly => name.push_str("-target"),
        Systems::HostOnly => name.push_str("-host"),
    }
    if !plan.counters_only {
        name.push_str("-records");
    }
    if plan.nightly {
        name.push_str("-nightly");
    }
    name
}

/// The folder for profiles. If LLVM would misread its path, a name in the temporary folder stands in.
fn profiles_path(folder: &Path, systems: &[TargetSystem]) -> PathBuf {
    let text = folder.to_string_lossy();
    if systems.iter().all(|system| system.can_write_below(&text)) {
        folder.join("profiles")
    } else {
        temporary_root().join(format!("{STAND_IN_PREFIX}{}", Digest::of(&*text)))
    }
}
