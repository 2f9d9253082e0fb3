//! `cargo cov audit` finds the tests and the coverage that cannot be relied on.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::Project;

/// The test `flaky` passes only while there is no folder `out`, and the test `idle` checks nothing.
const LIBRARY: &str = r#"pub fn first_time() -> bool {
    if std::fs::create_dir("out").is_ok() {
        return true;
    }
    false
}
pub fn unchecked() {}
#[test] fn flaky() { assert!(first_time()) }
#[test] fn idle() { unchecked() }"#;

/// What an audit of [`LIBRARY`] with two runs found.
static FINDINGS: LazyLock<Value> = LazyLock::new(|| {
    let ran = Project::new(LIBRARY)
        .cov("audit --repeat 2 --json")
        .exits(1);
    serde_json::from_str(&ran.stdout).unwrap()
});

#[test]
fn a_flaky_test_is_found() {
    assert_eq!(
        FINDINGS["flaky"],
        json!([{ "binary": "demo", "name": "flaky", "passes": 1 }])
    );
}

#[test]
fn a_test_without_an_assertion_is_found() {
    assert_eq!(
        FINDINGS["assertion_free"],
        json!([{ "binary": "demo", "name": "idle" }])
    );
}

#[test]
fn lines_that_only_some_runs_cover_are_found() {
    assert_eq!(FINDINGS["varying_lines"][0]["lines"], json!([3, 4, 5]));
}

#[test]
fn lines_that_only_tests_without_an_assertion_cover_are_found() {
    assert_eq!(FINDINGS["unchecked_lines"][0]["lines"], json!([7]));
}

#[test]
fn a_test_that_never_passes_is_a_failure() {
    let project = Project::new(LIBRARY);
    project.write("out/exists", "");
    project
        .cov("audit --repeat 1")
        .exits(100)
        .says("Tests that never passed: 1\n  demo flaky");
}
