//! What the unit tests share.

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

/// Makes a property test try the same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A path in the repository's `fixtures` folder.
pub(crate) fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../fixtures")
        .join(path)
}

/// The number of each line that ends in `// runs N`, with that count.
pub(crate) fn stated_counts(source: &str) -> Vec<(u32, u64)> {
    let mut counts = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        if let Some((_, count)) = text.split_once("// runs ")
            && let Ok(count) = count.parse()
        {
            counts.push((line, count));
        }
    }
    counts
}
