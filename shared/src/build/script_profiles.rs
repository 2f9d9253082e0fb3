//! Profiles of the last run of each build script.
//!
//! They are kept by the script's build id, so that they still count in the runs in which cargo does
//! not start the script.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::llvm::{BuildId, Profile};
use crate::system::{IoContext, Result, files, os, paths};

/// The profiles of the build scripts in one build folder.
pub(crate) struct ScriptProfiles {
    folder: PathBuf,
}

impl ScriptProfiles {
    /// `profiles` is the build folder's folder for profiles.
    pub(super) fn below(profiles: &Path) -> Self {
        let folder = profiles.join("build-scripts");
        Self { folder }
    }

    /// Where scripts write while our own cargo runs.
    pub(super) fn incoming(&self) -> PathBuf {
        self.folder.join("incoming")
    }

    /// Keeps all that has come in, and leaves the folder empty for the next build.
    pub(super) fn keep_incoming(&self) -> Result<()> {
        self.keep(&self.incoming(), |_| true)?;
        files::empty_folder(&self.incoming())
    }

    /// Moves the profiles of scripts out of a folder. They replace those of the scripts' earlier runs.
    pub(crate) fn keep(&self, from: &Path, is_script: impl Fn(&BuildId) -> bool) -> Result<()> {
        let mut by_script: BTreeMap<BuildId, Vec<PathBuf>> = BTreeMap::new();
        for path in files::entries(from) {
            if let Some(id) = writer_of(&path).filter(&is_script) {
                by_script.entry(id).or_default().push(path);
            }
        }
        for (id, profiles) in by_script {
            let kept = self.of(&id);
            files::empty_folder(&kept)?;
            for path in profiles {
                os::rename(&path, &kept.join(paths::file_name(&path))).during("keep", &path)?;
            }
        }
        Ok(())
    }

    /// The folder that has what a script ran.
    pub(crate) fn of(&self, script: &BuildId) -> PathBuf {
        self.folder.join(script.to_string())
    }
}

/// The build id of the program that wrote a profile, or a file of block counters.
fn writer_of(path: &Path) -> Option<BuildId> {
    match paths::file_name(path).strip_suffix(".blocks") {
        Some(id) => BuildId::from_hex(id),
        None => Profile::parse(&files::map(path).ok()?).ok()?.build_id,
    }
}
