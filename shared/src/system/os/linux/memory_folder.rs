//! Finding a folder whose files never reach a disk.

use std::path::Path;

use nix::sys::statvfs::statvfs;

/// The free space, in bytes, below which the folder is not used. A container's is often too small.
const MIN_FREE_SPACE: u128 = 1 << 30;

/// Returns a folder whose files are only in memory, if there is one with enough free space.
pub(crate) fn memory_folder() -> Option<&'static Path> {
    let path = Path::new("/dev/shm");
    let stats = statvfs(path).ok()?;
    let free_space = u128::from(stats.blocks_available()) * u128::from(stats.fragment_size());
    (free_space >= MIN_FREE_SPACE).then_some(path)
}
