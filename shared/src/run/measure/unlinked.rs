//! Tells of the C files that were compiled and that no program holds.
//!
//! The linker takes from a static library only the files that something calls. The others have no
//! regions anywhere, so they would be missing from a report with no sign of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::build::Build;
use crate::coverage::Run;
use crate::llvm::{Binary, archive_members};
use crate::source::is_c_unit;
use crate::system::text::{counted, one_line};
use crate::system::{Host, files};
use crate::workspace::Workspace;

/// The most files that the note names.
const NAMED_FILES: usize = 5;

/// Names the units in the libraries of the run's packages of which the run knows nothing.
pub(super) fn note_unlinked(build: &Build, run: &Run, workspace: &Workspace, host: &dyn Host) {
    let mut unlinked = BTreeSet::new();
    for script in &build.scripts {
        let package = workspace.package(&script.package_id);
        if package.is_none_or(|package| !run.packages.contains(&package.name)) {
            continue;
        }
        for unit in units_below(script.out_dir.as_ref()) {
            let key = workspace.relative(&unit);
            if !workspace.is_build_output(&unit)
                && !run.files.contains_key(&key)
                && !run.provenance.left_out.contains_key(&key)
            {
                unlinked.insert(one_line(&key).into_owned());
            }
        }
    }
    if unlinked.is_empty() {
        return;
    }
    let count = counted(unlinked.len(), "file");
    let mut names: Vec<_> = unlinked.iter().map(String::as_str).collect();
    if names.len() > NAMED_FILES {
        names.truncate(NAMED_FILES);
        names.push("...");
    }
    host.note(&format!(
        "not measured: {count} of C or C++ that no program links, as nothing calls them ({})",
        names.join(", ")
    ));
}

/// The instrumented units in the static libraries below a folder.
fn units_below(folder: &Path) -> Vec<PathBuf> {
    let mut units = Vec::new();
    let walk = WalkBuilder::new(folder).standard_filters(false).build();
    for entry in walk.flatten() {
        if entry.path().extension().is_some_and(|end| end == "a")
            && let Ok(library) = files::map(entry.path())
        {
            units.extend(archive_members(&library).filter_map(unit_of));
        }
    }
    units
}

fn unit_of(member: &[u8]) -> Option<PathBuf> {
    // The reader needs aligned bytes, and a library does not align its members.
    let aligned = member.to_vec();
    let functions = Binary::parse(&aligned).ok()?.functions().ok()?;
    let unit = functions.paths().find(|path| is_c_unit(path))?;
    Some(files::resolve_dots(unit))
}
