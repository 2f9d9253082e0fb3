//! A lock on a file, which keeps other runs out of a folder.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::Duration;

use super::error::{IoContext, Result};
use super::host::Host;
use super::os;

/// The lock is tried again and again, because a blocking wait would not notice Ctrl-C.
const RETRY_EVERY: Duration = Duration::from_millis(50);

/// Keeps other runs out until it is dropped.
pub(crate) struct Lock {
    /// Closing it releases the lock.
    _file: File,
}

impl Lock {
    /// Waits for the lock, and tells the user if that takes any time.
    pub(crate) fn take(path: &Path, host: &dyn Host) -> Result<Self> {
        if let Some(lock) = Self::try_take(path)? {
            return Ok(lock);
        }
        host.note(&format!(
            "waiting for another run in this checkout to release {}",
            path.display()
        ));
        loop {
            host.check_cancelled()?;
            if let Some(lock) = Self::try_take(path)? {
                return Ok(lock);
            }
            std::thread::sleep(RETRY_EVERY);
        }
    }

    /// The file is opened afresh each time, since the holder may be `clean`, which removes it.
    fn try_take(path: &Path) -> Result<Option<Self>> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).during("create", folder)?;
        }
        // Windows locks no file that is open only for appending.
        let mut options = File::options();
        options.create(true).write(true).truncate(false);
        let file = os::when_free(|| options.open(path)).during("create", path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).during("lock", path),
        }
    }
}
