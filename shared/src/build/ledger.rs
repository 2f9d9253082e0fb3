//! Profiles of the proc macros that ran while each unit was compiled.
//!
//! They are kept with that unit, so that they still count in the runs in which it is fresh.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::system::files::{self, FileStamp};
use crate::system::{Digest, Result, Stored};

const LEDGER_FOLDER: &str = "compiling";
const OUTPUTS_FILE: &str = "outputs";

/// The files that a unit produced. Cargo reports them under other names, but a link or a copy has
/// the same stamp.
#[derive(Serialize, Deserialize)]
struct Outputs(Vec<FileStamp>);

impl Stored for Outputs {
    const KIND: &str = "ledger entry";
    const VERSION: u32 = 1;
}

/// The ledger's record of one compilation.
pub(super) struct Entry {
    folder: PathBuf,
}

impl Entry {
    /// Starts the entry of a unit, and forgets its last compilation.
    pub(super) fn begin(profiles: &Path, unit: &str) -> Result<Self> {
        let name = Digest::of(unit).to_string();
        let folder = profiles.join(LEDGER_FOLDER).join(name);
        files::remove(&folder)?;
        Ok(Self { folder })
    }

    /// Where the compiler's profiles go.
    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether a measured macro ran. Only the profiler runtime creates the folder.
    pub(super) fn has_profiles(&self) -> bool {
        self.folder.exists()
    }

    /// Ties the profiles to the files that the compilation produced.
    pub(super) fn finish(self, outputs: &[PathBuf]) -> Result<()> {
        let stamps = outputs.iter().filter_map(|path| FileStamp::of(path));
        Outputs(stamps.collect()).store(&self.folder.join(OUTPUTS_FILE))
    }
}

/// The profile folders of the units that produced these artifacts.
pub(super) fn profiles_of(
    profiles: &Path,
    artifacts: impl Iterator<Item = PathBuf>,
) -> Vec<PathBuf> {
    let mut folders = files::entries(&profiles.join(LEDGER_FOLDER));
    if folders.is_empty() {
        return folders;
    }
    let current: HashSet<FileStamp> = artifacts.filter_map(|path| FileStamp::of(&path)).collect();
    folders.retain(
        |folder| match Outputs::restore(&folder.join(OUTPUTS_FILE)) {
            Ok(Some(Outputs(stamps))) => stamps.iter().any(|stamp| current.contains(stamp)),
            Ok(None) | Err(_) => false,
        },
    );
    folders
}
