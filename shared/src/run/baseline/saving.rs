//! Adds to a run what it needs to serve as a baseline later.

use crate::affected::Index;
use crate::coverage::{LineTests, ReportOptions, Run, Settings, exclusion_flags, exclusion_keys};
use crate::run::measure::known_varying_lines;
use crate::workspace::Workspace;

impl Run {
    /// A copy for saving. It also holds the exclusions in force, the tests that ran each line if
    /// those were recorded, and the lines that are known to vary.
    pub fn as_baseline(
        &self,
        workspace: &Workspace,
        settings: &Settings,
        options: &ReportOptions,
    ) -> Self {
        let mut run = self.clone();
        add_line_tests(&mut run, workspace);
        let provenance = &mut run.provenance;
        provenance.setup.exclusion_flags = Some(exclusion_flags(options));
        provenance.setup.exclusion_keys = Some(exclusion_keys(settings));
        provenance.varying.add(known_varying_lines(workspace));
        run
    }
}

/// The record of each test, if it was made by this very run.
pub(super) fn index_of(run: &Run, workspace: &Workspace) -> Option<Index> {
    let index = Index::load(workspace).ok()??;
    index.is_of(run).then_some(index)
}

pub(super) fn add_line_tests(run: &mut Run, workspace: &Workspace) {
    let Some(index) = index_of(run, workspace) else {
        return;
    };
    let mut tests = LineTests::default();
    tests.all = index.test_names();
    for (key, file) in &run.files {
        tests.add_file(key, index.line_tests(key, file.source.as_deref()));
    }
    run.provenance.tests = tests;
}
