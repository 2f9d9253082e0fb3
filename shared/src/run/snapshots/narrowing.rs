//! Cuts a run of `--resolve` down to the tests of the snapshots that are in conflict.

use std::collections::BTreeSet;
use std::path::Path;

use super::context::RunContext;
use super::options::RunOptions;
use crate::build::selector;
use crate::harness::{Listing, Test, TestId};
use crate::snapshot::{Conflict, find_conflicts};
use crate::system::paths;
use crate::system::text::{counted, one_line};
use crate::workspace::Workspace;

/// Whether a run with these options may leave out the tests that have no conflict.
pub(super) fn may_narrow(options: &RunOptions) -> bool {
    options.resolve && !options.find_unused && options.nextest.is_none()
}

/// Takes out the tests that surely give no value for a snapshot in conflict, and says what is left.
pub(super) fn keep_tests_of_conflicts(context: &RunContext<'_>, listings: &mut Vec<Listing<'_>>) {
    let host = context.session.host;
    let conflicts = find_conflicts(context.finder);
    match tests_of_all(context, &conflicts, listings) {
        Ok(tests) => {
            for listing in listings.iter_mut() {
                let suite = listing.suite;
                listing.retain(|test| tests.contains(&TestId::new(suite, test)));
            }
            listings.retain(|listing| !listing.tests.is_empty());
            let tests = counted(tests.len(), "test");
            let snapshots = counted(conflicts.len(), "snapshot");
            host.note(&format!("running {tests}, for {snapshots} in conflict"));
        }
        Err(reason) => host.note(&format!("running all tests, because {reason}")),
    }
}

/// The tests that settle all conflicts, or the reason why those are not known.
fn tests_of_all(
    context: &RunContext<'_>,
    conflicts: &[Conflict],
    listings: &[Listing<'_>],
) -> Result<BTreeSet<TestId>, String> {
    if context.builds("expect_test") || context.builds("snapbox") {
        return Err("any file may be a snapshot of expect-test or snapbox".to_owned());
    }
    // A snapshot in an ignored folder is found only when a test refers to it.
    if conflicts.is_empty() {
        return Err("no conflict marker was found in a snapshot".to_owned());
    }
    let mut tests = BTreeSet::new();
    for conflict in conflicts {
        let own = tests_of(conflict, listings, context.session.workspace);
        if own.is_empty() {
            let label = one_line(&conflict.label);
            return Err(format!("the source does not show which makes {label}"));
        }
        tests.extend(own);
    }
    Ok(tests)
}

/// The tests that hold a snapshot's assertion, or else all tests of the programs that hold it.
/// There are none if any test could reach it.
fn tests_of(conflict: &Conflict, listings: &[Listing<'_>], workspace: &Workspace) -> Vec<TestId> {
    let Some(source) = &conflict.source else {
        return Vec::new();
    };
    let is_in_source = |test: &&Test| is_in_file(test, source, &workspace.root);
    let mut holders = Vec::new();
    let mut whole_suites = Vec::new();
    let mut is_in_library = false;
    for listing in listings {
        let in_source: Vec<_> = listing.tests.iter().filter(is_in_source).collect();
        let Some(crate_name) = crate_name(listing, workspace) else {
            continue;
        };
        if in_source.is_empty() || !is_in_module(conflict, &crate_name) {
            continue;
        }
        for test in in_source {
            let path = format!("{crate_name}::{}", test.name);
            let (module, function) = path.rsplit_once("::").unwrap_or_default();
            let function = function.trim_start_matches("r#");
            if conflict.functions.contains(function) && is_in_module(conflict, module) {
                holders.push(TestId::new(listing.suite, test));
            }
        }
        is_in_library |= listing.suite.selector == ["--lib"];
        let ids = listing.tests.iter();
        whole_suites.extend(ids.map(|test| TestId::new(listing.suite, test)));
    }
    // The tests of every other program can call a library's functions.
    if holders.is_empty() && !is_in_library {
        whole_suites
    } else {
        holders
    }
}

fn is_in_file(test: &Test, file: &Path, root: &Path) -> bool {
    let place = test.place.as_ref();
    place.is_some_and(|(path, _)| paths::normalize(&root.join(path)) == file)
}

/// Whether a snapshot's name starts with the path of a module. An inline one has no name to check.
fn is_in_module(conflict: &Conflict, module: &str) -> bool {
    let prefix = module.replace("::", "__") + "__";
    let name = conflict.name.as_ref();
    name.is_none_or(|name| name.starts_with(&prefix))
}

fn crate_name(listing: &Listing<'_>, workspace: &Workspace) -> Option<String> {
    let suite = listing.suite;
    let package = workspace.members().find(|it| it.name == suite.package)?;
    let mut targets = package.targets.iter();
    let target = targets.find(|target| selector(target) == suite.selector)?;
    Some(target.name.replace('-', "_"))
}
