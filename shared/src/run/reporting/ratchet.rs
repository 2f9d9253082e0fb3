//! Writing raised floors into the manifests.

use std::path::PathBuf;

use crate::coverage::{ConfiguredFloor, RatchetStep, Report, Settings};
use crate::system::{Host, InputError, Result, files, limits};

#[derive(Debug, thiserror::Error)]
enum RatchetError {
    #[error("--ratchet needs a run of all the tests, with no filter and no partition")]
    PartialRun,
    #[error("{} changed during the run, so it was left alone", path.display())]
    ManifestChanged { path: PathBuf },
}

impl InputError for RatchetError {}

impl Report<'_> {
    /// Raises the configured floors to this report's figures.
    ///
    /// It changes the numbers in the manifests, and no other byte.
    pub fn ratchet(&self, settings: &Settings, host: &dyn Host) -> Result<()> {
        if self.run.partial {
            return Err(RatchetError::PartialRun.into());
        }
        let floors = self.plan_ratchet(settings);
        if floors.is_empty() {
            host.warn(
                "--ratchet found no floor to raise; \
                 set `fail-under = { lines = 0 }` in [workspace.metadata.cov]",
            );
        }
        for floor in &floors {
            match floor.step {
                RatchetStep::Keep => {}
                RatchetStep::KeepUntilAllAreMeasured => host.note(&format!(
                    "the workspace's floor for {} stays, because not all packages were measured",
                    floor.key
                )),
                RatchetStep::RaiseTo(percent) => raise(floor, percent, host)?,
            }
        }
        Ok(())
    }
}

fn raise(floor: &ConfiguredFloor<'_>, percent: u64, host: &dyn Host) -> Result<()> {
    let path = &floor.scope.manifest;
    let manifest = files::read_text(path, limits::SOURCE_LIMIT)?;
    let Some(raised) = floor.set_in(&manifest, percent) else {
        return Err(RatchetError::ManifestChanged { path: path.clone() }.into());
    };
    files::write_file(path, raised.as_bytes())?;
    host.note(&format!(
        "raised the floor for {} from {} to {percent}% in {}",
        floor.key,
        floor.current,
        path.display()
    ));
    Ok(())
}
