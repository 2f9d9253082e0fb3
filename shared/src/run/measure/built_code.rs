//! Fingerprints the programs of a build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cargo_metadata::Artifact;
use rayon::prelude::*;

use super::instrumented_build::InstrumentedBuild;
use crate::affected::BuiltCode;
use crate::build::{LinkInputs, Links};
use crate::profiles::{FunctionIds, MeasuredCode, fingerprints};
use crate::system::{Digest, name_in_spec};
use crate::workspace::LockFile;

pub(super) fn read_built_code(built: &InstrumentedBuild<'_>, code: &MeasuredCode<'_>) -> BuiltCode {
    let functions = FunctionIds::of(code);
    let binaries = built.binaries();
    let records = Links::read(&built.instrumented.folder);
    let inputs: Vec<_> = binaries.par_iter().map(|it| records.of(it)).collect();
    let fixed = fixed_libraries(built);
    let found = fingerprints(&inputs, &fixed.keys().cloned().collect(), &functions);

    let any_is_optimised = has_optimised_member(built);
    let keys = built.binary_keys();
    let mut programs = BTreeMap::new();
    let mut links = BTreeMap::new();
    for ((binary, inputs), program) in binaries.iter().zip(inputs).zip(found) {
        if let (Some(inputs), Some(mut program)) = (inputs, program) {
            // Once the calls that ask for a position are inlined, nothing shows that they are there.
            program.start.sees_positions |= any_is_optimised;
            programs.insert(keys.of(binary), program);
            links.insert(keys.of(binary), link_digest(inputs, &fixed, built));
        }
    }
    BuiltCode {
        keys,
        functions,
        programs,
        links,
    }
}

fn has_optimised_member(built: &InstrumentedBuild<'_>) -> bool {
    let is_optimised = |artifact: &Artifact| {
        let is_member = built.session.workspace.package(&artifact.package_id);
        let runs_in_build = artifact.target.is_custom_build() || artifact.target.is_proc_macro();
        is_member.is_some() && !runs_in_build && artifact.profile.opt_level != "0"
    };
    built.build.artifacts.iter().any(is_optimised)
}

/// Stands for what went into a program and is not in its fingerprints.
fn link_digest(
    inputs: &LinkInputs,
    fixed: &BTreeMap<PathBuf, String>,
    built: &InstrumentedBuild<'_>,
) -> Digest {
    // The order of the libraries follows that of the imports, and has no effect.
    let libraries: BTreeSet<_> = inputs.files.iter().filter_map(|it| fixed.get(it)).collect();
    Digest::of(built.portable(&(libraries, &inputs.options)))
}

/// The libraries whose code does not depend on the user's, each with a text that stands for it.
///
/// Cargo names such a file after the package's version, features, profile and dependencies.
fn fixed_libraries(built: &InstrumentedBuild<'_>) -> BTreeMap<PathBuf, String> {
    let workspace = built.session.workspace;
    let mut libraries = BTreeMap::new();
    let Some(lock_file) = LockFile::read(&workspace.root) else {
        return libraries;
    };
    let changing = lock_file.packages_with_local_code();

    let mut printed: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for script in &built.build.scripts {
        let words = built.portable(&(&script.cfgs, &script.env));
        printed.entry(&script.package_id).or_default().insert(words);
    }
    for artifact in &built.build.artifacts {
        let id = &artifact.package_id;
        let is_measured = workspace.package(id).is_some();
        let is_local = id.repr.contains("path+file:");
        if is_measured || is_local || changing.contains(name_in_spec(&id.repr)) {
            continue;
        }
        for file in &artifact.filenames {
            let text = format!("{:?} {:?}", file.file_name(), printed.get(id));
            libraries.insert(PathBuf::from(file), text);
        }
    }
    libraries
}
