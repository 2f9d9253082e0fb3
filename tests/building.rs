//! The build honours the user's settings, and leaves the ordinary one alone.

use crate::support::Project;

const LIBRARY: &str =
    "pub fn one() -> u8 {\n    1 // runs 1\n}\n#[test] fn t() { assert_eq!(one(), 1); }\n";

#[test]
fn dependencies_are_not_compiled_twice_and_the_ordinary_build_stays_fresh() {
    let (project, dependency) = (
        Project::new(LIBRARY),
        Project::beside("-dependency", "pub fn f() {}"),
    );
    dependency.edit("Cargo.toml", "demo", "helper");
    project.append(
        "Cargo.toml",
        &format!(
            "[dependencies]\nhelper.path = '{}'\n",
            dependency.root.display()
        ),
    );
    project
        .run("cargo test --no-run")
        .exits(0)
        .says("Compiling helper");
    project
        .cov("")
        .exits(0)
        .says("Compiling demo")
        .omits("Compiling helper");
    project.cov("clean").exits(0);
    assert!(!project.has("target/cov"));
    project
        .run("cargo test --no-run")
        .exits(0)
        .omits("Compiling");
    project.cov("report").exits(2).says("no run to report");
}

#[test]
fn flags_a_wrapper_and_a_runner_from_the_configuration_are_used() {
    let project = Project::new(&format!(
        "{LIBRARY}#[cfg(not(all(flagged, coverage)))] compile_error!(\"no flag\");"
    ));
    for script in ["wrapper", "runner"] {
        project.write(
            &format!("{script}.txt"),
            "#!/bin/sh\ntouch \"$0.used\"\nexec \"$@\"\n",
        );
        project
            .run(&format!("install {script}.txt {script}"))
            .exits(0);
    }
    let config = "build = { rustflags = ['--cfg=flagged'], rustc-wrapper = './wrapper' }\ntarget.'cfg(unix)'.runner = ['./runner']";
    project.write(".cargo/config.toml", config);
    let host = project.run("rustc --print host-tuple").stdout;
    project.assert_stated_counts(
        &project
            .cov(&format!("--lcov --release --target {host}"))
            .exits(0),
    );
    assert!(project.has("wrapper.used") && project.has("runner.used"));
    project.cov("--no-cfg-coverage").exits(101).says("no flag");
}

#[test]
fn a_linker_that_strips_changes_no_count() {
    let project = Project::new(LIBRARY).env("RUSTFLAGS", "-Clink-arg=-Wl,--strip-debug");
    project.assert_stated_counts(&project.cov("--lcov").exits(0).says("strips debug info"));
}

#[test]
fn a_failed_build_leaves_nothing_to_report() {
    let project = Project::new(LIBRARY);
    project.cov("").exits(0);
    project.append("src/lib.rs", "broken");
    project
        .cov("--lcov=out/lcov.info")
        .exits(101)
        .omits("coverage:");
    project.cov("report").exits(2);
    assert!(!project.has("out/lcov.info"));
}

#[test]
fn only_the_selected_packages_are_reported() {
    let project = Project::fixture("awkward");
    project
        .cov("-p tools")
        .exits(0)
        .says("tools/src/lib.rs")
        .omits("app/src");
    project
        .cov("--workspace --exclude tools --lib")
        .exits(0)
        .says("plugin/src/lib.rs")
        .omits("tools/src");
    project.cov("-p tools no_such_test").exits(4);
    project
        .cov("-p no_such_package")
        .exits(101)
        .says("no_such_package");
}
