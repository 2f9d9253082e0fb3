//! The first minute: `cargo cov set-up`, and the aliases for the names of other tools.

use crate::support::{Project, as_windows_saves};

const LIBRARY: &str = r#"pub fn tested() {}
pub fn untested() {}
#[cfg(feature = "extra")]
pub fn untested_extra() {}
#[test] fn test() { tested() }
"#;

const WORKFLOW: &str = ".github/workflows/coverage.yml";

fn with_a_feature() -> Project {
    let project = Project::new(LIBRARY);
    project.append("Cargo.toml", "[features]\nextra = []\n");
    project
}

#[test]
fn the_floors_are_those_of_all_features_and_hold_for_a_bare_run() {
    let project = with_a_feature();
    let before = project.read("Cargo.toml");
    project.write("Cargo.toml", as_windows_saves(&before));
    let floors = "fail-under = { lines = 33, functions = 33, regions = 33 }";
    project.cov("set-up").exits(0).says(floors).says("--github");
    let after = format!("{before}\n[workspace.metadata.cov]\nall-features = true\n{floors}\n");
    assert_eq!(project.read("Cargo.toml"), as_windows_saves(&after));
    project.cov("").exits(0).says("coverage: 33.33%");
}

#[test]
fn a_choice_of_features_lasts_until_the_job_is_written() {
    let project = with_a_feature();
    project
        .cov("set-up --default-features")
        .exits(0)
        .says("lines = 50");
    project.cov("set-up --github").exits(0);
    assert!(project.read(WORKFLOW).contains("args: --workspace\n"));
    project.cov("set-up -F extra").exits(2).says("already says");
}

#[test]
fn the_workflow_follows_the_remote_the_branch_and_the_folder() {
    let project = Project::new("");
    project.write("a b/Cargo.toml", project.read("Cargo.toml"));
    project.write("a b/src/lib.rs", LIBRARY);
    project.run("git checkout -qb trunk").exits(0);
    project
        .run("git remote add origin git@github.com:owner/demo")
        .exits(0);
    project
        .cov("set-up --manifest-path 'a b/Cargo.toml'")
        .exits(0)
        .says("args: --workspace --all-features");
    let workflow = project.read(WORKFLOW);
    assert!(workflow.contains(r#"branches: ["trunk"]"#), "{workflow}");
    assert!(
        workflow.contains(r#"working-directory: "a b""#),
        "{workflow}"
    );
}

#[test]
fn nothing_is_overwritten() {
    let project = with_a_feature();
    project.append(
        "Cargo.toml",
        "[package.metadata.cov]\nfail-under.lines = 1\n",
    );
    project.write(WORKFLOW, "mine");
    project.write(".gitlab-ci.yml", "mine");
    let before = project.files();
    project
        .cov("set-up --github")
        .exits(0)
        .says("has floors already")
        .says("is there already");
    project
        .cov("set-up --gitlab")
        .exits(0)
        .says("under `include:`");

    let mut after = project.files();
    assert!(after.remove(".gitlab/coverage.yml").is_some());
    assert_eq!(after, before);
}

#[test]
fn nothing_is_written_when_a_test_fails() {
    let project = Project::new("pub fn f() {}\n#[test] fn fails() { panic!() }");
    let before = project.files();
    project
        .cov("set-up --github")
        .exits(100)
        .says("nothing was written");
    assert_eq!(project.files(), before);
}

#[test]
fn aliases_make_the_names_of_other_tools_run_ours() {
    let project = with_a_feature();
    project.write(
        ".cargo/config.toml",
        "[alias]\nllvm-cov = \"cov\"\ninsta = \"snap\"\n",
    );
    project
        .run("cargo llvm-cov --lcov --output-path out/lcov.info")
        .exits(0)
        .says("coverage: 50.00%");
    assert!(project.read("out/lcov.info").contains("DA:2,0"));
    project
        .run("cargo insta --version")
        .exits(0)
        .says("cargo-snap");
}
