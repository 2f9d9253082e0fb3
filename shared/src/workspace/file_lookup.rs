//! Finds the file that the user means by a path, among the files of a run.

use std::path::{Path, PathBuf};

use super::metadata::Workspace;
use crate::system::{InputError, paths};

/// An error lists at most this many of the files that a path could mean.
const FILES_NAMED: usize = 5;

/// Several files end with the path.
#[derive(Debug, thiserror::Error)]
#[error("{} could be any of {} files", path.display(), files.len())]
pub(crate) struct AmbiguousFile {
    path: PathBuf,
    files: Vec<String>,
}

impl InputError for AmbiguousFile {
    fn help(&self) -> Option<String> {
        let named = &self.files[..self.files.len().min(FILES_NAMED)];
        Some(format!("give more of its path: {}", named.join(", ")))
    }
}

impl Workspace {
    /// Picks one of `keys`, which are paths in the repository.
    ///
    /// `path` may be relative to the current folder, the repository or the workspace. Failing
    /// those, it may be the end of exactly one key.
    pub(crate) fn find_file<'a>(
        &self,
        path: &Path,
        keys: &[&'a str],
    ) -> Result<Option<&'a str>, AmbiguousFile> {
        let current_folder = std::env::current_dir().unwrap_or_default();
        for base in [&current_folder, &self.repository, &self.root] {
            let wanted = self.relative(&paths::normalize(&base.join(path)));
            if let Some(key) = keys.iter().find(|&&key| key == wanted) {
                return Ok(Some(key));
            }
        }
        // The file system knows the real name, where it ignores case.
        if let Ok(real) = path.canonicalize() {
            let wanted = self.relative(&paths::normalize(&real));
            if let Some(key) = keys.iter().find(|&&key| key == wanted) {
                return Ok(Some(key));
            }
        }
        let mut ending = keys.to_vec();
        ending.retain(|key| Path::new(key).ends_with(path));
        if ending.len() > 1 {
            return Err(AmbiguousFile {
                path: path.to_owned(),
                files: ending.into_iter().map(str::to_owned).collect(),
            });
        }
        Ok(ending.pop())
    }
}
