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

/// Only `leans` checks nothing but what its helper unwraps, and `compiles` is not meant to check.
const HELPERS: &str = r#"#[cfg(test)] fn number() -> u32 { "1".parse().unwrap() }
#[test] fn leans() { number(); }
#[test] fn asserts() { assert_eq!(number(), 1) }
#[test] fn unwraps() { number().checked_add(1).unwrap(); }
// cov:compile-only
#[test] fn compiles() {}"#;

#[test]
fn a_test_that_leans_on_the_unwrap_of_a_helper_is_listed_and_fails_nothing() {
    let ran = Project::new(HELPERS)
        .cov("audit --repeat 1 --json")
        .exits(0);
    let findings: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        findings["helper_unwrap_only"],
        json!([{ "binary": "demo", "name": "leans" }])
    );
}

#[test]
fn a_comment_exempts_a_test_that_only_has_to_compile() {
    Project::new(HELPERS).cov("--require-assertion").exits(0);
}
