//! Checks `--affected` against a full run on real crates: after random edits, and after each of
//! their commits.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;

use crate::random_edit::Edit;
use crate::timing::Bench;

const RUN: &str = "cargo-cov --tests --timeout 20s --reporter json --lcov=target/check.info";
const BUILD_FAILED: i32 = 101;

/// One edit in so many may compile before the check gives up.
const ATTEMPTS_PER_EDIT: usize = 20;

/// Reads an argument such as `edits=100:FOLDER`.
pub(crate) fn count_and_folder<'a>(argument: &'a str, part: &str) -> Option<(usize, &'a Path)> {
    let rest = argument.strip_prefix(part)?.strip_prefix('=')?;
    let (count, folder) = rest.split_once(':').expect("the form is COUNT:FOLDER");
    Some((count.parse().expect("a count is a number"), folder.as_ref()))
}

/// What one run gave.
struct Outcome {
    failed: BTreeSet<String>,
    lcov: String,
    tests: usize,
    /// The sum of the tests' own times, in seconds.
    test_time: f64,
    time: Duration,
}

/// Sums over the steps that were compared.
#[derive(Default)]
struct Totals {
    steps: usize,
    wrong: usize,
    with_failures: usize,
    /// The steps at which two full runs had different counts, so that only verdicts were compared.
    unsteady: usize,
    rerun_tests: usize,
    all_tests: usize,
    rerun_time: f64,
    all_time: f64,
    affected_time: Duration,
}

/// Makes seeded random edits in a copy of a crate. It returns whether every run was right.
pub(crate) fn random_edits(bench: &Bench, original: &Path, count: usize) -> bool {
    println!("\nRandom edits of {}", original.display());
    let files = copy_sources(original, &bench.folder);
    run(bench, "--affected").expect("the crate builds");
    let mut totals = Totals::default();
    for seed in 1..=count * ATTEMPTS_PER_EDIT {
        let Some(edit) = Edit::random(&mut Rng::with_seed(seed as u64), &files) else {
            continue;
        };
        // So each run sees one edit taken back, and another made.
        fs::write(&edit.path, &edit.after).unwrap();
        let path = edit.path.strip_prefix(&bench.folder).unwrap().display();
        totals.compare(bench, &format!("seed {seed}, {} in {path}", edit.kind));
        fs::write(&edit.path, &edit.before).unwrap();
        if totals.steps == count {
            break;
        }
    }
    totals.print();
    totals.wrong == 0 && totals.steps == count
}

/// Replays the last commits of a repository in a clone. It returns whether every run was right.
pub(crate) fn replay(bench: &Bench, repository: &Path, count: usize) -> bool {
    println!("\nThe last commits of {}", repository.display());
    fs::create_dir_all(&bench.folder).unwrap();
    let mut clone = bench.command("git clone --quiet");
    let repository = fs::canonicalize(repository).unwrap();
    assert!(clone.arg(repository).arg(".").status().unwrap().success());
    let list = format!(
        "git rev-list --first-parent --reverse -n {} HEAD",
        count + 1
    );
    let commits = bench.command(&list).stdout(Stdio::piped()).output();
    let commits = String::from_utf8(commits.unwrap().stdout).unwrap();

    let mut totals = Totals::default();
    let mut plain_time = Duration::ZERO;
    for (number, commit) in commits.lines().enumerate() {
        bench.prepare(&format!("git checkout --quiet --force {commit}"), 0);
        let began = Instant::now();
        let mut plain = bench.command("cargo test --tests --no-fail-fast");
        plain.status().unwrap();
        let time = began.elapsed();
        if number == 0 {
            run(bench, "--affected").expect("the first commit builds");
        } else if totals.compare(bench, &commit[..10]) {
            plain_time += time;
        }
    }
    totals.print();
    println!("{:>9.1} s  cargo test --tests", plain_time.as_secs_f64());
    totals.wrong == 0 && totals.steps > 0
}

/// Copies a crate without its builds and its history, and returns the copies.
fn copy_sources(from: &Path, to: &Path) -> Vec<std::path::PathBuf> {
    let walk = walkdir::WalkDir::new(from).sort_by_file_name().into_iter();
    let mut copies = Vec::new();
    for entry in walk.filter_entry(|it| it.file_name() != "target" && it.file_name() != ".git") {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            let copy = to.join(entry.path().strip_prefix(from).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(entry.path(), &copy).unwrap();
            copies.push(copy);
        }
    }
    copies
}

/// It is `None` if the code does not compile.
fn run(bench: &Bench, flags: &str) -> Option<Outcome> {
    let report = bench.folder.join("target/check.info");
    _ = fs::remove_file(&report);
    let began = Instant::now();
    let mut command = bench.command(&format!("{RUN} {flags}"));
    let output = command.stdout(Stdio::piped()).output().unwrap();
    if output.status.code() == Some(BUILD_FAILED) {
        return None;
    }
    let mut outcome = Outcome {
        time: began.elapsed(),
        failed: BTreeSet::new(),
        lcov: fs::read_to_string(report).expect("the run writes a report"),
        tests: 0,
        test_time: 0.0,
    };
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        if event["event"] != "test-finished" || event["status"] == "ignored" {
            continue;
        }
        outcome.tests += 1;
        outcome.test_time += event["duration"].as_f64().expect("a test has a time");
        if event["status"] != "passed" {
            let name = format!("{} {}", event["binary"], event["name"]);
            outcome.failed.insert(name);
        }
    }
    Some(outcome)
}

impl Totals {
    /// Runs the affected tests and then all of them. It returns whether the code compiled.
    fn compare(&mut self, bench: &Bench, step: &str) -> bool {
        let Some(affected) = run(bench, "--affected") else {
            return false;
        };
        let run_all = || run(bench, "--isolate test").expect("it has just been built");
        let full = run_all();
        let mut verdict = "pass";
        if affected.failed != full.failed {
            verdict = "FAIL (verdicts)";
        } else if affected.lcov != full.lcov {
            if run_all().lcov == full.lcov {
                verdict = "FAIL (counts)";
            } else {
                self.unsteady += 1;
            }
        }
        let (rerun, all, failed) = (affected.tests, full.tests, full.failed.len());
        println!("{verdict} {step}: reran {rerun} of {all}, and {failed} failed");

        self.steps += 1;
        self.wrong += usize::from(verdict != "pass");
        self.with_failures += usize::from(failed > 0);
        self.rerun_tests += rerun;
        self.all_tests += all;
        self.rerun_time += affected.test_time;
        self.all_time += full.test_time;
        self.affected_time += affected.time;
        true
    }

    fn print(&self) {
        println!(
            "{} steps, {} wrong; {} broke a test, and at {} the counts vary between full runs",
            self.steps, self.wrong, self.with_failures, self.unsteady
        );
        let tests = 100.0 * self.rerun_tests as f64 / self.all_tests as f64;
        let time = 100.0 * self.rerun_time / self.all_time;
        println!("reran {tests:.0}% of the tests, and {time:.0}% of their time");
        let seconds = self.affected_time.as_secs_f64();
        println!("{seconds:>9.1} s  cargo cov --tests --affected");
    }
}
