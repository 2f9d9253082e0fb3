//! Reads the fingerprints of a build's programs, from the files that each was linked from.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::function_ids::FunctionIds;
use crate::build::LinkInputs;
use crate::llvm::{ObjectCode, ProgramCode};
use crate::system::{Stored, files};

/// The file in a link's folder that saves working its fingerprints out again.
const CACHE_FILE: &str = "fingerprints";

impl Stored for ProgramCode {
    const KIND: &str = "fingerprints";
    /// Raise this when fingerprints are made in another way, too.
    const VERSION: u32 = 1;
}

/// The fingerprints of each program, or `None` where its inputs were not kept or cannot be read.
///
/// The code in `fixed_libraries` is known by its symbols alone, so it must not depend on the
/// user's source.
pub(crate) fn fingerprints(
    programs: &[Option<&LinkInputs>],
    fixed_libraries: &BTreeSet<PathBuf>,
    functions: &FunctionIds,
) -> Vec<Option<ProgramCode>> {
    let mut found: Vec<(Option<&LinkInputs>, Option<ProgramCode>)> = programs
        .par_iter()
        .map(|&inputs| (inputs, inputs.and_then(cached)))
        .collect();

    // Most programs link the same libraries, which are read once.
    let is_read = |file: &&PathBuf| !fixed_libraries.contains(*file);
    let mut wanted = BTreeSet::new();
    for (inputs, code) in &found {
        if let (Some(inputs), None) = (inputs, code) {
            wanted.extend(inputs.files.iter().filter(is_read));
        }
    }
    if wanted.is_empty() {
        return found.into_iter().map(|(_, code)| code).collect();
    }
    let objects: HashMap<&PathBuf, Option<Vec<ObjectCode>>> = wanted
        .into_par_iter()
        .map(|file| (file, read_objects(file)))
        .collect();

    let names = functions.names();
    let work_out = |inputs: &LinkInputs| {
        let mut linked = Vec::new();
        for file in inputs.files.iter().filter(is_read) {
            linked.extend(objects[file].as_ref()?);
        }
        let code = ProgramCode::of(&linked, &names);
        // If this fails, the next run does the work again.
        _ = code.store(&inputs.folder.join(CACHE_FILE));
        Some(code)
    };
    found.par_iter_mut().for_each(|(inputs, code)| {
        if code.is_none() {
            *code = inputs.and_then(work_out);
        }
    });
    found.into_iter().map(|(_, code)| code).collect()
}

fn cached(inputs: &LinkInputs) -> Option<ProgramCode> {
    ProgramCode::restore(&inputs.folder.join(CACHE_FILE)).ok()?
}

fn read_objects(file: &Path) -> Option<Vec<ObjectCode>> {
    ObjectCode::read_all(&files::map(file).ok()?).ok()
}
