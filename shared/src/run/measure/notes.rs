//! The notes on what a run has left out, and on what it has recorded besides counts.

use std::io;

use crate::coverage::Run;
use crate::harness::{Event, Reporter};
use crate::run::options::TestOptions;
use crate::system::text::counted;
use crate::system::{Host, os, paths};
use crate::workspace::{CargoOptions, Workspace};

/// The most members that a note names.
const NAMED_MEMBERS: usize = 5;

/// At the root of a workspace a user may expect all of it, so this names the members left out.
pub(super) fn note_other_members(workspace: &Workspace, cargo: &CargoOptions, host: &dyn Host) {
    let mut others = Vec::new();
    for package in workspace.members().filter(|it| !it.selected) {
        others.push(package.name.as_str());
    }
    let were_chosen = cargo.workspace || !cargo.packages.is_empty();
    if others.is_empty() || were_chosen || !starts_at_root(workspace, cargo) {
        return;
    }
    let count = counted(others.len(), "other member");
    if others.len() > NAMED_MEMBERS {
        others.truncate(NAMED_MEMBERS);
        others.push("...");
    }
    host.note(&format!(
        "this leaves out {count} of the workspace ({}); add --workspace to measure all",
        others.join(", ")
    ));
}

/// Whether cargo starts from the workspace's own manifest, and not from that of a member below it.
fn starts_at_root(workspace: &Workspace, cargo: &CargoOptions) -> bool {
    let start = match &cargo.manifest_path {
        Some(manifest) => std::path::absolute(manifest),
        None => std::env::current_dir(),
    };
    let Ok(start) = start else {
        return false;
    };
    let start = os::real_path(&paths::normalize(&start), None);
    let package = workspace.package_at(&start);
    package.is_none_or(|package| package.folder == workspace.root)
}

/// Says that doctests were not run, if one of the `skipped` packages has any.
pub(super) fn note_doctests(skipped: &[String], run: &Run, tests: &TestOptions, host: &dyn Host) {
    let with_doctests = &run.provenance.with_doctests;
    if !skipped.iter().any(|name| with_doctests.contains(name)) {
        return;
    }
    if tests.check_doctests().is_ok() {
        host.note("doctests are not run; add --doctests to measure them");
    } else {
        host.note("doctests are not run, because they cannot be guarded");
    }
}

/// Passes events on to a reporter, and counts the effects in them.
pub(super) struct EffectCounter<'a> {
    reporter: &'a mut dyn Reporter,
    effects: usize,
    tests_with_effects: usize,
}

impl<'a> EffectCounter<'a> {
    pub(super) fn new(reporter: &'a mut dyn Reporter) -> Self {
        Self {
            reporter,
            effects: 0,
            tests_with_effects: 0,
        }
    }

    /// Says how many effects were recorded, and where to see them.
    pub(super) fn note(&self, host: &dyn Host) {
        if self.effects == 0 {
            host.note("--effects recorded no effect in the tests that ran");
            return;
        }
        host.note(&format!(
            "recorded {} of {}; `--reporter json` lists them, and `cargo snap --effects` keeps them as snapshots",
            counted(self.effects, "effect"),
            counted(self.tests_with_effects, "test")
        ));
    }
}

impl Reporter for EffectCounter<'_> {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        if let Event::TestFinished(outcome) = event
            && let Some(effects) = &outcome.effects
            && !effects.is_empty()
        {
            self.effects += effects.len();
            self.tests_with_effects += 1;
        }
        self.reporter.report(event)
    }
}
