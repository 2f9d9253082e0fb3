//! A branch that changes snapshots. Its crate is never built.

use super::project::Project;

/// Returns the text of a snapshot file.
pub(crate) fn stored(value: &str) -> String {
    format!("---\nsource: src/lib.rs\nexpression: value\n---\n{value}\n")
}

/// Commits the project to `main`, and starts a branch.
pub(crate) fn branch_off(project: &Project) {
    project.commit();
    project.run("git checkout -qb change").exits(0);
}

/// Returns a branch in which three files and a literal get one change, and a file only a header.
pub(crate) fn branch_with_one_change() -> Project {
    let project = Project::new("fn inline() {\n    check!(x, @\"colour: blue\");\n}\n");
    for name in ["a", "b", "c", "header"] {
        let path = format!("src/snapshots/{name}.snap");
        project.write(&path, stored(&format!("{name}\ncolour: red")));
    }
    branch_off(&project);
    for name in ["a", "b", "c"] {
        project.edit(&format!("src/snapshots/{name}.snap"), "colour", "hue");
    }
    project.edit("src/snapshots/header.snap", "value", "other");
    project.commit();
    project.edit("src/lib.rs", "colour", "hue");
    project
}
