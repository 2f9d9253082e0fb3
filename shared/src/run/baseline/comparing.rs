//! Holds a report against its baseline.

use std::borrow::Cow;

use super::choice::Baseline;
use super::error::BaselineError;
use super::kept::KeptRuns;
use super::lcov_sources::find_sources;
use super::saving::index_of;
use crate::coverage::{
    Comparison, Earlier, Knowledge, Report, ReportOptions, Run, Settings, exclusion_flags,
    exclusion_keys,
};
use crate::run::measure::known_varying_lines;
use crate::system::text::one_line;
use crate::system::{Host, Mute, Result};
use crate::workspace::Workspace;

impl Report<'_> {
    /// Finds what was lost and gained since a baseline, and warns where the two were not made alike.
    ///
    /// For a revision that has not been measured, this takes the run that was kept of it last.
    pub fn compare_with_baseline(
        &mut self,
        baseline: &Baseline,
        workspace: &Workspace,
        settings: &Settings,
        options: &ReportOptions,
        host: &dyn Host,
    ) -> Result<()> {
        let mut run = run_of(baseline, workspace)?;
        if run.files.values().any(|file| file.source.is_none()) {
            find_sources(run.to_mut(), self, workspace);
        }
        let name = baseline.name.clone();
        let report = Report::without_diff(&run, &workspace.repository, settings, options, &Mute)
            .map_err(|error| BaselineError::Unreportable {
                name: name.clone(),
                cause: error.to_string(),
            })?;

        let today = &self.run.provenance;
        let mut known = Knowledge {
            setup: today.setup.clone(),
            varying: known_varying_lines(workspace),
            tests: today.tests.all.clone(),
        };
        known.setup.exclusion_flags = Some(exclusion_flags(options));
        known.setup.exclusion_keys = Some(exclusion_keys(settings));
        known.varying.add(today.varying.clone());
        if !run.provenance.tests.all.is_empty()
            && let Some(index) = index_of(self.run, workspace)
        {
            known.tests = index.test_names();
        }

        let comparison = Comparison::of(self, &Earlier { name, report }, &known);
        for difference in &comparison.differences {
            host.warn(&one_line(difference));
        }
        self.comparison = Some(comparison);
        Ok(())
    }
}

fn run_of<'a>(baseline: &'a Baseline, workspace: &Workspace) -> Result<Cow<'a, Run>> {
    if let Some(run) = &baseline.run {
        return Ok(Cow::Borrowed(run));
    }
    let commit = baseline.commit.as_deref();
    let kept = commit.and_then(|commit| KeptRuns::of(workspace).latest(commit));
    let name = baseline.name.clone();
    Ok(Cow::Owned(kept.ok_or(BaselineError::NotMeasured { name })?))
}
