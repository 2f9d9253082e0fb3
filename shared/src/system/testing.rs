//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub(crate) fn fixture(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../fixtures")
        .join(path)
}

/// The lines that end in `// runs N`, with those counts.
pub(crate) fn stated_counts(source: &str) -> Vec<(u32, u64)> {
    (1..)
        .zip(source.lines())
        .filter_map(|(line, text)| Some((line, text.split_once("// runs ")?.1.parse().ok()?)))
        .collect()
}
