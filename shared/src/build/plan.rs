//! The plan by which our rustc wrapper instruments a build.
//!
//! The wrapper is another process, so the plan is a file in the build folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::target_system::TargetSystem;
use crate::llvm::DEFAULT_PROFILE_SYMBOL;
use crate::system::{BlockCounting, Stored, os, paths};

/// Makes rustc record MC/DC, if it can.
pub(super) const MCDC_FLAG: &str = "-Zcoverage-options=mcdc";

/// A package that gets instrumented.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Member {
    pub(super) folder: PathBuf,
    pub(super) name: String,
    /// It is only instrumented like a member, and gets no `cfg(coverage)`.
    pub(super) is_dependency: bool,
}

/// How closely the operands of `&&` and `||` are measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Conditions {
    /// With branches, each operand that decides where the code goes next is one.
    #[default]
    AsBranches,
    /// So is the last operand of an expression whose value is only kept.
    All,
    /// Their values are also recorded together, wherever the compiler can.
    Mcdc,
}

/// The commands that compile C and C++, each as a program and its first arguments.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Clang {
    pub(super) c: Vec<String>,
    pub(super) cxx: Vec<String>,
}

/// Everything that the wrapper's flags depend on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) members: BTreeSet<Member>,
    pub(super) host: String,
    /// The host and every target are Linux.
    pub(super) linux: bool,
    /// The host and every target can map their counters into the profile.
    pub(super) maps_counters: bool,
    pub(super) nightly: bool,
    /// Rustc is known to have `--env-set`.
    pub(super) takes_env_set: bool,
    /// The profiler runtime can put the build id in a profile's name.
    pub(super) names_by_build_id: bool,
    /// Profiles hold only counters, and DWARF says which function owns each.
    pub(super) counters_only: bool,
    pub(super) branches: bool,
    pub(super) conditions: Conditions,
    /// MC/DC is asked for, and rustc can record it.
    pub(super) has_mcdc: bool,
    pub(super) build_scripts: bool,
    /// The compilers, if C and C++ are measured.
    pub(super) clang: Option<Clang>,
    pub(super) blocks: BlockCounting,
    pub(super) cfg_coverage: bool,
    pub(super) cfg_coverage_nightly: bool,
    /// If there are any, only what is compiled for these targets is instrumented.
    pub(super) only_triples: Vec<String>,
    /// The folder for profiles, by a path with no `%`, which LLVM would expand.
    pub(super) profiles: PathBuf,
}

impl Stored for Plan {
    const KIND: &str = "build plan";
    /// Raise this when the wrapper's flags change, too.
    const VERSION: u32 = 9;
}

/// Whether cargo already asks rustc for line tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DebugInfo {
    Present,
    Absent,
}

impl Plan {
    /// Where the plan of a build folder is stored.
    pub(super) fn path(folder: &Path) -> PathBuf {
        folder.join("plan")
    }

    /// Where a build folder keeps the object file that is linked into a target's programs.
    pub(super) fn startup_path(folder: &Path, triple: &str) -> PathBuf {
        folder.join(format!("startup-{}.o", paths::file_name(Path::new(triple))))
    }

    /// Whether the two plans differ in nothing but their members.
    pub(super) fn has_same_flags(&self, other: &Self) -> bool {
        let with_their_members = Self {
            members: other.members.clone(),
            ..self.clone()
        };
        with_their_members == *other
    }

    /// The member in a folder. The user's own cargo may have reached that through a link.
    pub(super) fn member_in(&self, folder: &Path) -> Option<&Member> {
        let find = |folder: &Path| self.members.iter().find(|member| member.folder == folder);
        find(folder).or_else(|| find(&os::real_path(folder, None)))
    }

    /// Whether code for this target is instrumented. Without a `target`, it is for the host.
    pub(super) fn measures(&self, target: Option<&str>) -> bool {
        let triple = target.unwrap_or(&self.host);
        self.only_triples.is_empty() || self.only_triples.iter().any(|only| only == triple)
    }

