//! Symbolic links on the way to the sources lose no file.

use crate::support::Project;

/// Returns a project with the package `real/app`, which has the module `real/outer.rs`.
fn with_outer_module() -> Project {
    let project = Project::new("");
    project.write("real/app/Cargo.toml", "[package]\nname = 'app'\n");
    project.write(
        "real/app/src/lib.rs",
        "#[path = \"../../outer.rs\"] pub mod outer;\n#[test] fn t() { outer::f() }\n",
    );
    project.write("real/outer.rs", "pub fn f() {}\n");
    project
}

fn check(project: &Project, args: &str) {
    let ran = project.cov(&format!("--lcov {args}")).exits(0);
    assert_eq!(ran.count("real/outer.rs", 1), Some(1), "{}", ran.stdout);
}

#[test]
fn a_manifest_and_a_target_folder_may_be_reached_through_a_link() {
    let project = with_outer_module();
    project.write("real/Cargo.toml", "[workspace]\nmembers = ['app']\n");
    project.run("ln -s real link").exits(0);
    check(
        &project,
        "--manifest-path link/app/Cargo.toml --target-dir link/app/../target",
    );
}

#[test]
fn a_member_may_be_a_link() {
    let project = with_outer_module();
    project.write("Cargo.toml", "[workspace]\nmembers = ['app']\n");
    project.run("ln -s real/app app").exits(0);
    check(&project, "-p app");
}
