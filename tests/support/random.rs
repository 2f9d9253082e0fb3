//! Runs property tests repeatably.

use proptest::test_runner::{Config, RngSeed, TestRunner};

/// A test fails once it has rejected this many cases for each case that it was asked to run.
const REJECTS_PER_CASE: u32 = 40;

/// Returns a runner that draws the same cases every time, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` is set.
pub(crate) fn seeded(default_cases: u32) -> TestRunner {
    let cases = number_from_env("PROPTEST_CASES").unwrap_or(default_cases);
    let seed = number_from_env("PROPTEST_RNG_SEED").unwrap_or(1);
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(seed.into()),
        max_global_rejects: cases.saturating_mul(REJECTS_PER_CASE),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    })
}

fn number_from_env(name: &str) -> Option<u32> {
    std::env::var(name).ok()?.parse().ok()
}
