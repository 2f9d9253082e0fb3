//! Works out which snapshots came from a test that failed.
//!
//! Tests that share a process leave no sign of which made what, so the function around an assertion
//! has to tell. For an assertion in a helper, that only gives a suspicion.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use crate::harness::{Status, Summary, TestId};
use crate::snapshot::Snapshot;
use crate::source::{Functions, Source};
use crate::system::files;

/// A function of a source file.
struct Function {
    name: String,
    first_line: u32,
    last_line: u32,
}

/// The tests of a run that failed.
pub(super) struct Failures<'a> {
    pub(super) failed: Vec<&'a TestId>,
    /// The function of every test that ran.
    test_functions: BTreeSet<&'a str>,
    functions_by_file: HashMap<PathBuf, Vec<Function>>,
}

impl<'a> Failures<'a> {
    pub(super) fn of(summary: &'a Summary) -> Self {
        let has_failed =
            |status| !matches!(status, Status::Passed | Status::Flaky | Status::Ignored);
        let statuses = summary.statuses.iter();
        let failed = statuses.filter(|&(_, &status)| has_failed(status));
        Self {
            failed: failed.map(|(test, _)| test).collect(),
            test_functions: summary.statuses.keys().map(function_of).collect(),
            functions_by_file: HashMap::new(),
        }
    }

    /// Says which failed test made a snapshot, if one did. `writer` is its test, where that is
    /// known, and `suite` is the one that referred to it.
    pub(super) fn describe(
        &mut self,
        snapshot: &Snapshot,
        writer: Option<&TestId>,
        suite: Option<&str>,
    ) -> Option<String> {
        if self.failed.is_empty() {
            return None;
        }
        let surely = |test: &TestId| format!("its test, `{}`, did not pass", test.name);
        if let Some(writer) = writer {
            return self.failed.contains(&writer).then(|| surely(writer));
        }

        let function = self.function_around(snapshot);
        let mut suspects = self.failed.iter().copied();
        let is_in_suite = |test: &TestId| suite.is_none_or(|suite| suite == test.binary);
        if let Some(function) = function.filter(|it| self.test_functions.contains(it.as_str())) {
            let is_its_test = |test: &&TestId| {
                is_in_suite(test) && function_of(test) == function && modules_fit(test, snapshot)
            };
            return suspects.find(is_its_test).map(surely);
        }
        let suspect = suspects.find(|test| is_in_suite(test))?;
        Some(format!(
            "`{}` did not pass, and may be its test",
            suspect.name
        ))
    }

    /// The name of the innermost function around a snapshot's assertion.
    fn function_around(&mut self, snapshot: &Snapshot) -> Option<String> {
        let (path, line) = snapshot.assertion.as_ref()?;
        let functions = self
            .functions_by_file
            .entry(path.clone())
            .or_insert_with(|| functions_in(&files::read_source(path).unwrap_or_default()));
        let around = functions
            .iter()
            .rfind(|function| (function.first_line..=function.last_line).contains(line))?;
        Some(around.name.clone())
    }
}

fn functions_in(text: &str) -> Vec<Function> {
    let source = Source::parse(text);
    let mut found = Vec::new();
    for function in &Functions::of(&source).all {
        found.push(Function {
            name: function.name.unwrap_or_default().to_owned(),
            first_line: source.line(function.keyword),
            last_line: source.line(function.close),
        });
    }
    found
}

/// The last part of a test's path.
pub(super) fn function_of(test: &TestId) -> &str {
    let last = test.name.rsplit("::").next().unwrap_or_default();
    last.trim_start_matches("r#")
}

/// Whether a snapshot's name has a test's modules in it, or has no modules at all.
fn modules_fit(test: &TestId, snapshot: &Snapshot) -> bool {
    let mut modules = test.name.rsplit("::").skip(1);
    !snapshot.name.contains("__") || modules.all(|module| snapshot.name.contains(module))
}
