//! Finds the source of binaries that were built in another checkout.

use std::path::{Path, PathBuf};

/// How the paths in a binary become those of this checkout. The default leaves them as they are.
#[derive(Default)]
pub(crate) struct Relocation {
    /// The repository that the binaries were built in, and the one here.
    repositories: Option<(PathBuf, PathBuf)>,
}

impl Relocation {
    pub(crate) fn new(built_in: &Path, here: &Path) -> Self {
        Self {
            repositories: Some((built_in.to_owned(), here.to_owned())),
        }
    }

    pub(super) fn apply(&self, path: PathBuf) -> PathBuf {
        if let Some((built_in, here)) = &self.repositories
            && let Ok(within) = path.strip_prefix(built_in)
        {
            return here.join(within);
        }
        path
    }
}
