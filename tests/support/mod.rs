//! A project on disk, and what the commands did to it.

mod project;
mod ran;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(crate) use project::Project;
pub(crate) use ran::Ran;

pub(crate) fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../fixtures")
        .join(path)
}

/// The same cases on every run, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` asks for others.
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::TestRunner {
    let number = |name| {
        std::env::var(name)
            .ok()
            .and_then(|text| text.parse::<u32>().ok())
    };
    proptest::test_runner::TestRunner::new(proptest::test_runner::Config {
        cases: number("PROPTEST_CASES").unwrap_or(cases),
        rng_seed: proptest::test_runner::RngSeed::Fixed(
            number("PROPTEST_RNG_SEED").unwrap_or(1).into(),
        ),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Default::default()
    })
}

/// The deadline only keeps a fault from hanging the run.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "it never came true that {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The first of these programs that is installed. CI must have one.
#[expect(
    clippy::print_stderr,
    reason = "libtest has no other way to say that a test did not run"
)]
pub(crate) fn installed(programs: &[&'static str]) -> Option<&'static str> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = programs
        .iter()
        .copied()
        .find(|program| std::env::split_paths(&path).any(|folder| folder.join(program).is_file()));
    if found.is_none() {
        assert!(
            std::env::var_os("CI").is_none(),
            "{} is not installed",
            programs[0]
        );
        eprintln!("skipped: {} is not installed", programs[0]);
    }
    found
}

pub(crate) fn signal(name: &str, process: u32) {
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -{name} {process}")])
            .status()
            .unwrap()
            .success()
    );
}

/// A process that has ended may wait a moment for its parent to notice.
pub(crate) fn is_running(process: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/stat"))
        .is_ok_and(|stat| !stat.contains(") Z "))
}
