//! Making a report, with the changed lines that git finds.

use rayon::prelude::*;

use crate::coverage::{Report, ReportOptions, Run, Settings};
use crate::system::{Host, InputError, Result, spec_matches};
use crate::workspace::{Changes, Workspace, git};

#[derive(Debug, thiserror::Error)]
#[error("cannot report on `{spec}`: the workspace has no such package")]
struct NoSuchPackage {
    spec: String,
}

impl InputError for NoSuchPackage {}

impl ReportOptions {
    /// Finds what would make [`Report::new`] fail, so that it can be said before a long build.
    pub fn check(&self, workspace: &Workspace) -> Result<()> {
        self.ignore_patterns()?;
        // Runs that are merged outside a project bring their own packages.
        let members = &workspace.packages;
        for spec in &self.packages {
            if !members.is_empty() && !members.iter().any(|it| spec_matches(spec, &it.name)) {
                return Err(NoSuchPackage { spec: spec.clone() }.into());
            }
        }
        if let Some(base) = &self.diff {
            git::merge_base(&workspace.repository, base)?;
        }
        Ok(())
    }
}

impl<'a> Report<'a> {
    /// Applies every exclusion to a run, and marks the changed lines if the options ask for them.
    pub fn new(
        run: &'a Run,
        workspace: &Workspace,
        settings: &Settings,
        options: &ReportOptions,
        host: &dyn Host,
    ) -> Result<Self> {
        let mut report = Self::without_diff(run, &workspace.repository, settings, options, host)?;
        for spec in &options.exclude_packages {
            let members = workspace.packages.iter().map(|package| &package.name);
            if !members
                .chain(&run.packages)
                .any(|it| spec_matches(spec, it))
            {
                host.warn(&format!("there is no package `{spec}` to leave out"));
            }
        }
        if let Some(base) = &options.diff {
            let changes = Changes::since(&workspace.repository, base)?;
            report.files.par_iter_mut().for_each(|file| {
                file.changed = changes.lines(file.key, file.source.unwrap_or_default());
            });
            report.unmeasured.par_iter_mut().for_each(|file| {
                file.changed = changes.lines(file.key, file.source);
            });
            report.diff_base = Some(base.clone());
        }
        report.tell_of_unmeasured(host);
        for place in &options.explain {
            let explanation = report.explain(place, workspace, settings, options)?;
            report.explanations.push(explanation);
        }
        Ok(report)
    }
}
