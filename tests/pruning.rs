//! Pruning deletes only the snapshots that are proven unused.

use crate::support::Project;

const USED: &str = "src/snapshots/demo__used.snap";
const ELSEWHERE: &str = "src/snapshots/demo__elsewhere.snap";
const REMOVED: &str = "src/snapshots/demo__removed.snap";

/// Returns a project with three snapshots: of a test that runs, of one for another platform, and of one that is gone.
fn project_with_an_unused_snapshot() -> Project {
    let project = Project::with_insta(
        "#[test] fn used() { insta::assert_snapshot!(1); }
         #[cfg(target_os = \"redox\")] #[test] fn elsewhere() { insta::assert_snapshot!(2); }",
    );
    for (path, value) in [(USED, 1), (ELSEWHERE, 2), (REMOVED, 3)] {
        let text = format!("---\nsource: src/lib.rs\nexpression: \"{value}\"\n---\n{value}\n");
        project.write(path, text);
    }
    project
}

/// Checks the exit code and message of a command that must change no file.
#[track_caller]
fn check_deletes_nothing(project: &Project, args: &str, code: i32, message: &str) {
    let before = project.files();
    project.snap(args).exits(code).says(message);
    assert_eq!(project.files(), before);
}

#[test]
fn only_what_is_proven_unused_is_deleted() {
    let project = project_with_an_unused_snapshot();
    project
        .snap("prune")
        .exits(0)
        .says(&format!("kept {ELSEWHERE}: src/lib.rs:2 could make it"));
    assert!(project.has(USED));
    assert!(project.has(ELSEWHERE));
    assert!(!project.has(REMOVED));
}

#[test]
fn the_list_stays_out_of_a_reporter_on_stdout() {
    project_with_an_unused_snapshot()
        .snap("--reporter json prune")
        .exits(0)
        .verdicts("used=passed")
        .says(&format!("deleted {REMOVED}"));
}

#[test]
fn a_prune_can_be_undone() {
    let project = project_with_an_unused_snapshot();
    let before = project.files();
    project.snap("prune").exits(0);
    assert!(!project.has(REMOVED));
    project.snap("undo").exits(0);
    assert_eq!(project.files(), before);
}

#[test]
fn a_filtered_run_deletes_nothing() {
    let project = project_with_an_unused_snapshot();
    check_deletes_nothing(&project, "prune used", 0, "not all tests were run");
}

#[test]
fn a_dry_run_only_names_what_is_unused() {
    let project = project_with_an_unused_snapshot();
    check_deletes_nothing(&project, "prune --dry-run", 0, &format!("unused {REMOVED}"));
}

#[test]
fn an_unused_snapshot_can_fail_an_ordinary_run() {
    let project = project_with_an_unused_snapshot();
    check_deletes_nothing(&project, "--unreferenced reject", 1, REMOVED);
}

#[test]
fn a_run_with_a_failure_deletes_nothing() {
    let project = project_with_an_unused_snapshot();
    project.append("src/lib.rs", "#[test] fn fails() { panic!() }");
    check_deletes_nothing(
        &project,
        "prune",
        100,
        "not every test of `--lib` ran and passed",
    );
}

#[test]
fn snapshots_of_gated_tests_survive_however_they_assert() {
    let project = Project::with_insta(
        r#"#[cfg(feature = "extra")] use insta::assert_snapshot as golden;
           #[cfg(feature = "extra")] #[test] fn renamed() { golden!(1); }
           #[cfg(feature = "extra")] include!("more.in");
           #[cfg(feature = "extra")] mod hidden;
           mod generated {
               #[cfg(feature = "extra")] include!(concat!(env!("OUT_DIR"), "/tests.rs"));
           }"#,
    );
    project.append("Cargo.toml", "[features]\nextra = []\n");
    project.write("src/more.in", "#[test] fn included() { golden!(2); }");
    project.write(
        "src/hidden.rs",
        "#[test] fn t() { other::check!(name(), 3); }",
    );
    let live = [
        ("demo__renamed", "src/lib.rs"),
        ("demo__included", "src/more.in"),
        ("demo__hidden__computed", "src/hidden.rs"),
        ("demo__generated__t", "src/lib.rs"),
        ("demo__moved", "target/debug/build/demo-1/out/tests.rs"),
        ("other__by_function", "../other/src/lib.rs"),
    ];
    for (name, source) in live {
        let text = format!("---\nsource: {source}\n---\n1\n");
        project.write(&format!("src/snapshots/{name}.snap"), text);
    }
    let before = project.files();
    project.write(REMOVED, "---\nsource: src/lib.rs\n---\n1\n");
    project
        .snap("prune")
        .exits(0)
        .says("src/hidden.rs:1 could make it, as `check!` cannot be seen through");
    assert_eq!(project.files(), before);
}

#[test]
fn a_doubt_names_its_test_and_can_be_overruled() {
    let project = project_with_an_unused_snapshot();
    project
        .snap("prune --dry-run")
        .says("could make it (from `elsewhere`)");
    project.snap("prune --unproven").exits(0);
    assert!(project.has(USED));
    assert!(!project.has(ELSEWHERE));
}

#[test]
fn a_pattern_limits_what_is_deleted() {
    let project = project_with_an_unused_snapshot();
    check_deletes_nothing(&project, "prune '*else*' '*used'", 0, "kept in doubt");
    project.snap(&format!("prune {ELSEWHERE}")).exits(0);
    assert!(!project.has(ELSEWHERE));
    assert!(project.has(REMOVED));
    project.snap("prune removed").exits(0);
    assert!(!project.has(REMOVED));
}

#[test]
fn a_failure_cannot_be_overruled() {
    let project = project_with_an_unused_snapshot();
    project.append("src/lib.rs", "#[test] fn fails() { panic!() }");
    check_deletes_nothing(&project, "prune --unproven", 100, "`fails` failed");
}

#[test]
fn the_snapshot_of_a_deleted_input_is_pruned() {
    let project = Project::fixture("words").sharing_dependencies();
    std::fs::remove_file(project.root.join("src/inputs/cherry.txt")).unwrap();
    project.snap("prune").exits(0);
    assert!(!project.has("src/snapshots/words__every_input@cherry.txt.snap"));
    assert!(project.has("src/snapshots/words__every_input@apple.txt.snap"));
}

#[test]
fn a_glob_filter_that_matches_nothing_gets_a_warning() {
    Project::fixture("words")
        .sharing_dependencies()
        .snap("--lib --glob-filter 'inputs/a*' --glob-filter plum")
        .says("`plum` matched the input of no")
        .omits("`inputs/a*` matched");
}
