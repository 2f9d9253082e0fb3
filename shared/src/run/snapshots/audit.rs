//! Compares the snapshots of several runs, to find those that vary or belong to this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::Path;
use std::time::SystemTime;

use super::test_run::Collected;
use crate::run::options::TestOptions;
use crate::run::session::Verdict;
use crate::snapshot::{Machine, Unsteady, accepted_literals, accepted_text, describe_variation};
use crate::system::paths;
use crate::workspace::Workspace;

/// Stands for the value of a snapshot that a run neither had nor gave.
const NO_VALUE: &str = "(no value)";

/// What [`Snapshots::audit`](crate::snapshot::Snapshots::audit) found.
#[non_exhaustive]
pub struct Audited {
    /// The snapshots that vary or hold something of this machine, in the order of their places.
    pub unsteady: Vec<Unsteady>,
    /// The number of snapshots that were looked at.
    pub examined: usize,
    /// The mismatches whose values are not known, each as its place and the reason.
    pub unknown: Vec<String>,
    /// How the tests went in the worst run.
    pub verdict: Verdict,
}

/// Judges runs that changed no file.
pub(super) fn judge(workspace: &Workspace, tests: &TestOptions, runs: &[Collected]) -> Audited {
    let accepted = accepted_values(workspace, tests, runs);
    let mismatches: Vec<_> = runs.iter().map(new_values).collect();
    let mut labels: BTreeSet<&String> = accepted.keys().collect();
    labels.extend(mismatches.iter().flat_map(|run| run.keys()));

    let machine = this_machine(&workspace.root);
    let mut unsteady = Vec::new();
    for &label in &labels {
        // A snapshot with no mismatch in a run had its accepted value.
        let mut values: Vec<&str> = Vec::new();
        for run in &mismatches {
            let value = run.get(label).or(accepted.get(label));
            values.push(value.map_or(NO_VALUE, String::as_str));
        }
        values.dedup();
        match values[..] {
            [] => {}
            [steady] => unsteady.extend(machine.find_in(label, steady)),
            [one, other, ..] => unsteady.push(describe_variation(label, one, other)),
        }
    }

    let mut unknown = BTreeSet::new();
    for run in runs {
        unknown.extend(run.unrepairable.iter().cloned());
        unknown.extend(run.pending.unreadable.iter().map(ToString::to_string));
    }
    let worst = runs.iter().map(|run| run.verdict).max();
    Audited {
        unsteady,
        examined: labels.len(),
        unknown: Vec::from_iter(unknown),
        verdict: worst.unwrap_or(Verdict::Passed),
    }
}

/// The values of a run's mismatches by their labels, which literals on one line share.
fn new_values(run: &Collected) -> BTreeMap<String, String> {
    let mut values: BTreeMap<String, String> = BTreeMap::new();
    for snapshot in &run.pending.snapshots {
        let value = values.entry(snapshot.label.clone()).or_default();
        value.push_str(&snapshot.new.text());
    }
    values
}

/// The accepted values of the snapshots that the tests used, by their labels.
fn accepted_values(
    workspace: &Workspace,
    tests: &TestOptions,
    runs: &[Collected],
) -> BTreeMap<String, String> {
    let shown = |path: &Path| paths::relative(path, &workspace.root);
    let mut values = BTreeMap::new();
    let referenced: BTreeSet<_> = runs.iter().flat_map(|run| &run.referenced).collect();
    for path in referenced {
        values.extend(accepted_text(path).map(|text| (shown(path), text)));
    }
    // A literal that matches leaves no trace, so a filtered run cannot tell which ones it reached.
    if tests.is_partial() {
        return values;
    }
    for path in runs.iter().take(1).flat_map(|run| &run.sources) {
        let is_selected = workspace.package_at(path).is_some_and(|it| it.selected);
        if is_selected && path.extension().is_some_and(|it| it == "rs") {
            for (line, value) in accepted_literals(path) {
                values.insert(format!("{}:{line}", shown(path)), value);
            }
        }
    }
    values
}

fn this_machine(root: &Path) -> Machine {
    let (temporary, home) = (env::temp_dir(), env::home_dir());
    let mut folders = vec![
        ("the workspace's path", root),
        ("the temporary folder", temporary.as_path()),
    ];
    folders.extend(home.as_deref().map(|home| ("the home folder", home)));
    Machine::new(&folders, SystemTime::now())
}
