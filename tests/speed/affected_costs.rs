//! Times what `--affected` adds to a run: observing reads, and choosing the tests.

use std::fs;
use std::time::Duration;

use crate::targets::{check_ratio, check_time};
use crate::timing::Bench;

const MAX_READS_RATIO: f64 = 1.1;
const MAX_CHOOSING_TIME: Duration = Duration::from_millis(300);

const BUILD: &str = "cargo-cov --workspace --tests -- --list";
/// Cargo's check of the build and the listing of the tests, which any run needs.
const PLAIN_LIST: &str = "cargo test --workspace --tests -- --list";
const DRY_RUN: &str = "cargo-cov --workspace --tests --affected --dry-run";

/// Compares a first run with `--affected` and one with `--per-test`, which observes no reads.
pub(crate) fn check_reads(bench: &Bench) {
    println!("\nEvery test, without and with its reads observed");
    let remove_index = || _ = fs::remove_file(bench.folder.join("target/cov/index"));
    let unobserved = bench.median_after(remove_index, "cargo-cov --tests --per-test");
    let observed = bench.median_after(remove_index, "cargo-cov --tests --affected");
    check_ratio(&observed, &unobserved, MAX_READS_RATIO);
}

/// Times choosing at a commit, with an index that was recorded at another.
///
/// The first dry run also makes the fingerprints of each program that was rebuilt.
pub(crate) fn check_choosing(bench: &Bench, commit: &str) {
    println!("\nChoosing at {commit}");
    bench.prepare(&format!("git checkout --quiet --force {commit}"), 0);
    bench.prepare(BUILD, 0);
    bench.prepare(PLAIN_LIST, 0);
    let listing = bench.median(PLAIN_LIST).time;
    let choosing = bench.once(DRY_RUN).time.saturating_sub(listing);
    bench.median(DRY_RUN);
    check_time("choosing after a build", choosing, MAX_CHOOSING_TIME);
}
