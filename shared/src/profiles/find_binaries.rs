//! Finds instrumented binaries that cargo's messages did not name.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use rayon::prelude::*;

use crate::build::is_build_script;
use crate::llvm::{Binary, BuildId};
use crate::system::files::{self, FileStamp};
use crate::system::os;
use crate::workspace::Workspace;

/// An instrumented binary in a build folder.
pub(crate) struct FoundBinary {
    /// Where it is.
    pub(crate) path: PathBuf,
    /// Its build id, if the linker gave it one.
    pub(crate) build_id: Option<BuildId>,
}

/// The instrumented binaries anywhere below a folder, each once. Build scripts are left out.
pub(crate) fn binaries_below(folder: &Path) -> Vec<FoundBinary> {
    instrumented_below(folder, |path| !is_build_script(path, folder))
}

/// The build scripts below a folder that hold instrumented code, each once.
pub(crate) fn build_scripts_below(folder: &Path) -> Vec<FoundBinary> {
    instrumented_below(folder, |path| is_build_script(path, folder))
}

fn instrumented_below(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<FoundBinary> {
    let programs: Vec<PathBuf> = WalkBuilder::new(folder)
        .standard_filters(false)
        .filter_entry(|entry| !is_cargo_cache(entry))
        .build()
        .flatten()
        .map(DirEntry::into_path)
        .filter(|path| !path.is_symlink() && os::is_executable(path))
        .filter(|path| is_wanted(path))
        .collect();
    let mut found: Vec<_> = programs
        .into_par_iter()
        .filter_map(if_instrumented)
        .collect();
    let mut seen = HashSet::new();
    found.retain(|binary| match &binary.build_id {
        Some(id) => seen.insert(id.clone()),
        None => true,
    });
    found
}

fn is_cargo_cache(entry: &DirEntry) -> bool {
    matches!(
        entry.file_name().to_str(),
        Some("incremental" | ".fingerprint")
    )
}

fn if_instrumented(path: PathBuf) -> Option<FoundBinary> {
    let bytes = files::map(&path).ok()?;
    let binary = Binary::parse(&bytes).ok()?;
    if !binary.is_instrumented() {
        return None;
    }
    let build_id = binary.build_id();
    Some(FoundBinary { path, build_id })
}

/// Whether every file of the workspace that a binary maps still exists, and is no newer than it.
pub(crate) fn is_up_to_date(binary: &Path, workspace: &Workspace) -> bool {
    let built = FileStamp::of(binary).map(|stamp| stamp.modified);
    mapped_files(binary)
        .unwrap_or_default()
        .iter()
        .filter(|path| workspace.package_at(path).is_some() && path.extension().is_some())
        .all(|path| FileStamp::of(path).is_some_and(|stamp| Some(stamp.modified) <= built))
}

/// The source files that a binary has regions in, or `None` if it cannot be read.
fn mapped_files(binary: &Path) -> Option<BTreeSet<PathBuf>> {
    let bytes = files::map(binary).ok()?;
    let functions = Binary::parse(&bytes).ok()?.functions().ok()?;
    Some(
        functions
            .paths()
            .map(|path| files::resolve_dots(path))
            .collect(),
    )
}
