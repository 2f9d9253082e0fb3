//! Fingerprints the programs of a build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cargo_metadata::Artifact;

use super::instrumented_build::InstrumentedBuild;
use crate::affected::{BuiltCode, binary_key};
use crate::profiles::{FunctionIds, MeasuredCode, fingerprints};
use crate::system::name_in_spec;
use crate::workspace::packages_with_local_code;

pub(super) fn read_built_code(built: &InstrumentedBuild<'_>, code: &MeasuredCode<'_>) -> BuiltCode {
    let folder = &built.instrumented.folder;
    let functions = FunctionIds::of(code);
    let binaries = built.binaries();
    let found = fingerprints(&binaries, folder, &fixed_libraries(built), &functions);

    let is_optimised = |artifact: &Artifact| {
        let is_member = built.session.workspace.package(&artifact.package_id);
        let runs_in_build = artifact.target.is_custom_build() || artifact.target.is_proc_macro();
        is_member.is_some() && !runs_in_build && artifact.profile.opt_level != "0"
    };
    let any_is_optimised = built.build.artifacts.iter().any(is_optimised);
    let mut programs = BTreeMap::new();
    for (binary, program) in binaries.iter().zip(found) {
        if let Some(mut program) = program {
            // Once the calls that ask for a position are inlined, nothing shows that they are there.
            program.start.sees_positions |= any_is_optimised;
            programs.insert(binary_key(binary, folder), program);
        }
    }
    BuiltCode {
        folder: folder.clone(),
        functions,
        programs,
    }
}

/// The libraries that can change only with the lock file, the flags or the toolchain.
fn fixed_libraries(built: &InstrumentedBuild<'_>) -> BTreeSet<PathBuf> {
    let workspace = built.session.workspace;
    let mut libraries = BTreeSet::new();
    let Some(changing) = packages_with_local_code(&workspace.root) else {
        return libraries;
    };
    for artifact in &built.build.artifacts {
        let id = &artifact.package_id;
        let is_measured = workspace.package(id).is_some();
        let is_local = id.repr.contains("path+file:");
        if !is_measured && !is_local && !changing.contains(name_in_spec(&id.repr)) {
            libraries.extend(artifact.filenames.iter().map(PathBuf::from));
        }
    }
    libraries
}
