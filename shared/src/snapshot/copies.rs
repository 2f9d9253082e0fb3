//! Copies of snapshot files and pending files, from before something else may write them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::data_file::data_path_in;
use crate::system::{Result, files};

/// What each of some files holds.
pub(crate) type Copies = BTreeMap<PathBuf, Vec<u8>>;

/// Reads those of the files that exist, and the data files of the binary snapshots among them.
pub(crate) fn read_with_data(paths: BTreeSet<PathBuf>) -> Result<Copies> {
    let mut found = BTreeMap::new();
    for path in paths {
        // A file that cannot be read is reported later, when the pending snapshots are read.
        let Ok(Some(bytes)) = files::read_if_present(&path) else {
            continue;
        };
        if let Some(data_path) = data_path_in(&bytes, &path)
            && let Some(data) = files::read_if_present(&data_path)?
        {
            found.insert(data_path, data);
        }
        found.insert(path, bytes);
    }
    Ok(found)
}
