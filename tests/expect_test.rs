//! Mismatches of the library expect-test, which are pending and decided on as insta's are.

use crate::support::Project;

const THREE_MISMATCHES: &str = r#"#[test]
fn three() {
    expect_test::expect!["old"].assert_eq(&"NEW".to_lowercase());
    expect_test::expect![].assert_debug_eq(&Some("a"));
    expect_test::expect_file!["data/a.txt"].assert_eq("file\n");
}
"#;

fn project(library: &str) -> Project {
    let project = Project::new(library).sharing_dependencies();
    let dependency = "[dev-dependencies]\nexpect-test = \"=1.5.1\"\n";
    project.append("Cargo.toml", dependency);
    project.write("src/data/a.txt", "before\n");
    project
}

#[test]
fn every_mismatch_of_a_test_waits_until_it_is_accepted() {
    let project = project(THREE_MISMATCHES);
    let accepted = || (project.read("src/lib.rs"), project.read("src/data/a.txt"));
    let before = accepted();
    project.snap("").exits(1).says("3 snapshots did not match");
    assert_eq!(accepted(), before);

    project.snap("accept").exits(0);
    // The library would take the outermost folder with a manifest for the root, which is ours.
    project
        .run("CARGO_WORKSPACE_DIR=. cargo test --lib")
        .exits(0);
    project.snap("undo").exits(0);
    assert_eq!(accepted(), before);
}

#[test]
fn a_check_changes_no_file_even_if_the_library_is_told_to() {
    let project = project(THREE_MISMATCHES).env("UPDATE_EXPECT", "1");
    let before = project.files();
    project.snap("--check").exits(1);
    assert_eq!(project.files(), before);
}

#[test]
fn a_test_that_fails_is_not_suspected_of_the_values_of_another() {
    let project = project(
        r#"#[cfg(test)] fn check() {
            expect_test::expect!["a"].assert_eq("b");
            expect_test::expect_file!["data/a.txt"].assert_eq("after");
        }
        #[test] fn differs() { check() }
        #[test] fn fails() { panic!() }"#,
    );
    let ran = project.snap("").exits(100);
    ran.says("2 snapshots did not match").omits("did not pass");
}

#[test]
fn a_saved_value_for_a_file_can_be_imported() {
    let project = project(THREE_MISMATCHES);
    project.snap("--check --save=target/run").exits(1);
    project.snap("import-run target/run").exits(0);
    project.snap("accept").exits(0);
    assert_eq!(project.read("src/data/a.txt"), "file\n");
}

#[test]
#[cfg(unix)]
fn a_killed_run_changes_no_file() {
    let project = project(
        r#"#[test] fn t() {
            expect_test::expect!["a"].assert_eq("b");
            expect_test::expect_file!["data/a.txt"].assert_eq("after");
            let parent = std::os::unix::process::parent_id();
            std::fs::write("target/waiting", "").unwrap();
            while std::os::unix::process::parent_id() == parent {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        }"#,
    );
    let before = project.files();
    let mut run = project.start("cargo-snap snap");
    crate::support::wait_until("both are overwritten", || project.has("target/waiting"));
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(project.files(), before);
}

#[test]
fn a_value_is_no_longer_pending_once_its_test_passes() {
    let project = project(
        r#"#[test] fn t() {
            let value = std::env::var("VALUE").unwrap();
            expect_test::expect!["before\n"].assert_eq(&format!("{value}\n"));
            expect_test::expect_file!["data/a.txt"].assert_eq(&format!("{value}\n"));
        }"#,
    );
    project.run("VALUE=after cargo-snap snap").exits(1);
    project.run("VALUE=before cargo-snap snap").exits(0);
    assert_eq!(project.snap("list").stdout, "");
}

#[test]
fn a_failure_after_a_mismatch_fails_the_run() {
    let project =
        project(r#"#[test] fn t() { expect_test::expect!["a"].assert_eq("b"); panic!("later") }"#);
    project.snap("").exits(100).says("later");
}

#[test]
fn a_file_with_an_absolute_path_is_never_overwritten() {
    let project = project(
        r#"#[test] fn t() {
            expect_test::expect!["a"].assert_eq("b");
            let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/data/a.txt");
            expect_test::expect_file![path].assert_eq("after");
        }"#,
    );
    project.snap("").exits(100).says("might write in place");
    assert_eq!(project.read("src/data/a.txt"), "before\n");
}
