//! States whether the measured times meet the project's targets.

use std::time::Duration;

use crate::timing::Cost;

/// Ten times the size may cost this many times as much.
const MAX_GROWTH: f64 = 12.0;
/// A cold run may take this share of cargo-llvm-cov's time.
const MAX_COLD_RATIO: f64 = 1.05;

/// Compares the costs of the same commands in two projects, of which `large` has ten times `what`.
pub(crate) fn check_growth(what: &str, small: &[Cost], large: &[Cost]) {
    println!("\nTen times {what}");
    for (small, large) in small.iter().zip(large) {
        check_ratio(large, small, MAX_GROWTH);
    }
}

/// Compares our cold run with cargo-llvm-cov's, if that is installed.
pub(crate) fn check_cold_run(ours: &Cost, theirs: Option<&Cost>) {
    println!("\nThe large cold run against cargo-llvm-cov's");
    match theirs {
        Some(theirs) => check_ratio(ours, theirs, MAX_COLD_RATIO),
        None => println!("not checked: cargo-llvm-cov is not installed"),
    }
}

/// Prints whether a cost is at most `limit` times another.
pub(crate) fn check_ratio(cost: &Cost, base: &Cost, limit: f64) {
    let ratio = cost.time.div_duration_f64(base.time);
    let verdict = if ratio <= limit { "pass" } else { "miss" };
    println!(
        "{verdict} {ratio:>6.2} times, at most {limit}  {}",
        cost.line
    );
}

/// Prints whether a time is under its limit.
pub(crate) fn check_time(what: &str, time: Duration, limit: Duration) {
    let verdict = if time < limit { "pass" } else { "miss" };
    println!("{verdict} {time:>9.1?}, under {limit:?}  {what}");
}
