//! Checks that a build is instrumented as planned. One that is not would count as 0%.

use std::collections::HashMap;

use cargo_metadata::Artifact;
use memchr::memmem;

use super::error::BuildError;
use super::instrumented::Instrumented;
use super::receipt::Receipt;
use super::{layout, library};
use crate::llvm::Binary;
use crate::system::{Result, files, name_in_spec};
use crate::workspace::Workspace;

/// Every program that has the profiler runtime holds this text.
const RUNTIME_MARK: &[u8] = b"LLVM_PROFILE_FILE";

/// Fails if a selected member is not instrumented, or is linked with code that others instrumented.
///
/// The packages at fault are marked stale, since cargo cannot see when the cause has been mended.
pub(super) fn verify(
    artifacts: &[Artifact],
    workspace: &Workspace,
    instrumented: &Instrumented,
    token: &str,
) -> Result<()> {
    let mut selected = HashMap::new();
    for package in workspace.packages.iter().filter(|package| package.selected) {
        selected.insert(&package.id, package.name.as_str());
    }

    let mut plain = Vec::new();
    let mut mixed = Vec::new();
    for artifact in artifacts {
        let Some(&package) = selected.get(&artifact.package_id) else {
            continue;
        };
        if artifact.target.is_custom_build() || !is_for_measured_target(artifact, instrumented) {
            continue;
        }
        if !was_instrumented(artifact, package, instrumented, token) {
            plain.push(package);
        } else if instrumented.plan.counters_only && has_records(artifact) {
            mixed.push(package);
        }
    }

    if !plain.is_empty() {
        layout::mark_stale(&instrumented.folder, &plain)?;
        let packages = listed(plain);
        return Err(BuildError::NotInstrumented { packages }.into());
    }
    if !mixed.is_empty() {
        let foreign = instrumented_dependencies(artifacts, workspace);
        layout::mark_stale(&instrumented.folder, &[&mixed[..], &foreign].concat())?;
        let origin = if foreign.is_empty() {
            "a native library".to_owned()
        } else {
            listed(foreign)
        };
        let packages = listed(mixed);
        return Err(BuildError::ForeignInstrumentation { packages, origin }.into());
    }
    Ok(())
}

fn is_for_measured_target(artifact: &Artifact, instrumented: &Instrumented) -> bool {
    let first_file = artifact.filenames.first();
    let triple = first_file.and_then(|file| layout::triple_of(file.as_ref(), &instrumented.folder));
    instrumented.plan.measures(triple)
}

fn was_instrumented(
    artifact: &Artifact,
    package: &str,
    instrumented: &Instrumented,
    token: &str,
) -> bool {
    let receipt = Receipt::of(&instrumented.folder, package, &artifact.target.name);
    if artifact.fresh {
        return receipt.exists();
    }
    receipt.is_from(token) && !(instrumented.plan.linux && lacks_runtime(artifact))
}

/// Whether something between our wrapper and rustc dropped the flags of a program.
fn lacks_runtime(artifact: &Artifact) -> bool {
    map_program(artifact).is_some_and(|bytes| memmem::find(&bytes, RUNTIME_MARK).is_none())
}

fn has_records(artifact: &Artifact) -> bool {
    map_program(artifact)
        .is_some_and(|bytes| Binary::parse(&bytes).is_ok_and(|binary| binary.has_records()))
}

/// The executable or the shared library of an artifact, if it has one.
fn map_program(artifact: &Artifact) -> Option<memmap2::Mmap> {
    let mut files_made = artifact.filenames.iter();
    let shared_library = files_made.find(|file| file.extension() == Some("so"));
    let path = artifact.executable.as_ref().or(shared_library)?;
    files::map(path.as_ref()).ok()
}

fn instrumented_dependencies<'a>(artifacts: &'a [Artifact], workspace: &Workspace) -> Vec<&'a str> {
    let mut names = Vec::new();
    for artifact in artifacts {
        let mut files_made = artifact.filenames.iter();
        if workspace.package(&artifact.package_id).is_none()
            && files_made.any(|file| library::is_instrumented(file.as_ref()))
        {
            names.push(name_in_spec(&artifact.package_id.repr));
        }
    }
    names
}

fn listed(mut names: Vec<&str>) -> String {
    names.sort_unstable();
    names.dedup();
    format!("`{}`", names.join("`, `"))
}
