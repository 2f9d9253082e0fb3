//! What the files that a branch changed held at its merge base.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::git;
use crate::system::{Result, paths};

/// One git process reads this many blobs, so that a large change uses every core.
const BLOBS_FOR_A_PROCESS: usize = 1000;

/// The earlier bytes of each changed file, by its absolute path. A new file has none.
pub(crate) type BaseFiles = BTreeMap<PathBuf, Option<Vec<u8>>>;

/// Reads the wanted files that differ between the work tree and the merge base with a revision.
pub(crate) fn base_files(
    repository: &Path,
    base: &str,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<BaseFiles> {
    let commit = git::merge_base(repository, base)?;
    let (changed, untracked) = rayon::join(
        || git::changed_files(repository, &commit),
        || git::untracked_files(repository),
    );
    let absolute = |path: &str| paths::normalize(&repository.join(path));

    let mut blob_ids = BTreeMap::new();
    for path in untracked? {
        blob_ids.insert(absolute(&path), None);
    }
    for file in changed? {
        blob_ids.insert(absolute(&file.path), file.old_blob);
    }
    blob_ids.retain(|path, _| is_wanted(path));

    let ids: Vec<&str> = blob_ids.values().flatten().map(String::as_str).collect();
    let batches: Result<Vec<_>> = ids
        .par_chunks(BLOBS_FOR_A_PROCESS)
        .map(|ids| git::read_blob_bytes(repository, ids))
        .collect();
    let mut blobs = batches?.into_iter().flatten();

    let mut files = BaseFiles::new();
    for (path, id) in blob_ids {
        files.insert(path, id.and_then(|_| blobs.next()));
    }
    Ok(files)
}
