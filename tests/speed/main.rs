//! The benchmark: `cargo bench --bench speed -- [scale | tests | snapshots | FOLDER...]`.
//!
//! It also times cargo-llvm-cov, cargo-insta and cargo-nextest where they are installed.

#![expect(clippy::print_stdout, reason = "the figures are its result")]

mod generated;
mod timing;

use timing::{Bench, build_programs, is_installed};

const SNAPSHOTS: usize = 5_000;

fn main() {
    let mut wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with("--"))
        .collect();
    if wanted.is_empty() {
        wanted = ["scale", "tests", "snapshots"].map(String::from).to_vec();
    }
    let programs = build_programs();
    for name in wanted {
        let temporary = tempfile::tempdir().unwrap();
        let bench_in = |folder: &str| Bench::new(temporary.path().join(folder), &programs);
        match name.as_str() {
            "scale" => {
                for crates in [10, 100] {
                    large_workspace(&bench_in(&crates.to_string()), crates);
                }
            }
            "tests" => {
                for (tests, crates) in [(2_000, 1), (20_000, 10), (20_000, 1)] {
                    many_tests(&bench_in(&format!("{tests}-{crates}")), tests, crates);
                }
            }
            "snapshots" => many_snapshots(&bench_in("snapshots")),
            folder => existing_crate(&Bench::new(folder.into(), &programs)),
        }
    }
}

/// Times measuring and reporting in a workspace of so many crates.
fn large_workspace(bench: &Bench, crates: usize) {
    let lines = generated::workspace(&bench.folder, crates);
    let tests = crates * generated::TESTS_IN_A_CRATE;
    println!("\n{crates} crates, {lines} lines, {tests} tests");
    bench.once("cargo-cov --lib --lcov=lcov.info");
    bench.median("cargo-cov --lib --lcov=lcov.info");
    bench.median("cargo-cov report --lcov=lcov.info");
    bench.median("cargo-cov report --html");
    bench.once("cargo-cov --lib --per-test");
    bench.median("cargo-cov --lib --affected");
    if is_installed("llvm-cov") {
        bench.once("cargo llvm-cov --lib --no-report");
        bench.median("cargo llvm-cov report --lcov --output-path lcov.info");
    }
}

/// Times running each of many small tests in a process of its own.
fn many_tests(bench: &Bench, tests: usize, crates: usize) {
    generated::tests(&bench.folder, tests, crates);
    println!("\n{tests} tests, {} in a binary", tests / crates);
    bench.prepare("cargo-cov --lib", 0);
    bench.once("cargo-cov --lib --isolate test");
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
    generated::snapshots(&bench.folder, SNAPSHOTS);
    bench.prepare("cargo-snap --lib", 1);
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
}
