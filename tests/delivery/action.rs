//! The GitHub Action.

use std::path::Path;

use super::forge::READ_ONLY_TOKEN;
use super::runner::{Event, GitHub, action};
use super::sample::{committed_project, propose_change};
use crate::support::{Project, stored};

const BASE_IS_MEASURED: &str = "so that commit is measured too";

/// Proposes the change in a repository that is its own remote.
fn open_pull_request(project: &Project) {
    project.run("git remote add origin .").exits(0);
    propose_change(project);
}

#[test]
fn a_push_gives_a_total_and_a_summary_even_when_a_gate_fails() {
    let (github, project) = (GitHub::start(), committed_project());
    let args = "--fail-under-lines 90 -- --skip 'minus'";
    let job = github.run(&project, Event::Push, &[("args", args)]);
    job.ran.clone().exits(1);
    assert_eq!(job.output("total"), "80.00");
    assert_eq!(job.file("summary").matches("## Coverage").count(), 1);
    assert!(github.forge.bodies().is_empty());
}

#[test]
fn a_pull_request_is_compared_with_the_run_of_its_base_in_one_comment() {
    let (github, project) = (GitHub::start(), committed_project());
    github.run(&project, Event::Push, &[]).ran.exits(0);
    open_pull_request(&project);

    let gate = [("pull-request-args", "--fail-lost-lines 0")];
    let job = github.run(&project, Event::PullRequest, &gate);
    job.ran
        .clone()
        .exits(1)
        .omits(BASE_IS_MEASURED)
        .says("::warning file=src/lib.rs,line=9,");
    assert_eq!(job.output("total"), "66.67");
    assert!(github.forge.only_comment().contains("\"negative\""));

    project.append("src/lib.rs", "does not compile");
    github
        .run(&project, Event::PullRequest, &gate)
        .ran
        .exits(101);
    assert!(github.forge.only_comment().contains("was not measured"));
}

#[test]
fn a_fork_gets_the_report_in_the_summary_and_passes() {
    let (github, project) = (GitHub::start(), committed_project());
    open_pull_request(&project);
    let job = github.run(&project, Event::PullRequest, &[("token", READ_ONLY_TOKEN)]);
    job.ran
        .clone()
        .exits(0)
        .says(BASE_IS_MEASURED)
        .says("the token may not comment");
    assert_eq!(job.file("summary").matches("\"negative\"").count(), 1);
    assert!(github.forge.bodies().is_empty());
    assert!(github.cache_keys().is_empty());
}

#[test]
fn a_base_that_does_not_build_does_not_block_its_repair() {
    let (github, project) = (GitHub::start(), committed_project());
    project.append("src/lib.rs", "broken");
    project.commit();
    open_pull_request(&project);
    project.edit("src/lib.rs", "broken", "");
    github.run(&project, Event::PullRequest, &[]).ran.exits(0);
    let comment = github.forge.only_comment();
    assert!(
        comment.contains("The base could not be measured"),
        "{comment}"
    );
}

#[test]
fn a_shallow_checkout_gets_the_history_that_it_lacks() {
    let origin = committed_project();
    propose_change(&origin);
    let clone = Project::new("");
    let address = origin.root.display();
    clone
        .run(&format!("git remote add origin '{address}'"))
        .exits(0);
    clone.run("git fetch -q --depth 1 origin change").exits(0);
    clone.run("git checkout -qf FETCH_HEAD").exits(0);

    let github = GitHub::start();
    github
        .run(&clone, Event::PullRequest, &[("args", "--version")])
        .ran
        .exits(0);
    clone.run("git merge-base origin/main HEAD").exits(0);
}

#[test]
fn a_run_whose_tests_failed_is_no_baseline() {
    let (github, project) = (GitHub::start(), committed_project());
    project.append("src/lib.rs", "#[test] fn fails() { panic!() }");
    github.run(&project, Event::Push, &[]).ran.exits(100);
    assert!(github.cache_keys().is_empty());
}

#[test]
fn the_shell_expands_nothing_in_an_input() {
    let (github, project) = (GitHub::start(), committed_project());
    let args = "--fail-under-lines '$(touch made) *'";
    github
        .run(&project, Event::Push, &[("args", args)])
        .ran
        .exits(2)
        .says("$(touch made) *");
    assert!(!project.has("made"));
}

#[test]
fn a_pull_request_gets_its_changed_snapshots_in_the_summary_and_a_comment() {
    let (github, project) = (GitHub::start(), committed_project());
    open_pull_request(&project);
    project.write("src/snapshots/a.snap", stored("added"));
    let inputs = [
        ("measure", "false"),
        ("snapshots", "true"),
        ("snapshot-args", "--lib"),
    ];
    let job = github.run(&project, Event::PullRequest, &inputs);
    job.ran
        .clone()
        .exits(0)
        .says("::notice file=src/snapshots/a.snap,line=1,");
    assert!(job.file("summary").contains("+ added"));
    assert!(github.forge.only_comment().contains("+ added"));
    assert!(
        Path::new(&job.output("snapshots"))
            .join("run.snaps")
            .exists()
    );
}

#[test]
fn no_expression_is_written_into_a_script() {
    let action = action();
    let steps = action["runs"]["steps"].as_vec().unwrap();
    let scripts: Vec<_> = steps.iter().filter_map(|it| it["run"].as_str()).collect();
    assert!(!scripts.is_empty());
    assert!(!scripts.concat().contains("${{"));
}