    /// The pattern for a profile's name.
    ///
    /// `%m` makes the processes of a binary add into one file, and `%c` maps their counters into it.
    pub(super) fn profile_name(&self) -> &'static str {
        if !self.maps_counters {
            "%p-%m.profraw"
        } else if self.linux && self.names_by_build_id {
            "%b-%m%c.profraw"
        } else {
            "%p-%m%c.profraw"
        }
    }

    /// Where a measured program writes when no test has given it a folder.
    pub(super) fn loose_profiles(&self) -> PathBuf {
        self.profiles.join("loose")
    }

    /// The pattern for the profile of a program that is started with an empty environment.
    pub(super) fn default_profile(&self) -> PathBuf {
        self.loose_profiles().join(self.profile_name())
    }

    /// The unstable flag that makes rustc count branches.
    pub(super) fn branch_flag(&self) -> &'static str {
        match self.conditions {
            Conditions::AsBranches => "-Zcoverage-options=branch",
            Conditions::Mcdc if self.has_mcdc => MCDC_FLAG,
            Conditions::All | Conditions::Mcdc => "-Zcoverage-options=condition",
        }
    }

    /// The flags that make rustc instrument a crate. Without a `target`, it is for the host.
    pub(super) fn rustc_flags(
        &self,
        folder: &Path,
        target: Option<&str>,
        debug_info: DebugInfo,
    ) -> Vec<String> {
        let mut flags = vec!["-Cinstrument-coverage", "-Cstrip=none"];
        if self.cfg_coverage {
            flags.push("--cfg=coverage");
        }
        if self.cfg_coverage && self.cfg_coverage_nightly {
            flags.push("--cfg=coverage_nightly");
        }
        if self.counters_only {
            flags.push("-Cllvm-args=-profile-correlate=debug-info");
            flags.push("-Csplit-debuginfo=off");
        }
        let triple = target.unwrap_or(&self.host);
        let system = TargetSystem::of(triple);
        // Apple's debug info is not in the binary, so it would only cost a run of `dsymutil`.
        if debug_info == DebugInfo::Absent && system != TargetSystem::Apple {
            flags.push("-Cdebuginfo=line-tables-only");
        }
        if self.maps_counters {
            flags.extend(system.mapping_flags());
        }
        if system == TargetSystem::Linux {
            flags.push("-Clink-arg=-Wl,--build-id=sha1");
        }
        if triple.ends_with("-windows-msvc") {
            // Incremental linking leaves gaps in the sections that we read.
            flags.push("-Clink-arg=/INCREMENTAL:NO");
        }

        let mut flags: Vec<String> = flags.into_iter().map(str::to_owned).collect();
        let startup = Self::startup_path(folder, triple);
        if startup.exists() {
            flags.push(format!("-Clink-arg={}", startup.display()));
        }
        if startup.exists() && system == TargetSystem::Linux {
            flags.push(format!(
                "-Clink-arg=-Wl,--defsym=__llvm_profile_filename={DEFAULT_PROFILE_SYMBOL}"
            ));
        }
        flags
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan() -> Plan {
        Plan {
            members: BTreeSet::new(),
            host: "x86_64-unknown-linux-gnu".to_owned(),
            linux: true,
            maps_counters: true,
            nightly: false,
            takes_env_set: true,
            names_by_build_id: true,
            counters_only: true,
            branches: false,
            conditions: Conditions::AsBranches,
            has_mcdc: false,
            build_scripts: false,
            clang: None,
            blocks: BlockCounting::WhereNeeded,
            cfg_coverage: true,
            cfg_coverage_nightly: false,
            only_triples: Vec::new(),
            profiles: PathBuf::new(),
        }
    }

    fn has_flag(plan: &Plan, debug_info: DebugInfo, wanted: &str) -> bool {
        let flags = plan.rustc_flags(Path::new("missing"), None, debug_info);
        flags.iter().any(|flag| flag == wanted)
    }

    #[test]
    fn line_tables_are_added_only_where_there_is_no_debug_info() {
        let flag = "-Cdebuginfo=line-tables-only";
        assert!(has_flag(&plan(), DebugInfo::Absent, flag));
        assert!(!has_flag(&plan(), DebugInfo::Present, flag));
    }

    #[test]
    fn the_flags_follow_the_target_and_not_the_host() {
        let target = Some("x86_64-pc-windows-msvc");
        let flags = plan().rustc_flags(Path::new("missing"), target, DebugInfo::Present);
        let has = |part| flags.iter().any(|flag| flag.contains(part));
        assert!(has("runtime-counter-relocation"));
        assert!(has("/INCREMENTAL:NO"));
        assert!(!has("-Wl,"));
    }

    #[test]
    fn macos_gets_aligned_sections_in_place_of_relocated_counters() {
        let target = Some("aarch64-apple-darwin");
        let flags = plan().rustc_flags(Path::new("missing"), target, DebugInfo::Present);
        let has = |part| flags.iter().any(|flag| flag.contains(part));
        assert!(has("-sectalign,__DATA,__llvm_prf_cnts,0x4000"));
        assert!(!has("runtime-counter-relocation"));
        assert!(!has("--build-id"));
    }

    #[test]
    fn code_for_other_targets_than_the_chosen_is_not_measured() {
        let only = |triple: &str| Plan {
            only_triples: vec![triple.to_owned()],
            ..plan()
        };
        assert!(plan().measures(Some("wasm")));
        assert!(only("wasm").measures(Some("wasm")));
        assert!(!only("wasm").measures(None));
        assert!(only(&plan().host).measures(None));
        assert!(!only(&plan().host).measures(Some("wasm")));
    }

    #[test]
    fn only_nightly_gets_its_own_cfg() {
        let flag = "--cfg=coverage_nightly";
        let nightly = Plan {
            cfg_coverage_nightly: true,
            ..plan()
        };
        assert!(has_flag(&nightly, DebugInfo::Present, flag));
        assert!(!has_flag(&plan(), DebugInfo::Present, flag));
    }
}
