//! Measuring around something other than our own harness.

use crate::support::Project;

fn program() -> Project {
    let project = Project::new("pub fn greet() {\n    println!(\"hello\"); // runs 2\n}\n");
    project.write(
        "src/main.rs",
        "fn main() {\n    std::env::args().skip(1).for_each(|arg| { assert_ne!(arg, \"fail\"); demo::greet() });\n}\n",
    );
    project
}

#[test]
fn a_program_is_measured_as_cargo_run_starts_it() {
    let project = program();
    project.assert_stated_counts(&project.cov("run --lcov -- a b").exits(0).says("hello"));
    project.assert_stated_counts(&project.cov("run --lcov -- a b fail").exits(100));
}

#[test]
#[cfg_attr(
    coverage,
    ignore = "a measured wrapper would add its own profile to those of the command"
)]
fn any_command_that_builds_with_cargo_is_measured() {
    // As below a measured program, where LLVM's runtime creates no folder.
    let project = program().env("__LLVM_PROFILE_RT_INIT_ONCE", "1");
    project.assert_stated_counts(
        &project
            .cov("exec --lcov -- sh -c 'cargo run -- a && cargo run -- b'")
            .exits(0),
    );
    project.cov("exec -- cargo run -- fail").exits(100);
    let script = r#"sh -c 'eval "$(cargo cov show-env)" && cargo run -- a b >&2 && cargo cov report --lcov'"#;
    project.assert_stated_counts(&project.run(script).exits(0));
    project.append("src/lib.rs", "pub fn later() {}");
    project
        .cov("report")
        .exits(2)
        .says("has changed since it ran");
}

/// The stand-in runs the tests under whatever build it is given, as nextest does.
#[test]
fn nextest_gets_its_own_arguments_and_our_build() {
    let project = Project::new("pub fn f() {} // runs 1\n#[test] fn t() { f() }");
    project.write(
        "nextest.txt",
        "#!/bin/sh\necho \"$@\" > arguments\ncargo test --lib >&2\n",
    );
    project.write(
        "cargo.txt",
        format!(
            "#!/bin/sh\n[ \"$1\" = nextest ] && exec sh nextest.txt \"$@\"\nexec '{}' \"$@\"\n",
            env!("CARGO")
        ),
    );
    project.run("install cargo.txt cargo").exits(0);
    let project = project.env("CARGO", "./cargo");
    project.assert_stated_counts(
        &project
            .cov("nextest --profile ci --lcov --lib -E 'test(t)'")
            .exits(0),
    );
    assert_eq!(
        project.read("arguments"),
        "nextest run --lib --profile ci -E test(t)\n"
    );
}
