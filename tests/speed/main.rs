//! The benchmark: `cargo bench --bench speed -- [scale | tests | snapshots | branch | differential[=SEEDS] | FOLDER...]`.
//!
//! `edits=COUNT:FOLDER` and `replay=COUNT:FOLDER` check `--affected` on a real crate.
//!
//! It also times cargo-llvm-cov, cargo-insta and cargo-nextest where they are installed.

#![expect(clippy::print_stdout, reason = "the figures are its result")]

mod affected;
mod affected_costs;
mod against_full_run;
mod branch;
mod differential;
mod generated;
mod line_counts;
mod random_code;
mod random_crate;
mod random_edit;
mod targets;
mod timing;

use std::process::ExitCode;

use timing::{Bench, Cost, build_programs, is_installed};

const SNAPSHOTS: usize = 5_000;
const SNAPSHOTS_IN_A_FILE: usize = 100;

fn main() -> ExitCode {
    let mut wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with("--"))
        .collect();
    if wanted.is_empty() {
        wanted = ["scale", "tests", "snapshots", "branch"]
            .map(String::from)
            .to_vec();
        if is_installed("llvm-cov") {
            wanted.push("differential".to_owned());
        }
    }
    let programs = build_programs();
    let mut exit = ExitCode::SUCCESS;
    for name in wanted {
        let temporary = tempfile::tempdir().unwrap();
        let bench_in = |folder: &str| Bench::new(temporary.path().join(folder), &programs);
        if let Some(seeds) = differential::seeds_of(&name) {
            if !differential::all_agree(seeds, &programs) {
                exit = ExitCode::FAILURE;
            }
            continue;
        }
        if let Some((count, folder)) = affected::count_and_folder(&name, "edits") {
            if !affected::random_edits(&bench_in("copy"), folder, count) {
                exit = ExitCode::FAILURE;
            }
            continue;
        }
        if let Some((count, folder)) = affected::count_and_folder(&name, "replay") {
            if !affected::replay(&bench_in("clone"), folder, count) {
                exit = ExitCode::FAILURE;
            }
            continue;
        }
        match name.as_str() {
            "scale" => scale(&bench_in("small"), &bench_in("large")),
            "tests" => {
                let small = [many_tests(&bench_in("small"), 2_000, 1)];
                let spread = [many_tests(&bench_in("spread"), 20_000, 10)];
                let large = [many_tests(&bench_in("large"), 20_000, 1)];
                targets::check_growth("the binaries", &small, &spread);
                targets::check_growth("the tests in a binary", &small, &large);
            }
            "snapshots" => {
                many_snapshots(&bench_in("snapshots"));
                let small = long_file_of_snapshots(&bench_in("small"), SNAPSHOTS / 10);
                let large = long_file_of_snapshots(&bench_in("large"), SNAPSHOTS);
                targets::check_growth("the assertions in a file", &small, &large);
            }
            "branch" => branch::changed_branch(&bench_in("branch")),
            folder => existing_crate(&Bench::new(folder.into(), &programs)),
        }
    }
    exit
}

/// Times two workspaces, of which one is ten times as large, and checks the targets.
fn scale(small: &Bench, large: &Bench) {
    let small_costs = large_workspace(small, 10);
    peer_in_workspace(small);
    let large_costs = large_workspace(large, 100);
    let peers_cold_run = peer_in_workspace(large);
    targets::check_growth("the lines", &small_costs, &large_costs);
    targets::check_cold_run(&large_costs[0], peers_cold_run.as_ref());
}

/// Times measuring and reporting in a workspace of so many crates. The first cost is that of the cold run.
fn large_workspace(bench: &Bench, crates: usize) -> [Cost; 6] {
    let lines = generated::workspace(&bench.folder, crates);
    let tests = crates * generated::TESTS_IN_A_CRATE;
    println!("\n{crates} crates, {lines} lines, {tests} tests");
    [
        bench.once("cargo-cov --lib --lcov=lcov.info"),
        bench.median("cargo-cov --lib --lcov=lcov.info"),
        bench.median("cargo-cov report --lcov=lcov.info"),
        bench.median("cargo-cov report --html"),
        bench.once("cargo-cov --lib --per-test"),
        bench.median("cargo-cov --lib --affected"),
    ]
}

/// Times cargo-llvm-cov, and returns the cost of its cold run, which writes a report as ours does.
fn peer_in_workspace(bench: &Bench) -> Option<Cost> {
    if !is_installed("llvm-cov") {
        return None;
    }
    let cold = bench.once("cargo llvm-cov --lib --lcov --output-path lcov.info");
    bench.median("cargo llvm-cov report --lcov --output-path lcov.info");
    Some(cold)
}

/// Times running each of many small tests in a process of its own.
fn many_tests(bench: &Bench, tests: usize, crates: usize) -> Cost {
    generated::tests(&bench.folder, tests, crates);
    println!("\n{tests} tests, {} in a binary", tests / crates);
    bench.prepare("cargo-cov --lib", 0);
    bench.once("cargo-cov --lib --isolate test")
}

/// Times listing and accepting many snapshots, and then a run in which they all match.
fn many_snapshots(bench: &Bench) {
    println!("\n{SNAPSHOTS} snapshots, a fifth of them inline");
    make_snapshots_pending(bench);
    bench.median("cargo-snap list");
    if is_installed("insta") {
        bench.median("cargo-insta pending-snapshots");
        bench.once("cargo-insta accept");
        make_snapshots_pending(bench);
    }
    bench.once("cargo-snap accept");
    bench.prepare("cargo test --lib", 0);
    bench.median("cargo test --lib");
    bench.median("cargo-snap --lib");
}

fn make_snapshots_pending(bench: &Bench) {
    generated::snapshots(&bench.folder, SNAPSHOTS, SNAPSHOTS_IN_A_FILE);
    bench.prepare("cargo-snap --lib", 1);
}

/// Times the commands that look for each assertion, with all assertions in one file.
fn long_file_of_snapshots(bench: &Bench, count: usize) -> [Cost; 2] {
    println!("\n{count} snapshots in one file");
    generated::snapshots(&bench.folder, count, count);
    bench.prepare("cargo-snap --lib", 1);
    let accept = bench.once("cargo-snap accept");
    bench.prepare("cargo-snap --lib", 0);
    [accept, bench.median("cargo-snap prune --dry-run")]
}

/// Times every kind of run in a real crate. Its tests must pass, also when each has a process of its own.
fn existing_crate(bench: &Bench) {
    println!("\n{}", bench.folder.display());
    let mut lines = vec![
        "cargo test --tests",
        "cargo-snap --tests",
        "cargo-cov --tests",
        "cargo-cov report --html",
        "cargo-cov --tests --isolate test",
        "cargo-cov --tests --effects",
        "cargo-cov --tests --per-test",
        "cargo-cov --tests --affected",
    ];
    let has_nextest = is_installed("nextest");
    if has_nextest {
        lines.push("cargo nextest run");
    }
    if is_installed("llvm-cov") {
        lines.extend(["cargo llvm-cov --tests", "cargo llvm-cov report --html"]);
        if has_nextest {
            lines.push("cargo llvm-cov nextest --no-clean");
        }
    }
    for line in lines {
        bench.prepare(line, 0);
        bench.median(line);
    }
    affected_costs::check_reads(bench);
}
