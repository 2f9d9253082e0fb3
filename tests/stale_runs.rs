//! `report` on a run that is older than the source.

use crate::support::{MEASURED_SHOP, Project, as_windows_saves};

const STALE: &str = "has changed since the run";

/// Returns a committed and measured project. Its `lib.rs` has no function, and so no counters.
fn measured() -> Project {
    let project = Project::new("pub mod a;\npub mod b;\n");
    project.write("src/a.rs", "pub fn a() {}\n");
    project.write("src/b.rs", "pub fn b() {}\n");
    project.write("tests/t.rs", "#[test] fn t() { demo::a::a() }\n");
    project.commit();
    project.cov("--save=out/run.cov").exits(0);
    project
}

#[test]
fn edited_and_deleted_files_are_named_for_the_last_run_and_a_saved_one() {
    let project = measured();
    project.append("src/a.rs", "pub fn more() {}\n");
    project.append("tests/t.rs", "#[test] fn u() {}\n");
    project.remove("src/b.rs");
    let files = "src/a.rs (edited), src/b.rs (deleted), tests/t.rs (edited)";
    project.cov("report").exits(0).says(files);
    let saved = project.cov("report out/run.cov --markdown").exits(0);
    assert!(saved.says(files).stdout.contains(STALE));
}

#[test]
fn line_endings_and_a_bom_are_no_edit() {
    let project = measured();
    for path in ["src/a.rs", "src/lib.rs"] {
        project.write(path, as_windows_saves(&project.read(path)));
    }
    project.cov("report --diff main").exits(0).omits(STALE);
}

#[test]
fn a_change_that_the_run_never_saw_is_not_judged() {
    let project = measured();
    project.append("src/lib.rs", "pub mod c;\n");
    project.write("src/c.rs", "pub fn c() {}\n");
    project
        .cov("report --diff main --lcov=out/lcov.info")
        .exits(2)
        .says("has not seen them: src/c.rs (new), src/lib.rs (edited)");
    assert!(!project.has("out/lcov.info"));
}

#[test]
fn a_file_that_no_module_names_is_new_until_a_run_has_seen_it() {
    let project = measured();
    project.write("src/c.rs", "pub fn c() {}\n");
    project.cov("report --diff main").exits(2);
    project.cov("").exits(0);
    project.cov("report --diff main").exits(0).omits(STALE);
}

#[test]
fn a_stale_file_outside_the_change_is_only_warned_of() {
    let project = measured();
    project.append("src/a.rs", "pub fn more() {}\n");
    project.commit();
    project.cov("report --diff main").exits(0).says(STALE);
}

#[test]
fn an_excluded_file_is_never_stale() {
    let project = measured();
    project.append("src/b.rs", "pub fn more() {}\n");
    project
        .cov("report --diff main --ignore-filename-regex b.rs")
        .exits(0)
        .omits(STALE);
}

#[test]
fn merging_with_no_checkout_is_quiet() {
    let elsewhere = tempfile::tempdir().unwrap();
    let saved = MEASURED_SHOP.root.join("out/run.cov");
    let mut command = MEASURED_SHOP.command("cargo-cov cov report");
    let output = command.arg(saved).current_dir(&elsewhere).output().unwrap();
    assert!(output.status.success());
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}
