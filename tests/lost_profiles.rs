//! A process that ran and left no counts is named, however it was started.

use crate::support::{Project, installed};

/// This runner loses the profile, as one that runs the tests in a container would.
const LOSING: &str = "LLVM_PROFILE_FILE=target/elsewhere/%p ARGS";

fn project_with_runner(runner: &str) -> Project {
    let project = Project::new(
        "/// ```\n/// demo::f();\n/// ```\npub fn f() {} // runs 1\n#[test] fn t() { f() }",
    );
    project.write("src/main.rs", "fn main() { demo::f() }");
    project.set_runner(runner);
    project
}

#[test]
fn doctests_that_leave_no_profile_are_named() {
    project_with_runner(LOSING)
        .cov("--doc")
        .exits(0)
        .says("a test of demo::doctests left no profile");
}

#[test]
fn a_program_that_leaves_no_profile_is_named() {
    let ran = project_with_runner(LOSING).cov("run");
    ran.exits(0).says("left no profile");
}

#[test]
fn a_binary_that_leaves_no_profile_under_nextest_is_named() {
    if installed(&["cargo-nextest"]).is_none() {
        return;
    }
    let ran = project_with_runner(LOSING).cov("nextest --lib");
    ran.exits(0).says("demo left no profile");
}

#[test]
#[cfg_attr(
    coverage,
    ignore = "a measured wrapper would add its own profile to those of the command"
)]
fn a_command_that_builds_and_leaves_no_profile_is_warned_of() {
    let ran = project_with_runner(LOSING).cov("exec -- cargo run");
    ran.exits(0).says("built, but they left no profile");
}

#[test]
fn a_runner_that_clears_the_environment_loses_nothing() {
    let project = project_with_runner("- ARGS");
    let ran = project.cov("run --lcov").exits(0).omits("no profile");
    project.assert_stated_counts(&ran);
    let ran = project.cov("--lib --lcov").exits(0).omits("no profile");
    project.assert_stated_counts(&ran);
}

// Windows does not let a program remove its own profile.
#[cfg(unix)]
#[test]
fn a_childs_profile_does_not_stand_for_that_of_its_test() {
    let project = Project::new("pub fn f() {}");
    project.write("src/main.rs", "fn main() { demo::f() }");
    project.write(
        "tests/t.rs",
        r#"#[test] fn loses() {
            let pattern = std::path::PathBuf::from(std::env::var("LLVM_PROFILE_FILE").unwrap());
            for profile in pattern.parent().unwrap().read_dir().unwrap() {
                std::fs::remove_file(profile.unwrap().path()).unwrap();
            }
            std::process::Command::new(env!("CARGO_BIN_EXE_demo")).status().unwrap();
        }"#,
    );
    project
        .cov("--test t --isolate test")
        .exits(0)
        .says("demo::t loses left no profile, though other programs did");
}
