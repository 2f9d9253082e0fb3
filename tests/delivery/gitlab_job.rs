//! The scripts of the job that `cargo cov set-up --gitlab` writes.

use std::process::Stdio;

use yaml_rust2::YamlLoader;

use super::forge::{BOT_TOKEN, Forge, GITLAB};
use super::sample::{commit_id, committed_project, propose_change};
use crate::support::{Project, Ran};

/// Runs the job without the line that installs. `request` is empty on the default branch.
fn run_job(project: &Project, forge: &Forge, request: &str) -> Ran {
    let pipeline = YamlLoader::load_from_str(&project.read(".gitlab-ci.yml")).unwrap();
    let job = &pipeline[0]["coverage"];
    let line = |key: &str| job[key][0].as_str().unwrap();
    let script = format!(
        "(set -e\n{}\n{}); status=$?\n{}\nexit $status",
        line("before_script"),
        line("script"),
        line("after_script")
    );
    let mut command = project.command("sh -c");
    command
        .arg(script)
        .env("BASE", commit_id(project, "main"))
        .env("CI_API_V4_URL", &forge.address)
        .env("CI_MERGE_REQUEST_IID", request)
        .env("CI_MERGE_REQUEST_PROJECT_ID", "3")
        .env("GITLAB_TOKEN", BOT_TOKEN);
    let root = project.root.to_str().unwrap();
    for name in ["FOLDER", "CARGO_TARGET_DIR", "OUT"] {
        let value = job["variables"][name].as_str().unwrap();
        command.env(name, value.replace("$CI_PROJECT_DIR", root));
    }
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    Ran::wait(child.unwrap())
}

#[test]
fn a_merge_request_gets_a_comment_on_what_it_lost() {
    let (forge, project) = (Forge::start(GITLAB), committed_project());
    project.cov("set-up --gitlab").exits(0);
    project.commit();
    run_job(&project, &forge, "").exits(0);
    let main = commit_id(&project, "main");
    assert!(project.has(&format!("target/baseline/{main}.cov")));
    assert!(forge.bodies().is_empty());

    propose_change(&project);
    run_job(&project, &forge, "7")
        .exits(1)
        .says("fail-under-lines");
    assert!(forge.only_comment().contains("\"negative\""));
    assert!(project.has("target/report/coverage.xml") && project.has("target/report/junit.xml"));
}
