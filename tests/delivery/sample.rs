//! A small project, and a change to it that loses a line.

use std::path::{Path, PathBuf};

use crate::support::Project;

const LIBRARY: &str = r#"pub fn sign(n: i32) -> &'static str {
    if n < 0 {
        "negative"
    } else {
        "positive"
    }
}
#[test] fn plus() { sign(1); }
#[test] fn minus() { sign(-1); }
"#;

/// The root of this repository.
pub(super) fn checkout() -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    tests.parent().unwrap().to_owned()
}

/// Returns a project with one commit on `main`, whose tests run all five lines.
pub(super) fn committed_project() -> Project {
    let project = Project::new(LIBRARY);
    project.commit();
    project
}

/// On a new branch, deletes the only test of line 3, and adds a function that no test calls at line 9.
pub(super) fn propose_change(project: &Project) {
    project.run("git checkout -qb change").exits(0);
    project.edit(
        "src/lib.rs",
        "#[test] fn minus() { sign(-1); }",
        "pub fn new() {}",
    );
    project.commit();
}

pub(super) fn commit_id(project: &Project, revision: &str) -> String {
    let printed = project.run(&format!("git rev-parse {revision}")).exits(0);
    printed.stdout.trim().to_owned()
}
