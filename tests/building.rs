//! The instrumented build honours the user's settings, and leaves the ordinary build alone.

use crate::support::Project;

const LIBRARY: &str =
    "pub fn one() -> u8 {\n    1 // runs 1\n}\n#[test] fn t() { assert_eq!(one(), 1); }\n";

/// Returns a project that compiles only with its configured flag and with `cfg(coverage)`.
///
/// It also configures a rustc wrapper and a runner, each of which leaves a `.used` file.
fn configured_project() -> Project {
    let project = Project::new(&format!(
        "{LIBRARY}#[cfg(not(all(flagged, coverage)))] compile_error!(\"no flag\");"
    ));
    for script in ["wrapper", "runner"] {
        project.write_script(script, "#!/bin/sh\ntouch \"$0.used\"\nexec \"$@\"\n");
    }
    project.write(
        ".cargo/config.toml",
        "build = { rustflags = ['--cfg=flagged'], rustc-wrapper = './wrapper' }\n\
         target.'cfg(unix)'.runner = ['./runner']",
    );
    project
}

#[test]
fn dependencies_are_not_compiled_twice_and_the_ordinary_build_stays_fresh() {
    let dependency = Project::new("pub fn f() {}");
    dependency.edit("Cargo.toml", "demo", "helper");
    let project = Project::new(LIBRARY);
    let path = dependency.root.display();
    project.append(
        "Cargo.toml",
        &format!("[dependencies]\nhelper.path = '{path}'\n"),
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
    project
        .run("cargo test --no-run")
        .exits(0)
        .omits("Compiling");
}

#[test]
fn cleaning_leaves_nothing_to_report() {
    let project = Project::new(LIBRARY);
    project.cov("").exits(0);
    project.cov("clean").exits(0);
    assert!(!project.has("target/cov"));
    project.cov("report").exits(2).says("no run to report");
}

#[test]
fn flags_a_wrapper_and_a_runner_from_the_configuration_are_used() {
    let project = configured_project();
    let host = project.run("rustc --print host-tuple").stdout;
    let ran = project
        .cov(&format!("--lcov --release --target {host}"))
        .exits(0);
    project.assert_stated_counts(&ran);
    assert!(project.has("wrapper.used"));
    assert!(project.has("runner.used"));
}

#[test]
fn the_coverage_cfg_can_be_turned_off() {
    let project = configured_project();
    project.cov("").exits(0);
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
fn only_the_selected_package_is_reported() {
    Project::fixture("awkward")
        .cov("-p tools")
        .exits(0)
        .says("tools/src/lib.rs")
        .omits("app/src");
}

#[test]
fn an_excluded_package_is_not_reported() {
    Project::fixture("awkward")
        .cov("--workspace --exclude tools --lib")
        .exits(0)
        .says("plugin/src/lib.rs")
        .omits("tools/src");
}

#[test]
fn a_filter_that_matches_no_test_has_its_own_exit_code() {
    Project::fixture("awkward")
        .cov("-p tools no_such_test")
        .exits(4);
}

#[test]
fn an_unknown_package_is_named() {
    Project::fixture("awkward")
        .cov("-p no_such_package")
        .exits(101)
        .says("no_such_package");
}
