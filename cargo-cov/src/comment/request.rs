//! Finds the pull request or merge request that a CI job runs for, from the job's variables.

use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::ci_job::Service;
use crate::github;

/// A pull request or a merge request, as its service's API knows it.
pub(crate) struct Request {
    pub(super) service: Service,
    /// The root of the API.
    pub(super) api: String,
    /// The address at which comments are listed and created.
    pub(super) comments: String,
    /// The address below which a comment is found by its id.
    pub(super) comment_by_id: String,
}

impl Request {
    /// Returns `None` if this is no job for one.
    pub(crate) fn of_this_job() -> Result<Option<Self>> {
        if github::is_in_actions() {
            return Self::on_github();
        }
        match variable("CI_MERGE_REQUEST_IID") {
            Ok(number) => Ok(Some(Self::on_gitlab(&number)?)),
            Err(_) => Ok(None),
        }
    }

    fn on_github() -> Result<Option<Self>> {
        let path = variable("GITHUB_EVENT_PATH")?;
        let context = || format!("cannot read {path}");
        let event = fs::read(&path).with_context(context)?;
        let event: Value = serde_json::from_slice(&event).with_context(context)?;
        let Some(number) = event["pull_request"]["number"].as_u64() else {
            return Ok(None);
        };
        let api = variable("GITHUB_API_URL")?;
        let issues = format!("{api}/repos/{}/issues", variable("GITHUB_REPOSITORY")?);
        Ok(Some(Self {
            service: Service::GitHub,
            api,
            comments: format!("{issues}/{number}/comments"),
            comment_by_id: format!("{issues}/comments"),
        }))
    }

    fn on_gitlab(number: &str) -> Result<Self> {
        let api = variable("CI_API_V4_URL")?;
        let project = variable("CI_MERGE_REQUEST_PROJECT_ID")?;
        let notes = format!("{api}/projects/{project}/merge_requests/{number}/notes");
        Ok(Self {
            service: Service::GitLab,
            api,
            comments: notes.clone(),
            comment_by_id: notes,
        })
    }

    /// The name of the variable that holds the token.
    pub(crate) fn token_variable(&self) -> &'static str {
        match self.service {
            Service::GitHub => "GITHUB_TOKEN",
            Service::GitLab => "GITLAB_TOKEN",
        }
    }

    pub(crate) fn token(&self) -> Option<String> {
        variable(self.token_variable()).ok()
    }
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Result<String> {
    let value = env::var(name).unwrap_or_default().trim().to_owned();
    let value = Some(value).filter(|value| !value.is_empty());
    value.with_context(|| format!("{name} is not set"))
}
