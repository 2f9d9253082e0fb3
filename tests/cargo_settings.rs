//! Cargo's configuration is followed wherever it comes from.

use crate::support::{Project, installed};

const LIBRARY: &str = "pub fn one() -> u8 {\n    1 // runs 1\n}\n#[test] fn t() { one(); }\n";

/// Returns a project with scripts that leave a `.used` file and run their arguments.
fn with_scripts(names: &[&str]) -> Project {
    let project = Project::new(LIBRARY);
    for name in names {
        project.write_wrapper(name, "ARGS");
    }
    project
}

#[test]
fn an_included_file_sets_the_runner_and_the_wrappers() {
    let project = with_scripts(&["runner", "wrapper", "inner"]);
    project.write(".cargo/config.toml", "include = ['more.toml']");
    project.write(
        ".cargo/more.toml",
        "build = { rustc-wrapper = './wrapper', rustc-workspace-wrapper = './inner' }\n\
         target.'cfg(any(unix, windows))'.runner = './runner'\n\
         target.'cfg(any())'.runner = 'missing'",
    );
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
    for used in ["runner.used", "wrapper.used", "inner.used"] {
        assert!(project.has(used), "{used}");
    }
}

#[test]
fn the_command_line_sets_the_target_and_its_runner() {
    let project = with_scripts(&["runner"]);
    let host = project.run("rustc --print host-tuple").stdout;
    let host = host.trim();
    for runner in ["'./runner'", "['./runner']"] {
        let ran = project.cov(&format!(
            r#"--lcov --config "build.target='{host}'" --config "target.{host}.runner={runner}""#
        ));
        project.assert_stated_counts(&ran.exits(0));
        project.remove("runner.used");
    }
}

#[test]
fn a_file_on_the_command_line_sets_rustc_and_rustdoc() {
    let project = Project::new(LIBRARY);
    for tool in ["rustc", "rustdoc"] {
        project.write_wrapper(&format!("tools/{tool}"), &format!("{tool} ARGS"));
    }
    project.write(
        "tools/ci.toml",
        "build = { rustc = 'tools/rustc', rustdoc = 'tools/rustdoc' }",
    );
    let ran = project.cov("--lcov --doctests --config tools/ci.toml");
    project.assert_stated_counts(&ran.exits(0));
    assert!(project.has("tools/rustc.used"));
    assert!(project.has("tools/rustdoc.used"));
}

#[test]
fn a_build_dir_on_the_command_line_gets_nothing_instrumented() {
    let project = Project::new(LIBRARY);
    project.write("src/main.rs", "fn main() { demo::one(); }");
    let mut commands = vec!["test", "run"];
    if installed(&["cargo-nextest"]).is_some() {
        commands.push("nextest");
    }
    for command in commands {
        let ran = project.cov(&format!(
            r#"{command} --lcov --config "build.build-dir='out'""#
        ));
        project.assert_stated_counts(&ran.exits(0));
        assert!(!project.has("out/debug"), "{command}");
    }
}

#[test]
fn a_build_dir_that_is_the_target_folder_gets_nothing_instrumented() {
    let project = Project::new(LIBRARY);
    project.write(".cargo/config.toml", "build.build-dir = 'target'");
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
    assert!(!project.has("target/debug"));
}
