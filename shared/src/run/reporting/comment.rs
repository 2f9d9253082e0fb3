//! Gives a report what a comment for a reviewer needs: the verdict, and addresses for its links.

use std::env;

use crate::coverage::{FailedGate, Failure, Judgement, Links, Report};
use crate::run::session::Verdict;
use crate::workspace::{Workspace, history};

impl Report<'_> {
    /// Makes the Markdown lead with how the tests and the gates went, and link to the hosted code.
    ///
    /// It changes nothing unless the report is of a diff or has a baseline.
    pub fn prepare_comment(&mut self, tests: Verdict, failures: &[Failure], workspace: &Workspace) {
        if self.diff_base.is_none() && self.comparison.is_none() {
            return;
        }
        let failures = failures.iter().map(|failure| FailedGate {
            gate: failure.gate.clone(),
            figures: failure.figures.clone(),
        });
        self.judgement = Judgement {
            tests_failed: tests != Verdict::Passed || self.run.provenance.setup.has_failures,
            failures: failures.collect(),
        };
        self.links = links(workspace).unwrap_or_default();
    }
}

fn links(workspace: &Workspace) -> Option<Links> {
    let repository = &workspace.repository;
    let commit = history::commit_of(repository, "HEAD")
        .or_else(|| variable("GITHUB_SHA"))
        .or_else(|| variable("CI_COMMIT_SHA"))?;
    let mut links = Links::default();
    if let Some(files) = files_address_in_ci() {
        links.base = Some(format!("{files}/{commit}/"));
    } else {
        let files = files_address(&history::origin(repository)?)?;
        links.base = Some(format!("{files}/{commit}/"));
        links.uncommitted = history::uncommitted_files(repository).ok()?;
    }
    Some(links)
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn files_address_in_ci() -> Option<String> {
    if let Some(project) = variable("GITHUB_REPOSITORY") {
        let server = variable("GITHUB_SERVER_URL");
        let server = server.as_deref().unwrap_or("https://github.com");
        return Some(format!("{server}/{project}/blob"));
    }
    Some(format!("{}/-/blob", variable("CI_PROJECT_URL")?))
}

/// Where a remote on GitHub or GitLab shows its files. A user name or a token is left out.
fn files_address(remote: &str) -> Option<String> {
    let (scheme, authority, path) = match remote.split_once("://") {
        Some((scheme, rest)) => {
            let (authority, path) = rest.split_once('/')?;
            (scheme, authority, path)
        }
        None => {
            let (authority, path) = remote.split_once(':')?;
            ("ssh", authority, path)
        }
    };
    let mut host = authority.rsplit('@').next()?;
    if scheme != "https" {
        // The port is not that of the site.
        host = host.split(':').next()?;
    }
    let project = path.trim_matches('/').trim_end_matches(".git");
    if host.starts_with("github.") {
        Some(format!("https://{host}/{project}/blob"))
    } else if host.starts_with("gitlab.") {
        Some(format!("https://{host}/{project}/-/blob"))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_a_remote_gives_one_address_without_its_secrets() {
        for remote in [
            "https://github.com/shop/till",
            "https://user:token@github.com/shop/till.git",
            "git@github.com:shop/till.git",
            "ssh://git@github.com:22/shop/till.git/",
        ] {
            let address = files_address(remote).unwrap();
            assert_eq!(address, "https://github.com/shop/till/blob");
        }
    }

    #[test]
    fn another_kind_of_host_has_no_known_address() {
        assert_eq!(files_address("https://example.com/shop/till"), None);
        assert_eq!(files_address("../till"), None);
    }
}
