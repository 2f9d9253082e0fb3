//! What a run records of the source files, other than their counts.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::sources::{SourceFile, Sources};
use crate::coverage::{Run, SeenFile, SeenSources};
use crate::source::has_doctests;
use crate::system::files;

/// Takes note of the files of the run's packages whose text the run does not keep.
pub(super) fn seen_sources(sources: &Sources<'_>, run: &Run) -> SeenSources {
    let workspace = sources.workspace;
    let files = sources.files().into_par_iter().filter_map(|file| {
        let key = workspace.relative(file.path);
        let is_wanted = run.packages.contains(&file.package.name) && !run.files.contains_key(&key);
        is_wanted.then(|| SeenFile::new(key, file.text))
    });
    let members = workspace.members();
    SeenSources {
        members: members.map(|package| package.name.clone()).collect(),
        packages: run.packages.clone(),
        files: files.collect(),
    }
}

/// Those of the run's packages whose documentation holds a doctest.
pub(super) fn with_doctests(sources: &Sources<'_>, run: &Run) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for file in sources.files() {
        let name = &file.package.name;
        if run.packages.contains(name)
            && !found.contains(name)
            && sources.modules.contains_key(file.path)
            && !sources.is_only_for_tests(file.path)
            && file_has_doctests(&file)
        {
            found.insert(name.clone());
        }
    }
    found
}

fn file_has_doctests(file: &SourceFile<'_>) -> bool {
    let mut targets = file.package.targets.iter();
    if targets.any(|target| !target.doctest && target.src_path == file.path) {
        return false;
    }
    has_doctests(file.text, |included| {
        files::read_source(&file.path.parent()?.join(included)).ok()
    })
}
