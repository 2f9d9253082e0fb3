//! Runs tests again with snapbox and trycmd set to overwrite, while a [`Shadow`] catches their writes.
//!
//! Told to overwrite, these libraries also pass over faults that no new value mends, such as a
//! program that cannot start. So each test then runs a last time, against its new files.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::context::RunContext;
use super::library_variables::{ACTION_VARIABLES, OVERWRITE};
use super::observed::Observed;
use super::overwriting::{Overwritten, failure_of, locked, run_alone, test_of};
use super::reruns::Reruns;
use super::stop::Stop;
use crate::harness::{Check, Launch, Outcome, Probe, Subject, TestId};
use crate::snapshot::{Shadow, ShadowSetup};
use crate::system::os::real_path;
use crate::system::{Result, text};

/// These hold no file of the user's, unless the workspace is among them.
const SYSTEM_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];

/// Finds the new values of the tests that stopped at a mismatch of snapbox or trycmd.
pub(super) fn rerun_in_shadows(
    reruns: &Reruns<'_>,
    stops: &BTreeMap<TestId, Stop>,
    observed: &mut Observed,
) -> Result<BTreeMap<TestId, Overwritten>> {
    let context = reruns.context;
    let mut check = ShadowCheck {
        context,
        stops,
        pass: Pass::Overwrite,
        shadows: Mutex::default(),
        failures: Mutex::default(),
    };
    run_alone(reruns, &stops.keys().cloned().collect(), &check, observed)?;

    let sources = context.sources().iter();
    let compiled: HashSet<_> = sources.map(|path| real_path(path, None)).collect();
    let is_compiled =
        |path: &Path| path.extension().is_some_and(|it| it == "rs") && compiled.contains(path);
    let root = &context.session.workspace.root;
    let mut results = BTreeMap::new();
    let mut to_verify = BTreeSet::new();
    for (test, shadow) in locked(&check.shadows).iter() {
        let values = locked(shadow).new_values(root, &test.to_string(), is_compiled)?;
        let failure = locked(&check.failures).remove(test);
        // A new literal is in no binary yet, so its test cannot pass.
        if failure.is_none() && values.inline.is_empty() && values.garbled.is_empty() {
            to_verify.insert(test.clone());
        }
        results.insert(test.clone(), Overwritten { values, failure });
    }

    check.pass = Pass::Verify;
    run_alone(reruns, &to_verify, &check, observed)?;
    for (test, failure) in mem::take(&mut *locked(&check.failures)) {
        results.entry(test).or_default().failure = Some(failure);
    }
    Ok(results)
}

/// What the libraries are told to do.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Overwrite,
    Verify,
}

/// Gives each test a shadow of its own, which it keeps for both passes.
struct ShadowCheck<'a> {
    context: &'a RunContext<'a>,
    stops: &'a BTreeMap<TestId, Stop>,
    pass: Pass,
    shadows: Mutex<BTreeMap<TestId, Arc<Mutex<Shadow>>>>,
    failures: Mutex<BTreeMap<TestId, String>>,
}

impl ShadowCheck<'_> {
    fn new_shadow(&self, subject: Subject<'_>, number: usize) -> Result<Shadow> {
        let session = self.context.session;
        let workspace = session.workspace;
        let mut free_folders: Vec<_> = SYSTEM_FOLDERS.map(PathBuf::from).into();
        for folder in [
            &workspace.target_dir,
            &workspace.build_dir,
            &std::env::temp_dir(),
        ] {
            free_folders.push(real_path(folder, None));
        }
        let root = real_path(&workspace.root, None);
        free_folders.retain(|folder| !root.starts_with(folder));
        Ok(Shadow::new(ShadowSetup {
            folder: session.scratch.work(&format!("shadows/{number}"))?,
            test_binary: subject.suite.executable.clone().unwrap_or_default(),
            free_folders,
            run_began: session.began,
        }))
    }
}

impl Check for ShadowCheck<'_> {
    fn prepare<'a>(
        &'a self,
        subject: Subject<'a>,
        launch: &mut Launch,
    ) -> Result<Box<dyn Probe + 'a>> {
        let Some(test) = subject.alone.map(|test| TestId::new(subject.suite, test)) else {
            return Ok(Box::new(()));
        };
        let known = locked(&self.shadows).get(&test).cloned();
        let shadow = match known {
            Some(shadow) => shadow,
            None => Arc::new(Mutex::new(self.new_shadow(subject, launch.number)?)),
        };
        locked(&shadow).set_free(launch.our_paths.iter().chain(&launch.tmpdir));
        launch.observers.diverter = Some(shadow.clone());

        if self.pass == Pass::Overwrite {
            for variable in ACTION_VARIABLES {
                launch.command.env(variable, OVERWRITE);
            }
            if let Some(Stop::Snapbox { variable }) = self.stops.get(&test) {
                launch.command.env(variable, OVERWRITE);
            }
        }
        locked(&self.shadows).insert(test, shadow);
        Ok(Box::new(self))
    }
}

impl Probe for &ShadowCheck<'_> {
    fn amend(&mut self, outcome: &mut Outcome) {
        let failure = match self.pass {
            Pass::Overwrite => failure_of(outcome, "failed when it was run past it")
                .or_else(|| missing_file_in(&outcome.output)),
            Pass::Verify => failure_of(
                outcome,
                "still fails with all that the library can overwrite",
            ),
        };
        if let Some(failure) = failure {
            locked(&self.failures).insert(test_of(outcome), failure);
        }
    }
}

/// When a folder lacks an expected file, snapbox claims to overwrite, but changes nothing.
fn missing_file_in(output: &str) -> Option<String> {
    let output = text::plain_output(output);
    let is_missing = |line: &&str| line.contains(": Expected ") && line.ends_with(", was missing");
    let line = output.lines().find(is_missing)?;
    Some(format!("no new value mends this: {line}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_the_test_did_not_make_is_a_failure() {
        let line = "out/a.txt: Expected file, was missing";
        let failure = missing_file_in(&format!("out: is good\n{line}\n"));
        assert_eq!(failure, Some(format!("no new value mends this: {line}")));
        assert_eq!(missing_file_in("out: is good\n"), None);
    }
}
