//! `cargo cov post-comment`.

use super::forge::{BOT_TOKEN, Forge, GITHUB, GITLAB, PERSON, PERSONAL_TOKEN};
use crate::support::{Project, Ran};

const MARKER: &str = "<!-- covsnap: coverage -->";

fn on_github(forge: &Forge, token: &str) -> Project {
    let project = Project::new("");
    project.write("event.json", r#"{ "pull_request": { "number": 7 } }"#);
    project
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_API_URL", &forge.address)
        .env("GITHUB_EVENT_PATH", "event.json")
        .env("GITHUB_REPOSITORY", "owner/demo")
        .env("GITHUB_TOKEN", token)
}

fn on_gitlab(forge: &Forge, token: &str) -> Project {
    Project::new("")
        .env("CI_API_V4_URL", &forge.address)
        .env("CI_MERGE_REQUEST_PROJECT_ID", "3")
        .env("CI_MERGE_REQUEST_IID", "7")
        .env("GITLAB_TOKEN", token)
}

fn post(project: &Project, text: &str) -> Ran {
    project.write("report.md", text);
    project.cov("post-comment report.md")
}

#[test]
fn a_second_report_replaces_the_first() {
    for token in [BOT_TOKEN, PERSONAL_TOKEN] {
        let forge = Forge::start(GITHUB);
        let project = on_github(&forge, token);
        post(&project, "first").exits(0).says("Posted");
        post(&project, "\u{feff}\"é\" \\\r\n@b")
            .exits(0)
            .says("Updated");
        assert_eq!(forge.only_comment(), format!("{MARKER}\n\"é\" \\\n@b"));
    }
}

#[test]
fn the_comment_is_found_past_the_first_page() {
    let forge = Forge::start(GITHUB);
    for _ in 0..100 {
        forge.add(PERSON, "a remark");
    }
    let project = on_github(&forge, BOT_TOKEN);
    post(&project, "first").exits(0);
    post(&project, "second").exits(0);
    assert_eq!(forge.bodies()[100..], [format!("{MARKER}\nsecond")]);
}

#[test]
fn a_copy_that_a_person_posted_is_not_overwritten() {
    let (github, gitlab) = (Forge::start(GITHUB), Forge::start(GITLAB));
    let projects = [on_github(&github, BOT_TOKEN), on_gitlab(&gitlab, BOT_TOKEN)];
    for (forge, project) in [github, gitlab].iter().zip(projects) {
        let copy = format!("{MARKER}\nIs this right?");
        forge.add(PERSON, &copy);
        post(&project, "first").exits(0);
        post(&project, "second").exits(0);
        assert_eq!(forge.bodies(), [copy, format!("{MARKER}\nsecond")]);
    }
}

#[test]
fn each_name_has_its_own_comment() {
    let forge = Forge::start(GITHUB);
    let project = on_github(&forge, BOT_TOKEN);
    post(&project, "text").exits(0);
    project.cov("post-comment --name cover report.md").exits(0);
    project.cov("post-comment --name 'a-->' report.md").exits(2);
    assert_eq!(forge.bodies().len(), 2);
}

#[test]
fn a_report_that_is_too_long_is_cut_and_says_so() {
    let forge = Forge::start(GITHUB);
    post(&on_github(&forge, BOT_TOKEN), &"a line\n".repeat(20_000)).exits(0);
    assert!(forge.only_comment().contains("was cut"));
}

#[test]
fn a_wrong_token_is_an_error_that_does_not_show_it() {
    let forge = Forge::start(GITHUB);
    post(&on_github(&forge, "expired-secret"), "text")
        .exits(2)
        .says("status 401: Bad credentials")
        .omits("expired-secret");
}

#[test]
fn without_a_token_nothing_is_posted() {
    let forge = Forge::start(GITLAB);
    post(&on_gitlab(&forge, ""), "text")
        .exits(0)
        .says("GITLAB_TOKEN is not set");
    assert!(forge.bodies().is_empty());
}
