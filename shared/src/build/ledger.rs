//! What proc macros ran while each unit compiled, kept with that unit for the runs in which it is fresh.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::system::files::{self, FileStamp};
use crate::system::{Digest, Result, Stored};

const FOLDER: &str = "compiling";
const OUTPUTS: &str = "outputs";

/// Cargo reports a unit's files under other names, but a link or a copy has the same stamp.
#[derive(Serialize, Deserialize)]
struct Outputs(Vec<FileStamp>);

impl Stored for Outputs {
    const KIND: &str = "ledger entry";
    const VERSION: u32 = 1;
}

pub(super) struct Entry(PathBuf);

impl Entry {
    /// Forgets the unit's last compilation.
    pub(super) fn begin(profiles: &Path, unit: &str) -> Result<Self> {
        let folder = profiles.join(FOLDER).join(Digest::of(unit).to_string());
        files::remove(&folder)?;
        Ok(Self(folder))
    }

    /// The profiler runtime creates it, so it exists only if a measured macro ran.
    pub(super) fn folder(&self) -> &Path {
        &self.0
    }

    pub(super) fn finish(self, outputs: impl FnOnce() -> Vec<PathBuf>) -> Result<()> {
        if !self.0.exists() {
            return Ok(());
        }
        Outputs(
            outputs()
                .iter()
                .filter_map(|path| FileStamp::of(path))
                .collect(),
        )
        .store(&self.0.join(OUTPUTS))
    }
}

/// The profile folders of the units that made these files.
pub(super) fn profiles_of(profiles: &Path, made: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut entries = files::entries(&profiles.join(FOLDER));
    if !entries.is_empty() {
        let current: HashSet<_> = made.filter_map(|path| FileStamp::of(&path)).collect();
        entries.retain(|folder| {
            let outputs = Outputs::restore(&folder.join(OUTPUTS)).ok().flatten();
            outputs.is_some_and(|outputs| outputs.0.iter().any(|stamp| current.contains(stamp)))
        });
    }
    entries
}
