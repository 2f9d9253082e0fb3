//! Measuring a program or any command, without our own harness.

use crate::support::Project;

/// A shell command that builds and runs the program with the variables of `show-env`, and then reports.
#[cfg(unix)]
const WITH_SHOW_ENV: &str =
    r#"sh -c 'eval "$(cargo cov show-env)" && cargo run -- a b >&2 && cargo cov report --lcov'"#;

/// Returns a program that greets once for each argument, and panics at the argument `fail`.
fn program() -> Project {
    let project = Project::new("pub fn greet() {\n    println!(\"hello\"); // runs 2\n}\n");
    project.write(
        "src/main.rs",
        r#"fn main() {
            for arg in std::env::args().skip(1) {
                assert_ne!(arg, "fail");
                demo::greet();
            }
        }"#,
    );
    project
}

/// Returns [`program`] in the environment of a measured program's child, where LLVM's runtime creates no folder.
fn program_below_a_measured_one() -> Project {
    program().env("__LLVM_PROFILE_RT_INIT_ONCE", "1")
}

#[test]
fn a_program_is_measured_as_cargo_run_starts_it() {
    let project = program();
    project.assert_stated_counts(&project.cov("run --lcov -- a b").exits(0).says("hello"));
}

#[test]
fn a_program_that_panics_is_measured_up_to_there() {
    let project = program();
    project.assert_stated_counts(&project.cov("run --lcov -- a b fail").exits(100));
}

#[test]
fn each_run_of_a_program_is_counted_afresh() {
    let project = program();
    project.cov("run -- a").exits(0);
    project.assert_stated_counts(&project.cov("run --lcov -- a b").exits(0));
}

#[test]
#[cfg_attr(
    coverage,
    ignore = "a measured wrapper would add its own profile to those of the command"
)]
fn any_command_that_builds_with_cargo_is_measured() {
    let project = program_below_a_measured_one();
    let shell = if cfg!(windows) { "cmd /c" } else { "sh -c" };
    let ran = project.cov(&format!(
        "exec --lcov -- {shell} 'cargo run -- a && cargo run -- b'"
    ));
    project.assert_stated_counts(&ran.exits(0));
}

#[test]
#[cfg_attr(
    coverage,
    ignore = "a measured wrapper would add its own profile to those of the command"
)]
fn a_command_that_fails_fails_the_run() {
    program_below_a_measured_one()
        .cov("exec -- cargo run -- fail")
        .exits(100);
}

#[cfg(unix)]
#[test]
#[cfg_attr(
    coverage,
    ignore = "a measured wrapper would add its own profile to those of the command"
)]
fn a_shell_is_measured_from_the_moment_of_show_env() {
    let project = program_below_a_measured_one();
    project.cov("exec -- cargo run -- earlier").exits(0);
    project.assert_stated_counts(&project.run(WITH_SHOW_ENV).exits(0));
}

#[cfg(unix)]
#[test]
#[cfg_attr(
    coverage,
    ignore = "a measured wrapper would add its own profile to those of the command"
)]
fn what_a_shell_ran_is_not_reported_once_the_source_has_changed() {
    let project = program_below_a_measured_one();
    project.run(WITH_SHOW_ENV).exits(0);
    project.append("src/lib.rs", "pub fn later() {}");
    project
        .cov("report")
        .exits(2)
        .says("has changed since it ran");
}
