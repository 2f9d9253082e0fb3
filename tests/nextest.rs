//! Both commands with the real cargo-nextest as their test runner.

use crate::support::{Project, changed_receipts, installed};

fn nextest_is_missing() -> bool {
    installed(&["cargo-nextest"]).is_none()
}

#[test]
fn cov_gives_nextest_its_own_arguments_and_our_build() {
    if nextest_is_missing() {
        return;
    }
    // Three tests call `f`. The filter leaves out one of them, and `--lib` another.
    let project = Project::new(
        "pub fn f() {} // runs 1\n#[test] fn chosen() { f() }\n#[test] fn other() { f() }",
    );
    project.write("tests/outside.rs", "#[test] fn chosen() { demo::f() }");
    project.write(".config/nextest.toml", "[profile.ci]\nfail-fast = false\n");
    let ran = project
        .cov("nextest --profile ci --lcov --lib -E 'test(chosen)'")
        .exits(0)
        .says("nextest profile: ci");
    project.assert_stated_counts(&ran);
}

#[test]
fn cov_reports_a_run_in_which_nextest_saw_a_failure() {
    if nextest_is_missing() {
        return;
    }
    let project = Project::new("pub fn f() {} // runs 1\n#[test] fn t() { f(); panic!() }");
    project.assert_stated_counts(&project.cov("nextest --lcov").exits(100));
}

#[test]
fn snap_collects_the_mismatches_that_nextest_ran_into() {
    if nextest_is_missing() {
        return;
    }
    let project = changed_receipts();
    project
        .snap("--test-runner nextest --lib")
        .exits(1)
        .says("Nextest run ID")
        .says("+ 0.05 GBP")
        .says("3 snapshots did not match");
    project.snap("accept").exits(0).says("Accepted 3 snapshots");
}

#[test]
fn snap_tells_a_failure_under_nextest_from_a_mismatch() {
    if nextest_is_missing() {
        return;
    }
    let project = Project::new("#[test] fn t() { panic!() }");
    project
        .snap("--test-runner nextest --lib")
        .exits(100)
        .says("Nextest run ID");
}

#[test]
fn snap_runs_the_doctests_that_nextest_leaves_out() {
    if nextest_is_missing() {
        return;
    }
    let project = Project::new("/// ```\n/// panic!();\n/// ```\npub fn f() {}\n#[test] fn t() {}");
    project
        .snap("--test-runner nextest")
        .exits(100)
        .says("running the doctests, which nextest leaves out");
}

#[test]
fn snap_refuses_the_options_of_its_own_harness_under_nextest() {
    if nextest_is_missing() {
        return;
    }
    Project::new("#[test] fn t() {}")
        .snap("--test-runner nextest --lib --isolate test")
        .exits(2)
        .says("no effect under nextest");
}

#[test]
fn what_nextest_prints_stays_out_of_a_format_on_stdout() {
    if nextest_is_missing() {
        return;
    }
    let project = Project::new("pub fn f() {}\n#[test] fn t() { f(); println!(\"noise\") }");
    let ran = project.cov("nextest --lcov --no-capture").exits(0);
    assert!(ran.stdout.starts_with("SF:"));
    assert!(ran.stderr.contains("noise"));
}
