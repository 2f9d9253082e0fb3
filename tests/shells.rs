//! The ways in which a CI job uses `show-env`, where each step is a new shell.

// These need `sh`, and a measured wrapper would add its own profile to those of the shell.
#![cfg(all(unix, not(coverage)))]

use crate::support::{Project, Ran};

/// Returns a library whose function is called once by a test, and once by a doctest.
fn library() -> Project {
    Project::new("/** ```\ndemo::f();\n``` */\npub fn f() {}\n#[test] fn t() { f() }\n")
}

/// Runs `commands` in a new shell that has evaluated `show-env` with these flags.
#[track_caller]
fn step(project: &Project, flags: &str, commands: &str) -> Ran {
    let script = format!(r#"eval "$(cargo cov show-env {flags})" && {commands}"#);
    project.run(&format!("sh -c '{script}'")).exits(0)
}

fn calls(lcov: &Ran) -> Option<u64> {
    lcov.count("src/lib.rs", 4)
}

const TEST: &str = "cargo test --lib >&2";
const REPORT: &str = "cargo cov report --lcov";

#[test]
fn counts_last_from_step_to_step_until_they_are_reported() {
    let project = library();
    step(&project, "", TEST);
    step(&project, "", TEST);
    assert_eq!(calls(&step(&project, "", REPORT)), Some(2));
    assert_eq!(
        calls(&step(&project, "", REPORT).says("made again")),
        Some(2)
    );
    step(&project, "", TEST);
    assert_eq!(calls(&step(&project, "", REPORT)), Some(1));
}

#[test]
fn a_step_after_an_edit_starts_from_nothing() {
    let project = library();
    step(&project, "", TEST);
    project.append("src/lib.rs", "pub fn later() {}");
    let ran = step(&project, "", &format!("{TEST} && {REPORT}"));
    assert_eq!(calls(&ran.says("their source has changed")), Some(1));
}

#[test]
fn a_shell_goes_on_after_it_has_cleaned() {
    let project = library();
    for flag in ["--workspace", "--profraw-only"] {
        let commands = format!("{TEST} && cargo cov clean {flag} && {TEST} && {REPORT}");
        assert_eq!(calls(&step(&project, "", &commands)), Some(1));
    }
}

#[test]
fn the_doctests_of_a_shell_count_only_on_request() {
    let project = library();
    let commands = format!("cargo test >&2 && {REPORT}");
    assert_eq!(calls(&step(&project, "", &commands)), Some(1));
    assert_eq!(calls(&step(&project, "--doctests", &commands)), Some(2));
}

#[test]
fn a_binary_outside_the_build_folder_counts_as_an_object() {
    let project = library();
    project.write("src/main.rs", "fn main() { demo::f() }");
    step(&project, "", "cargo run --target-dir out");
    assert_eq!(
        calls(
            &project
                .cov("report --lcov --object out/debug/demo")
                .exits(0)
        ),
        Some(1)
    );
}
