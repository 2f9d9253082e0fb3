//! `--diff` reports the coverage of the lines that changed since a revision.

use std::sync::LazyLock;

use crate::support::Project;

/// [`changed_shop`] after one run. Tests may only report from it.
static MEASURED: LazyLock<Project> = LazyLock::new(|| {
    let project = changed_shop().shared_between_tests();
    project.cov("").exits(0);
    project
});

/// Returns the shop with three lines changed since `main`: in a commit, in an edit and in a new file.
///
/// The tests cover only the edited line.
fn changed_shop() -> Project {
    let project = Project::fixture("shop");
    project.commit();
    project.run("git switch -qc topic").exits(0);
    project.edit("src/shipping.rs", "home + 900", "home + 950");
    project.commit();
    project.edit("src/shipping.rs", "490", "400 + 90");
    project.append("src/lib.rs", "pub mod returns;\n");
    project.write("src/returns.rs", "pub fn days() -> u8 { 14 }\n");
    project
}

#[test]
fn commits_edits_and_new_files_count_whatever_the_settings_of_git() {
    let project = changed_shop();
    project.append(
        ".git/config",
        "[diff]\nnoprefix = true\nexternal = false\n[color]\nui = always\n",
    );
    project
        .cov("--diff main --fail-under-diff 34")
        .exits(1)
        .says("changed since main: 33.33% (1/3 lines)")
        .says("return home + 950;")
        .says("pub fn days() -> u8");
}

#[test]
fn changed_lines_that_meet_their_gate_pass() {
    MEASURED
        .cov("report --diff main --fail-under-diff 33")
        .exits(0);
}

#[test]
fn an_unknown_revision_is_an_error() {
    MEASURED
        .cov("report --diff nowhere")
        .exits(2)
        .says("no such revision");
}

#[test]
fn a_moved_file_has_no_changed_line() {
    let project = Project::fixture("shop");
    project.commit();
    project.write("src/shipping/mod.rs", project.read("src/shipping.rs"));
    project.remove("src/shipping.rs");
    project
        .cov("--diff HEAD --fail-under-diff 100")
        .exits(0)
        .says("no lines to cover");
}

#[test]
fn github_gets_annotations_and_a_summary() {
    let project = changed_shop()
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", "summary.md");
    project
        .cov("--diff main")
        .exits(0)
        .says("::warning file=src/shipping.rs,line=6,endLine=6");
    assert!(
        project
            .read("summary.md")
            .contains("Changed since main: **33.33% (1/3 lines)**")
    );
}
