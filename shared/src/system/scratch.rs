//! The temporary folder of one run.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::error::{IoContext, Result};
use super::{files, os, paths};

const PREFIX: &str = "covsnap-run-";

/// A run's temporary folder. It is outside the checkout, because programs notice a repository above
/// their `TMPDIR`. It holds what tests print and are given, so no other user may enter it.
pub(crate) struct Scratch {
    path: PathBuf,
    /// A second folder of the same name, on a file system that is in memory.
    in_memory: Option<TempDir>,
}

impl Scratch {
    /// Creates the folder, and writes its path into the file `memo`.
    ///
    /// The folder that `memo` named before is removed: that run may have been killed, or have kept
    /// evidence.
    pub(crate) fn create(memo: &Path) -> Result<Self> {
        Self::remove_earlier(memo)?;
        let root = temporary_root();
        let folder = os::private_folder()
            .prefix(PREFIX)
            .tempdir_in(&root)
            .during("create a folder in", &root)?;
        let mut scratch = Self {
            path: folder.keep(),
            in_memory: None,
        };
        files::write_file(memo, scratch.path.to_string_lossy().as_bytes())?;
        scratch.in_memory = create_in_memory(paths::file_name(&scratch.path));
        Ok(scratch)
    }

    /// Removes the folders of the run that wrote `memo`.
    pub(crate) fn remove_earlier(memo: &Path) -> Result<()> {
        let bytes = files::read_if_present(memo)?.unwrap_or_default();
        let earlier = PathBuf::from(String::from_utf8_lossy(&bytes).as_ref());
        let name = paths::file_name(&earlier);
        if name.starts_with(PREFIX) {
            _ = files::remove(&earlier);
            if let Some(root) = os::memory_folder() {
                _ = files::remove(&root.join(name));
            }
        }
        Ok(())
    }

    /// A subfolder that is removed when the run ends.
    pub(crate) fn work(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path.join("work").join(name);
        files::create_folder(&folder)?;
        Ok(folder)
    }

    /// Like [`work`](Self::work), but in memory where that can be had.
    ///
    /// It is for the small files that come and go with each of many processes. On ext4, LLVM's way
    /// of creating a profile forces a write to the disk.
    pub(crate) fn quick(&self, name: &str) -> Result<PathBuf> {
        let Some(in_memory) = &self.in_memory else {
            return self.work(name);
        };
        let folder = in_memory.path().join(name);
        files::create_folder(&folder)?;
        Ok(folder)
    }

    /// The folder for what a failed process leaves, which stays until the next run.
    pub(crate) fn evidence(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = files::remove(&self.path.join("work"));
        // This fails, as it should, while there is evidence in the folder.
        _ = std::fs::remove_dir(&self.path);
    }
}

fn create_in_memory(name: &str) -> Option<TempDir> {
    // A user who sets `TMPDIR` may have a runner that shares no other folder with us.
    if std::env::var_os("TMPDIR").is_some() {
        return None;
    }
    os::private_folder()
        .prefix(name)
        .rand_bytes(0)
        .tempdir_in(os::memory_folder()?)
        .ok()
}

/// The system's temporary folder, unless its path would be misread.
///
/// LLVM expands a `%` in a profile's path, and on Windows it knows no Unicode. Cargo splits a
/// runner's path at spaces.
pub(crate) fn temporary_root() -> PathBuf {
    let usual = std::env::temp_dir();
    let is_misread = |c: char| c == '%' || c.is_whitespace() || (cfg!(windows) && !c.is_ascii());
    if usual.to_string_lossy().contains(is_misread) || usual.is_relative() {
        os::plain_temporary_folder()
    } else {
        usual
    }
}
