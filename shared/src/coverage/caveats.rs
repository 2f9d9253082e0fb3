//! Why a report may not show the whole of today's project.

use super::report::Report;
use super::selection::Omission;
use super::stale_files::name_stale_files;

impl Report<'_> {
    /// Says which tests the run lacks, if it lacks any.
    pub(crate) fn partial_caveat(&self) -> Option<String> {
        let omission = match &self.run.provenance.selection {
            Some(selection) => selection.omission()?,
            None if self.run.partial => Omission::Unknown,
            None => return None,
        };
        Some(format!("the run is partial: {omission}"))
    }

    /// Names the files that have changed since the run, if any is known to have.
    pub(crate) fn stale_caveat(&self) -> Option<String> {
        if self.stale.is_empty() {
            return None;
        }
        let files = name_stale_files(&self.stale);
        Some(format!("the source has changed since the run: {files}"))
    }

    /// The sentences that a format for people shows above its figures.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let caveats = [self.partial_caveat(), self.stale_caveat()];
        caveats.into_iter().flatten().collect()
    }
}
