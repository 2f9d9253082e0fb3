//! Holds one run with `--affected` against a full run, and sums up a series of those.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::line_counts::{Counts, Place};
use crate::timing::Bench;

const RUN: &str =
    "cargo-cov --workspace --tests --timeout 20s --reporter json --lcov=target/check.info";
const BUILD_FAILED: i32 = 101;
/// A count that differs is wrong, unless it also differs within so many more full runs.
const REPEATS: usize = 10;

/// What one run gave.
struct Outcome {
    failed: BTreeSet<String>,
    counts: Counts,
    /// The time of each test that ran, in seconds.
    tests: BTreeMap<String, f64>,
    /// The commonest reason for which tests ran.
    reason: String,
    time: Duration,
}

/// Sums over the steps that were compared.
#[derive(Default)]
pub(crate) struct Totals {
    pub(crate) steps: usize,
    pub(crate) wrong: usize,
    with_failures: usize,
    /// The lines and functions whose counts have differed between full runs of the same code.
    unsteady: BTreeSet<Place>,
    rerun_tests: usize,
    all_tests: usize,
    /// What the tests that were rerun took in the full runs.
    rerun_time: f64,
    all_time: f64,
}

/// Makes the first record of the tests.
pub(crate) fn record(bench: &Bench) {
    run(bench, "--affected").expect("the project builds");
}

fn run_all(bench: &Bench) -> Outcome {
    run(bench, "--isolate test").expect("it has just been built")
}

/// It is `None` if the code does not compile.
fn run(bench: &Bench, flags: &str) -> Option<Outcome> {
    let report = bench.folder.join("target/check.info");
    _ = fs::remove_file(&report);
    let began = Instant::now();
    let mut command = bench.command(&format!("{RUN} {flags}"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = command.output().unwrap();
    if output.status.code() == Some(BUILD_FAILED) {
        return None;
    }
    let notes = String::from_utf8_lossy(&output.stderr);
    let mut choice = notes
        .lines()
        .skip_while(|it| !it.starts_with("note: running "));
    let reason = choice
        .nth(1)
        .filter(|line| line.contains(" test") && !line.contains("Summary"));
    let mut outcome = Outcome {
        time: began.elapsed(),
        failed: BTreeSet::new(),
        counts: Counts::read(&fs::read_to_string(report).expect(&notes), &bench.folder),
        tests: BTreeMap::new(),
        reason: reason.unwrap_or_default().to_owned(),
    };
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        if event["event"] != "test-finished" || event["status"] == "ignored" {
            continue;
        }
        let name = format!("{} {}", event["binary"], event["name"]);
        if event["status"] != "passed" {
            outcome.failed.insert(name.clone());
        }
        let time = event["duration"].as_f64().expect("a test has a time");
        outcome.tests.insert(name, time);
    }
    Some(outcome)
}

impl Totals {
    /// Runs the affected tests and then all of them.
    ///
    /// It returns what the first run took, or `None` if the code does not compile.
    pub(crate) fn compare(&mut self, bench: &Bench, step: &str) -> Option<Duration> {
        let affected = run(bench, "--affected")?;
        let full = run_all(bench);
        let mut verdict = "pass";
        if affected.failed != full.failed {
            verdict = "FAIL (verdicts)";
            let differing = affected.failed.symmetric_difference(&full.failed);
            println!("only one run failed {:?}", Vec::from_iter(differing));
        } else if !self.has_steady_counts_of(&full, &affected, bench) {
            verdict = "FAIL (counts)";
        }
        let (rerun, all, failed) = (affected.tests.len(), full.tests.len(), full.failed.len());
        let reason = affected.reason;
        println!("{verdict} {step}: reran {rerun} of {all}, and {failed} failed{reason}");

        self.steps += 1;
        self.wrong += usize::from(verdict != "pass");
        self.with_failures += usize::from(failed > 0);
        self.rerun_tests += rerun;
        self.all_tests += all;
        for (name, time) in &full.tests {
            self.all_time += time;
            if affected.tests.contains_key(name) {
                self.rerun_time += time;
            }
        }
        Some(affected.time)
    }

    /// Whether a run has every count of a full run, less those that vary between full runs.
    fn has_steady_counts_of(&mut self, full: &Outcome, affected: &Outcome, bench: &Bench) -> bool {
        let differing = affected.counts.differences(&full.counts);
        for _ in 0..REPEATS {
            if !differing.is_subset(&self.unsteady) {
                let varying = run_all(bench).counts.differences(&full.counts);
                self.unsteady.extend(varying);
            }
        }
        for place in differing.difference(&self.unsteady) {
            println!("the counts differ at {place:?}");
        }
        differing.is_subset(&self.unsteady)
    }

    pub(crate) fn print(&self) {
        println!(
            "{} steps, {} wrong; {} broke a test, and the counts of {} lines and functions vary between full runs",
            self.steps,
            self.wrong,
            self.with_failures,
            self.unsteady.len()
        );
        let tests = 100.0 * self.rerun_tests as f64 / self.all_tests as f64;
        let time = 100.0 * self.rerun_time / self.all_time;
        println!("reran {tests:.0}% of the tests, and {time:.0}% of their time");
    }
}
