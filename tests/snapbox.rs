//! Mismatches of the libraries snapbox and trycmd, which are pending and decided on as insta's are.

use crate::support::{Project, is_running, wait_until};

/// The fixture, in which each of its six snapshots now differs.
fn greeter() -> Project {
    let project = Project::fixture("greeter").sharing_dependencies();
    project.env("GREETING", "Hi")
}

#[test]
fn accepting_writes_what_the_libraries_would() {
    let project = greeter();
    let before = project.files();
    project.snap("").exits(1).says("6 snapshots did not match");
    project.snap("accept").exits(0);
    let accepted = project.files();

    project.snap("undo").exits(0);
    project.snap("reject").exits(0);
    assert_eq!(project.files(), before);
    let overwrite = "SNAPSHOTS=overwrite TRYCMD=overwrite cargo test";
    project.run(overwrite).exits(0);
    assert_eq!(project.files(), accepted);
}

#[test]
fn a_check_changes_no_file_and_its_mismatches_can_be_imported() {
    let project = greeter()
        .env("SNAPSHOTS", "overwrite")
        .env("TRYCMD", "overwrite");
    let before = project.files();
    project.snap("--check --save=target/run").exits(1);
    assert_eq!(project.files(), before);

    let imported = project.snap("import-run target/run").exits(0);
    imported
        .says("5 snapshots")
        .says("not imported: tests/folder/cy.txt");
}

#[test]
fn a_page_that_was_edited_after_the_run_is_not_overwritten() {
    let project = greeter();
    project.snap("test cases").exits(1);
    project.append("README.md", "More prose.\n");
    project.snap("accept").says("not the one that the run saw");
    assert!(project.read("README.md").ends_with("More prose.\n"));
}

#[test]
fn a_fault_that_overwriting_passes_over_fails_the_run() {
    let project = greeter();
    project.write("tests/cmd/broken.toml", "bin.path = \"no/such/program\"\n");
    let ran = project.snap("test --accept cases").exits(100);
    ran.says("still fails").says("broken.toml ... failed");
}

#[test]
fn a_test_that_outlives_a_killed_run_overwrites_nothing() {
    let project = greeter();
    let waits_between_writes = r#"
        #[test]
        fn slow() {
            assert_data_eq!("first", str![]);
            cases();
            std::fs::write("target/pid", std::process::id().to_string()).unwrap();
            let parent = std::os::unix::process::parent_id();
            std::fs::write("target/waiting", "").unwrap();
            while std::os::unix::process::parent_id() == parent {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            values();
        }"#;
    project.append("tests/greetings.rs", waits_between_writes);
    let before = project.files();

    let mut run = project.start("cargo-snap snap test slow");
    wait_until("the test waits", || project.has("target/waiting"));
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until("the test has ended", || {
        !is_running(&project.read("target/pid"))
    });
    assert_eq!(project.files(), before);
}
