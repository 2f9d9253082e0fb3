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
        project.write_wrapper(script, "ARGS");
    }
    project.write(
        ".cargo/config.toml",
        "build = { rustflags = ['--cfg=flagged'], rustc-wrapper = './wrapper' }\n\
         target.'cfg(all())'.runner = ['./runner']",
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

// Only there do profiles need the debug info.
#[cfg(target_os = "linux")]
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

/// Returns a project whose library calls the package `helper`, which is in its folder but no member.
fn with_outside_dependency() -> Project {
    let project = Project::new(&LIBRARY.replace("1 //", "helper::one() //"));
    project.append(
        "Cargo.toml",
        "exclude = ['helper']\n[dependencies]\nhelper.path = 'helper'\n",
    );
    project.write("helper/Cargo.toml", "[package]\nname = 'helper'\n");
    project.write("helper/src/lib.rs", "pub fn one() -> u8 {\n    1\n}\n");
    project
}

#[test]
fn an_ordinary_build_that_another_tool_instrumented_changes_no_count() {
    let project = with_outside_dependency().env("RUSTFLAGS", "-C instrument-coverage");
    project.run("cargo build").exits(0);
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
}

#[test]
fn instrumentation_in_an_argument_file_or_for_rustdoc_changes_no_count() {
    let project = with_outside_dependency();
    project.edit(
        "src/lib.rs",
        "pub fn",
        "/// ```\n/// demo::one();\n/// ```\npub fn",
    );
    project.edit("src/lib.rs", "runs 1", "runs 2");
    project.write("flags", "-C\ninstrument-coverage=yes\n");
    let flags = format!("@{}/flags", project.root.display());
    let project = project
        .env("CARGO_ENCODED_RUSTFLAGS", &flags)
        .env("RUSTDOCFLAGS", "-Cinstrument-coverage=off");
    project.assert_stated_counts(&project.cov("--lcov --doctests").exits(0));
}

// Elsewhere every profile has its own records, so foreign ones do no harm.
#[cfg(target_os = "linux")]
#[test]
fn a_wrapper_that_instruments_dependencies_is_an_error_until_it_is_gone() {
    let project = with_outside_dependency();
    project.write_wrapper("wrapper", "ARGS -Cinstrument-coverage");
    project
        .cov("--config build.rustc-wrapper=\\'./wrapper\\'")
        .exits(2)
        .says("`demo` cannot be counted: it holds code of `helper`");
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
}

// Only there is a program known to lack the runtime when it is not instrumented.
#[cfg(target_os = "linux")]
#[test]
fn a_wrapper_that_drops_the_instrumentation_is_an_error_until_it_is_gone() {
    let project = Project::new(LIBRARY);
    project.write_wrapper("wrapper", "ARGS -Cinstrument-coverage=off");
    project
        .cov("--config build.rustc-wrapper=\\'./wrapper\\'")
        .exits(2)
        .says("`demo` was compiled without instrumentation");
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
}

#[test]
fn a_cargo_that_goes_round_our_wrapper_is_an_error() {
    let project = Project::new(LIBRARY);
    project.write_wrapper("plain", "RUSTC_WRAPPER= cargo ARGS");
    project
        .env("CARGO", "./plain")
        .cov("")
        .exits(2)
        .says("`demo` was compiled without instrumentation");
}

#[test]
fn a_package_named_like_a_build_script_is_measured() {
    let project = Project::new(LIBRARY);
    project.edit("Cargo.toml", "demo", "build-script-utils");
    project.write("build.rs", "fn main() { assert!(!cfg!(coverage)) }");
    project.write("src/main.rs", "fn main() {} // runs 1\n");
    project.write(
        "tests/build_script_run.rs",
        r#"#[test] fn t() {
            std::process::Command::new(env!("CARGO_BIN_EXE_build-script-utils")).status().unwrap();
        }"#,
    );
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
}

#[test]
fn a_new_member_leaves_the_others_fresh() {
    let project = with_outside_dependency();
    project.cov("").exits(0);
    project.edit("Cargo.toml", "exclude", "members = ['extra']\nexclude");
    project.write("extra/Cargo.toml", "[package]\nname = 'extra'\n");
    project.write("extra/src/lib.rs", "");
    project
        .cov("--workspace")
        .exits(0)
        .says("Compiling extra")
        .omits("Compiling demo")
        .omits("Compiling helper");
}

#[test]
fn a_package_is_instrumented_only_while_it_is_a_member() {
    let project = with_outside_dependency();
    project.cov("").exits(0);
    project.edit("Cargo.toml", "exclude", "members");
    let ran = project.cov("--workspace --lcov").exits(0);
    assert_eq!(ran.count("helper/src/lib.rs", 2), Some(1));
    project.edit("Cargo.toml", "members", "exclude");
    project.assert_stated_counts(&project.cov("--workspace --lcov").exits(0));
}

#[test]
fn a_crate_that_the_user_unlocked_keeps_its_features_under_branches() {
    let project = Project::new(&format!("#![feature(never_type)]\n{LIBRARY}"));
    let project = project.env("RUSTC_BOOTSTRAP", "other,demo");
    project.assert_stated_counts(&project.cov("--branch --lcov").exits(0));
}

#[test]
fn a_crate_sees_the_users_bootstrap_under_branches() {
    Project::new(r#"#[test] fn t() { assert_eq!(env!("RUSTC_BOOTSTRAP"), "-1") } pub fn f() {}"#)
        .env("RUSTC_BOOTSTRAP", "-1")
        .cov("--branch")
        .exits(0);
}

#[test]
fn a_target_folder_that_we_make_is_tagged_as_a_cache() {
    for command in ["cargo-cov cov", "cargo-snap snap test"] {
        let project = Project::new(LIBRARY);
        project.run(command).exits(0);
        let tag = project.read("target/CACHEDIR.TAG");
        assert!(tag.starts_with("Signature: 8a477f597d28d172789f06886806bc55"));
    }
}

// This needs a shell, and GNU's `stat`.
#[cfg(target_os = "linux")]
#[test]
fn the_temporary_folder_is_private_and_holds_none_of_the_users_variables() {
    let project = Project::new(LIBRARY).env("TOKEN", "hunter2");
    // This stands in for cargo, to look at the folder before the recorded calls are taken from it.
    project.write_script(
        "looking",
        "#!/bin/sh\ncargo \"$@\" || exit\n[ \"$1\" = test ] || exit 0\n\
         stat -c %a \"$TMPDIR\"/covsnap-run-* > seen\ngrep -rl hunter2 \"$TMPDIR\" >> seen\nexit 0\n",
    );
    let project = project.env("CARGO", "./looking");
    project.cov("").exits(0);
    assert_eq!(project.read("seen"), "700\n");
}

#[test]
fn a_target_with_no_profiler_runtime_is_refused_before_the_build() {
    let project = Project::new(LIBRARY);
    project.write(
        "bare/lib/rustlib/wasm32-unknown-unknown/lib/libcore-0.rlib",
        "",
    );
    project.write_wrapper("tools/rustc", "rustc ARGS --sysroot=bare");
    project.write(".cargo/config.toml", "build.rustc = 'tools/rustc'");
    project
        .cov("--target wasm32-unknown-unknown")
        .exits(2)
        .says("wasm32-unknown-unknown cannot be measured")
        .omits("Compiling");
}
