//! The temporary folder of one run.

use std::path::{Path, PathBuf};

use crate::system::{IoContext, Result, files, os, paths};

const PREFIX: &str = "covsnap-run-";

/// Outside the checkout, because tests notice a repository above their `TMPDIR`.
pub(crate) struct Scratch {
    path: PathBuf,
    /// Of the same name.
    in_memory: Option<tempfile::TempDir>,
}

impl Scratch {
    /// Also removes the folder of the run before, which `memo` names: it may have been killed, or kept evidence.
    pub(crate) fn create(memo: &Path) -> Result<Self> {
        Self::remove_earlier(memo)?;
        let root = temporary_root();
        let path = tempfile::Builder::new()
            .prefix(PREFIX)
            .tempdir_in(&root)
            .during("create a folder in", &root)?
            .keep();
        let mut scratch = Self {
            path,
            in_memory: None,
        };
        files::write_file(memo, scratch.path.to_string_lossy().as_bytes())?;
        // A user who sets `TMPDIR` may have a runner that shares no other folder with us.
        scratch.in_memory = os::memory_folder()
            .filter(|_| std::env::var_os("TMPDIR").is_none())
            .and_then(|root| {
                tempfile::Builder::new()
                    .prefix(paths::file_name(&scratch.path))
                    .rand_bytes(0)
                    .tempdir_in(root)
                    .ok()
            });
        Ok(scratch)
    }

    pub(crate) fn remove_earlier(memo: &Path) -> Result<()> {
        let earlier = files::read_if_present(memo)?.unwrap_or_default();
        let earlier = PathBuf::from(String::from_utf8_lossy(&earlier).as_ref());
        if paths::file_name(&earlier).starts_with(PREFIX) {
            _ = files::remove(&earlier);
            _ = os::memory_folder()
                .map(|root| files::remove(&root.join(paths::file_name(&earlier))));
        }
        Ok(())
    }

    /// For what goes when the run ends.
    pub(crate) fn work(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path.join("work").join(name);
        files::create_folder(&folder)?;
        Ok(folder)
    }

    /// For the small files that come and go with each of many tests. On ext4, LLVM's way of creating a profile
    /// forces a write to the disk.
    pub(crate) fn quick(&self, name: &str) -> Result<PathBuf> {
        self.in_memory.as_ref().map_or_else(
            || self.work(name),
            |folder| {
                let folder = folder.path().join(name);
                files::create_folder(&folder).map(|()| folder)
            },
        )
    }

    /// For what a failed test leaves, which stays until the next run.
    pub(crate) fn evidence(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = files::remove(&self.path.join("work"));
        _ = std::fs::remove_dir(&self.path);
    }
}

/// LLVM expands a `%` in a profile's path, and cargo splits a runner's path at spaces.
pub(crate) fn temporary_root() -> PathBuf {
    let usual = std::env::temp_dir();
    let awkward = usual.is_relative()
        || usual
            .to_string_lossy()
            .contains(|c: char| c == '%' || c.is_whitespace());
    if awkward {
        os::plain_temporary_folder()
    } else {
        usual
    }
}
