//! Runs that leave out tests or members say so.

use crate::support::{Project, installed};

const LIBRARY: &str = "pub fn a() {}
pub fn b() {}
#[test] fn without_b() { a() }
#[test] fn second() { b() }
#[test] fn third() { b() }
";

const PARTIAL: &str = "the run is partial: 2 of 3 tests were filtered out";

fn configured(keys: &str) -> Project {
    let project = Project::new(LIBRARY);
    project.append("Cargo.toml", &format!("[workspace.metadata.cov]\n{keys}\n"));
    project
}

#[test]
fn a_folder_that_was_taken_for_a_filter_is_pointed_out() {
    Project::new(LIBRARY)
        .cov("--html out")
        .exits(0)
        .says(PARTIAL)
        .says("--html=out");
}

#[test]
fn later_reports_say_how_many_tests_were_filtered_out() {
    let project = Project::new(LIBRARY);
    project.cov("second --save=out/run.cov").exits(0);
    project.cov("report").exits(0).says(PARTIAL);
    project
        .cov("report out/run.cov --markdown=out/a.md --html=out/html")
        .exits(0)
        .says(PARTIAL);
    assert!(project.read("out/a.md").contains("2 of 3 tests"));
    assert!(project.read("out/html/index.html").contains(PARTIAL));
}

#[test]
fn merged_runs_are_partial_until_they_have_every_test() {
    let project = Project::new(LIBRARY);
    project.cov("second --save=out/1.cov").exits(0);
    project.cov("--save=out/2.cov -- --skip second").exits(0);
    project.cov("report out/1.cov out/1.cov").says(PARTIAL);
    let whole = project.cov("report out/1.cov out/2.cov");
    whole.exits(0).omits("partial");
}

#[test]
fn a_filter_that_matches_nothing_replaces_nothing() {
    let project = Project::new(LIBRARY);
    project.cov("--per-test --lcov=out/lcov.info").exits(0);
    let whole = project.read("out/lcov.info");
    project.cov("typo --per-test --lcov=out/lcov.info").exits(4);
    assert_eq!(project.read("out/lcov.info"), whole);
    assert_eq!(project.cov("report --lcov").exits(0).stdout, whole);
    project.cov("who src/lib.rs:1").exits(0).says("without_b");
}

#[test]
fn a_filter_of_nextest_that_matches_nothing_keeps_the_last_run() {
    if installed(&["cargo-nextest"]).is_none() {
        return;
    }
    let project = Project::new(LIBRARY);
    project.cov("").exits(0);
    project.cov("nextest typo").exits(4).omits("coverage:");
    project.cov("report").exits(0).says("(2/2 lines)");
}

#[test]
fn a_flag_keeps_the_configured_gates_on_for_a_partial_run() {
    let project = configured("fail-under.lines = 100");
    project.cov("second").exits(0).says("--gate-partial");
    project.cov("report --gate-partial").exits(1);
}

#[test]
fn a_key_keeps_the_configured_gates_on_for_a_partial_run() {
    configured("fail-under.lines = 100\ngate-partial = true")
        .cov("-- --skip without_b")
        .exits(1)
        .omits("skipped");
}

#[test]
fn one_filtered_saved_run_is_still_gated() {
    let project = configured("fail-under.lines = 100");
    project.cov("second --save=out/run.cov").exits(0);
    project.cov("report out/run.cov").exits(1);
}

#[test]
fn only_an_exclude_that_matches_no_file_is_warned_of() {
    let project = configured("exclude = ['src/gen/**', 'src/unused*.rs']");
    project.write("src/unused.rs", "fn f() {}");
    project
        .cov("")
        .exits(0)
        .says("`src/gen/**` in the `exclude` key of Cargo.toml matches no file")
        .omits("`src/unused*.rs`");
}

#[test]
fn the_note_on_doctests_needs_a_doctest() {
    let project = Project::new(LIBRARY);
    project.cov("").exits(0).omits("doctests are not run");
    project.append(
        "src/lib.rs",
        "/// ```\n/// demo::c();\n/// ```\npub fn c() {}",
    );
    project.cov("").exits(0).says("add --doctests");
}

#[cfg(target_os = "linux")]
#[test]
fn recorded_effects_are_counted() {
    Project::new("#[test] fn t() { std::fs::create_dir(\"out\").unwrap() }")
        .cov("--effects")
        .exits(0)
        .says("recorded 1 effect of 1 test; `--reporter json`");
}
