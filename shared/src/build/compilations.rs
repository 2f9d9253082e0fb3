//! How each target of the workspace was compiled for the binaries that are measured.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cargo_metadata::Artifact;
use cargo_metadata::cargo_platform::Cfg;

use super::instrumented::Instrumented;
use super::output::Build;
use super::suite::Protocol;
use super::toolchain::Toolchain;
use crate::source::{CfgOption, Configuration};
use crate::system::{Result, files};
use crate::workspace::{Package, Workspace, compiler};

/// The targets that are in a measured binary.
pub(crate) struct Compilations {
    pub(crate) all: Vec<Compilation>,
    pub(crate) has_doctests: bool,
    /// The build scripts were instrumented too.
    pub(crate) has_build_scripts: bool,
    /// So were the C and C++ that they compile.
    pub(crate) has_native_code: bool,
}

/// One run of rustc on a target.
pub(crate) struct Compilation {
    /// The target's first file.
    pub(crate) root: PathBuf,
    pub(crate) configuration: Configuration,
}

impl Compilations {
    /// Stands for a build whose messages went to somebody else, in which anything may be compiled.
    pub(crate) fn unknown(workspace: &Workspace, instrumented: &Instrumented) -> Self {
        let packages = workspace.packages.iter();
        let targets = packages.flat_map(|package| &package.targets);
        let all = targets.map(|target| Compilation {
            root: files::resolve_dots(target.src_path.as_ref()),
            configuration: Configuration::Unknown,
        });
        Self {
            all: all.collect(),
            has_doctests: false,
            has_build_scripts: instrumented.plan.build_scripts,
            has_native_code: instrumented.plan.clang.is_some(),
        }
    }

    pub(crate) fn of(
        build: &Build,
        workspace: &Workspace,
        toolchain: &Toolchain,
        instrumented: &Instrumented,
    ) -> Self {
        let mut systems = Vec::new();
        for triple in toolchain.targets() {
            // Rustc cannot be asked about a target specification by its name. Regions then decide.
            systems.push(system_options(triple, toolchain, instrumented).ok());
        }
        let has_doctests = build
            .suites
            .iter()
            .any(|it| it.protocol == Protocol::Rustdoc);
        let mut of_members = Vec::new();
        for artifact in &build.artifacts {
            if let Some(package) = workspace.package(&artifact.package_id) {
                of_members.push((artifact, package));
            }
        }
        let mut all = Vec::new();
        for &(artifact, package) in &of_members {
            if !has_doctests && !is_linked(artifact, package, &of_members) {
                continue;
            }
            for system in &systems {
                all.push(Compilation {
                    root: files::resolve_dots(artifact.target.src_path.as_ref()),
                    configuration: match system {
                        Some(options) => configuration(artifact, package, build, options.clone()),
                        None => Configuration::Unknown,
                    },
                });
            }
        }
        Self {
            all,
            has_doctests,
            has_build_scripts: instrumented.plan.build_scripts,
            has_native_code: instrumented.plan.clang.is_some(),
        }
    }
}

/// Whether an artifact is a binary or in one. Cargo also builds a library for its doctests alone.
fn is_linked(artifact: &Artifact, package: &Package, all: &[(&Artifact, &Package)]) -> bool {
    let is_binary = |it: &Artifact| {
        let mut extensions = it.filenames.iter().filter_map(|file| file.extension());
        it.executable.is_some() || extensions.any(|end| matches!(end, "so" | "dylib" | "dll"))
    };
    let links_it = |&(other, owner): &(&Artifact, &Package)| {
        if owner.id == package.id {
            is_binary(other) && other.target != artifact.target
        } else {
            owner.depends_on(&package.name)
        }
    };
    is_binary(artifact) || all.iter().any(links_it)
}

/// What the compiler, the user's flags and our wrapper set for every crate of a system.
fn system_options(
    triple: &str,
    toolchain: &Toolchain,
    instrumented: &Instrumented,
) -> Result<BTreeSet<CfgOption>> {
    let values = compiler::remembered_cfg_values(
        &toolchain.config,
        triple,
        &toolchain.description,
        &instrumented.folder,
    )?;
    let mut options: BTreeSet<_> = values.into_iter().map(option_of).collect();
    if instrumented.plan.cfg_coverage {
        options.insert(CfgOption::named("coverage"));
    }
    if instrumented.plan.cfg_coverage_nightly {
        options.insert(CfgOption::named("coverage_nightly"));
    }
    Ok(options)
}

/// Adds to a system's options those that cargo and the build script set for an artifact.
fn configuration(
    artifact: &Artifact,
    package: &Package,
    build: &Build,
    mut options: BTreeSet<CfgOption>,
) -> Configuration {
    if !package.is_member {
        options.remove(&CfgOption::named("coverage"));
        options.remove(&CfgOption::named("coverage_nightly"));
    }
    options.extend(artifact.features.iter().map(|it| CfgOption::feature(it)));
    let by_cargo = [
        ("test", artifact.profile.test),
        ("debug_assertions", artifact.profile.debug_assertions),
        ("proc_macro", artifact.target.is_proc_macro()),
    ];
    for (name, is_set) in by_cargo {
        if is_set {
            options.insert(CfgOption::named(name));
        } else {
            options.remove(&CfgOption::named(name));
        }
    }
    for script in &build.scripts {
        if script.package_id == artifact.package_id {
            options.extend(script.cfgs.iter().flat_map(|it| it.parse()).map(option_of));
        }
    }
    Configuration::Known(options)
}

fn option_of(cfg: Cfg) -> CfgOption {
    match cfg {
        Cfg::Name(key) => CfgOption::named(key.as_str()),
        Cfg::KeyPair(key, value) => CfgOption {
            name: key.as_str().to_owned(),
            value: Some(value),
        },
    }
}
