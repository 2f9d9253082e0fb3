//! `cargo bench --bench speed -- [scale | tests | snapshots | FOLDER...]`. The peers are timed where they are installed.

#![expect(clippy::print_stdout, reason = "the figures are its result")]

mod generated;
mod timing;

use std::path::{Path, PathBuf};

use timing::{Bench, is_installed};

fn main() {
    let mut wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with("--"))
        .collect();
    if wanted.is_empty() {
        wanted = ["scale", "tests", "snapshots"].map(String::from).to_vec();
    }
    let programs = timing::build_programs();
    for name in wanted {
        let temporary = tempfile::tempdir().unwrap();
        let bench = |folder: PathBuf| Bench {
            folder,
            programs: programs.clone(),
        };
        match name.as_str() {
            "scale" => [10, 100].into_iter().for_each(|crates| {
                scale(&bench(temporary.path().join(crates.to_string())), crates)
            }),
            "tests" => [(2_000, 1), (20_000, 10), (20_000, 1)]
                .into_iter()
                .for_each(|(tests, crates)| {
                    many_tests(
                        &bench(temporary.path().join(format!("{tests}-{crates}"))),
                        tests,
                        crates,
                    );
                }),
            "snapshots" => snapshots(&bench(temporary.path().to_owned())),
            folder => published(&bench(Path::new(folder).to_owned())),
        }
    }
}

fn scale(bench: &Bench, crates: usize) {
    let lines = generated::workspace(&bench.folder, crates);
    println!(
        "\n{crates} crates, {lines} lines, {} tests",
        crates * generated::TESTS_IN_A_CRATE
    );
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

fn many_tests(bench: &Bench, tests: usize, crates: usize) {
    generated::tests(&bench.folder, tests, crates);
    println!("\n{tests} tests, {} in a binary", tests / crates);
    bench.prepare("cargo-cov --lib", 0);
    bench.once("cargo-cov --lib --isolate test");
}

fn snapshots(bench: &Bench) {
    println!("\n5000 snapshots, a fifth of them inline");
    let peer = is_installed("insta");
    let pend = || {
        generated::snapshots(&bench.folder, 5_000);
        bench.prepare("cargo-snap --lib", 1);
    };
    pend();
    bench.median("cargo-snap list");
    if peer {
        bench.median("cargo-insta pending-snapshots");
        bench.once("cargo-insta accept");
        pend();
    }
    bench.once("cargo-snap accept");
    bench.prepare("cargo test --lib", 0);
    bench.median("cargo test --lib");
    bench.median("cargo-snap --lib");
}

/// A crate whose tests pass, also with a process each.
fn published(bench: &Bench) {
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
    lines.extend(is_installed("nextest").then_some("cargo nextest run"));
    if is_installed("llvm-cov") {
        lines.extend(["cargo llvm-cov --tests", "cargo llvm-cov report --html"]);
        lines.extend(is_installed("nextest").then_some("cargo llvm-cov nextest --no-clean"));
    }
    for line in lines {
        bench.prepare(line, 0);
        bench.median(line);
    }
}
